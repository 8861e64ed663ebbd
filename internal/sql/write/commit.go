package write

import (
	"context"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sql/statement"
)

// receiptTTL outlasts the resending of a commit whose answer was lost.
const receiptTTL = 2 * time.Minute

// committed is the value of every receipt: msgpack's true.
var committed = codec.Raw{0xc3}

// A batch is writes to one partition that fit one request.
type batch []write

// rounds deals writes into batches. No two batches of a round are for one partition.
func rounds(writes []write) (all [][]batch) {
	type place struct{ round, batch, bytes int }
	open := map[int]place{}
	for _, w := range writes {
		at, begun := open[w.Partition]
		if !begun || len(all[at.round][at.batch]) == limit.Writes || at.bytes+w.size() > limit.Transaction {
			if begun {
				at.round++
			}
			if at.round == len(all) {
				all = append(all, nil)
			}
			at.batch, at.bytes = len(all[at.round]), 0
			all[at.round] = append(all[at.round], nil)
		}
		at.bytes += w.size()
		all[at.round][at.batch], open[w.Partition] = append(all[at.round][at.batch], w), at
	}
	return all
}

// commit sends what is pending, and leaves pending what it could not write.
// If that was only for conflicts, it returns errOvertaken.
func (r *run) commit(ctx context.Context) (err error) {
	all := rounds(r.pending)
	r.pending = nil
	for _, round := range all {
		if err == nil {
			err = context.Cause(ctx)
		}
		if err == nil {
			err = r.commitRound(ctx, round)
			continue
		}
		for _, unsent := range round {
			r.pending = append(r.pending, unsent...)
		}
	}
	if err == nil && len(r.pending) > 0 {
		return errOvertaken
	}
	return err
}

func (r *run) commitRound(ctx context.Context, round []batch) (err error) {
	for i, failure := range r.send(ctx, round) {
		b := round[i]
		if failure == nil {
			r.done = append(r.done, b...)
			continue
		}
		r.pending = append(r.pending, b...)
		if failure.Code == cacheop.Unknown {
			r.uncertain += len(b)
		}
		if err == nil {
			err = r.judge(ctx, b, failure)
		}
	}
	return err
}

// judge returns nil for a failure that another evaluation may overcome.
func (r *run) judge(ctx context.Context, b batch, failure *cacheop.Failure) error {
	switch {
	case failure.Code == cacheop.Exists && len(b) == 1 && r.onlyInserts():
		return r.duplicate(b[0].Entry)
	case failure.Code == cacheop.Exists, failure.Code == cacheop.Conflict:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return failure
	}
}

func (r *run) onlyInserts() bool {
	return r.change.Verb == statement.Insert && r.change.OnConflict == nil && !r.change.Sink
}

// send returns, for each batch, why it was not committed.
func (r *run) send(ctx context.Context, round []batch) []*cacheop.Failure {
	requests := make([]cacheop.Request, len(round))
	for i, b := range round {
		if requests[i] = r.request(b, (*write).op); len(b) > 1 {
			requests[i].Receipt = &cacheop.Receipt{ID: ident.New(), Value: committed, TTL: receiptTTL}
		}
	}
	reply, err := r.Caches.Call(ctx, &cacheop.Call{Requests: requests})
	failures := make([]*cacheop.Failure, len(round))
	for i := range failures {
		if err != nil {
			failures[i] = cacheop.AsFailure(err, cacheop.Unknown)
		} else if response := &reply.Responses[i]; len(response.Results) > 0 {
			failures[i] = response.Results[0].Failure
		} else {
			failures[i] = response.Failure
		}
	}
	return failures
}

func (r *run) request(b batch, op func(*write) cacheop.Op) cacheop.Request {
	ops := make([]cacheop.Op, len(b))
	for i := range b {
		ops[i] = op(&b[i])
	}
	return cacheop.Request{Caches: []cacheop.Ref{r.Target.Cache.Pinned()}, Partition: b[0].Partition, Ops: ops}
}
