package router

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/protocol"
)

const (
	// queryTimeout is far longer than a node lets a call wait for rows.
	queryTimeout = 30 * time.Second

	// stopTimeout is how long a cancelled statement has to say what it has written.
	stopTimeout = 5 * time.Second
)

// query takes a statement one step. Only the first step of one that reads may move to another node.
func (r *Router) query(ctx context.Context, q *cacheop.Query) (reply cacheop.Reply, err error) {
	if q.Cursor != (cacheop.Cursor{}) {
		return r.queryOn(ctx, q)
	}
	err = r.persist(ctx, func() error {
		first, node := *q, r.anchorage(q)
		if first.Anchored = node != nil; node == nil {
			if node, err = r.coordinator(q); err != nil {
				return err
			}
		}
		first.Cursor = cacheop.Cursor{Node: node.ID, ID: rand.Uint64()}
		reply, err = r.queryOn(ctx, &first)
		return err
	})
	if rows := reply.Rows; rows != nil && rows.Anchor != nil {
		r.learn(ctx, q.Text, *rows.Anchor)
	}
	return reply, err
}

// coordinator returns the local node if that can run statements, and else any.
func (r *Router) coordinator(q *cacheop.Query) (*cluster.Member, error) {
	local, found := r.Roster.Find(r.Local())
	if found && !local.ComputeOnly && (!local.Draining || q.Local) {
		return local, nil
	}
	names := slices.Clone(r.Roster.Keepers())
	if q.Local && len(names) > 1 {
		return nil, errors.New("a local query needs a connection to a node that stores data")
	}
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	if node, ok := r.Roster.First(names); ok {
		return node, nil
	}
	return nil, cacheop.Failf(cacheop.Unavailable, "no node that stores data is alive")
}

func (r *Router) queryOn(ctx context.Context, q *cacheop.Query) (cacheop.Reply, error) {
	reply, err := r.askQuery(ctx, q, queryTimeout)
	if err != nil && ctx.Err() != nil {
		stop := &cacheop.Query{Cursor: q.Cursor, Close: true, Writes: q.Writes}
		if reply, err = r.askQuery(context.WithoutCancel(ctx), stop, stopTimeout); !q.Writes {
			return cacheop.Reply{}, context.Cause(ctx)
		}
	}
	first := q.Text != ""
	switch {
	case err == nil && reply.Failure == nil:
		return reply, nil
	case err == nil && ctx.Err() != nil && reply.Failure.Code != cacheop.Unknown:
		return reply, context.Cause(ctx)
	case err == nil:
		return reply, reply.Failure
	case first && (!q.Writes || errors.Is(err, bus.ErrNobody)):
		return reply, cacheop.Failf(cacheop.Unavailable, "the node that ran the statement did not answer")
	case q.Writes:
		return reply, cacheop.Failf(cacheop.Unknown, "the node that ran the statement did not answer; it may have been applied in some partitions, or in all")
	}
	return reply, cacheop.Failf(cacheop.Unavailable, "the query was cut short: the node that ran it did not answer")
}

func (r *Router) askQuery(ctx context.Context, q *cacheop.Query, timeout time.Duration) (cacheop.Reply, error) {
	ctx, cancel := r.Roster.While(ctx, q.Cursor.Node, timeout)
	defer cancel()
	return protocol.Query.Call(ctx, r.Bus.Toward(q.Cursor.Node), q.Cursor.Node, q)
}
