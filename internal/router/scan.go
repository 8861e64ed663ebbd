package router

import (
	"context"
	"fmt"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/protocol"
)

// scanTimeout allows for a node that must build its view first.
const scanTimeout = 2 * time.Minute

// scan takes a scan one step. Only the first may move to another node: the others would repeat records.
func (r *Router) scan(ctx context.Context, scan *cacheop.Scan) (reply cacheop.Reply, err error) {
	if scan.Cursor != (cacheop.Cursor{}) {
		if reply, err = r.scanOn(ctx, scan.Cursor.Node, scan); err != nil && ctx.Err() == nil {
			err = fmt.Errorf("the scan of partition %d of cache %s was cut short: %w", scan.Partition, scan.Cache.Name, err)
		}
		return reply, err
	}
	cache, err := r.cache(ctx, scan.Cache)
	if err != nil {
		return reply, err
	}
	err = r.persist(ctx, func() error {
		node, err := r.pick(cache, scan.Partition, scan.Prefer)
		if err == nil {
			reply, err = r.scanOn(ctx, node.ID, scan)
		}
		return err
	})
	return reply, err
}

func (r *Router) scanOn(ctx context.Context, node string, scan *cacheop.Scan) (cacheop.Reply, error) {
	if node == r.SelfID {
		reply, err := r.Partitions.Scan(ctx, scan, true)
		reply.Local = true
		return reply, err
	}
	try, cancel := r.Roster.While(ctx, node, scanTimeout)
	defer cancel()
	switch reply, err := protocol.Scan.Call(try, r.Bus.Toward(node), node, scan); {
	case err != nil && ctx.Err() != nil:
		return reply, context.Cause(ctx)
	case err != nil:
		return reply, cacheop.Failf(cacheop.Unavailable, "its node did not answer")
	case reply.Failure != nil:
		return reply, reply.Failure
	default:
		return reply, nil
	}
}
