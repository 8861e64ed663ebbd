package partition

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/store"
)

const (
	maxBatchBytes = 1 << 20

	// maxQueued bounds the requests that wait for one partition; senders of more try again.
	maxQueued = 10_000

	// smallRequest is how many operations are worth a commit without waiting for more.
	smallRequest = 32

	// With one replica on disk, JetStream syncs once for a single message, and does so much more
	// for an atomic batch that fewer changes than this are faster one by one.
	minSyncedBatch = 8
)

// A writer is the line of requests that write to a partition. While one batch is being committed
// the next gathers, so concurrent writers share the cost.
type writer struct {
	mu      sync.Mutex
	queue   []*request
	running bool
}

func (p *partition) enqueue(r *request) {
	w := &p.writer
	w.mu.Lock()
	full := len(w.queue) >= maxQueued
	if !full && !w.running {
		w.running = p.service.spawn(p.drain)
	}
	taken := !full && w.running
	if taken {
		w.queue = append(w.queue, r)
	}
	w.mu.Unlock()
	if !taken {
		r.fail(cacheop.Failf(cacheop.Unavailable, "%s takes no more writes for now", p), cacheop.Unavailable)
	}
}

// take empties the queue. The writer stops if that is empty, and nothing is left over.
func (w *writer) take(left []*request) []*request {
	w.mu.Lock()
	defer w.mu.Unlock()
	left, w.queue = append(left, w.queue...), nil
	w.running = len(left) > 0
	return left
}

func (p *partition) drain() {
	for waiting := p.writer.take(nil); len(waiting) > 0; waiting = p.writer.take(waiting) {
		throttled := len(waiting[0].Ops) < smallRequest && len(waiting) < smallRequest
		if throttled {
			p.throttle.enter()
			waiting = p.writer.take(waiting)
		}
		served, took, err := p.write(p.service.ctx, waiting)
		if throttled {
			p.throttle.leave(took)
		}
		if waiting = waiting[served:]; err != nil {
			for _, r := range waiting {
				r.fail(err, cacheop.Unavailable)
			}
			waiting = nil
		}
	}
}

// write answers the first few requests, and returns how many and how long their commit took, if
// there was one. An error is for the others.
func (p *partition) write(ctx context.Context, waiting []*request) (served int, took time.Duration, err error) {
	if err := p.takeTurn(ctx); err != nil {
		return 0, 0, err
	}
	defer p.endTurn()
	if err := p.own(ctx); err != nil {
		return 0, 0, err
	}
	changes, responses := p.compose(waiting)
	began := time.Now()
	failure := p.settle(ctx, changes)
	if failure == nil && len(changes) > 0 {
		took = time.Since(began)
	}
	p.service.counters.noteCommit(took, failure)
	for i, response := range responses {
		if failure != nil {
			response = cacheop.Response{Failure: failure}
		}
		waiting[i].respond(response)
	}
	return len(responses), took, nil
}

// compose runs as many requests as fit in one batch.
func (p *partition) compose(waiting []*request) (changes []cacheop.Change, responses []cacheop.Response) {
	if p.ns.Replicas == 1 && !p.ns.Memory && len(waiting) < minSyncedBatch && len(waiting[0].Ops) == 1 {
		waiting = waiting[:1]
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	d, noRoom := p.draft(), p.service.Roster.Room(p.owners())
	d.MaxValue = p.service.Store.MaxRecord()
	for i, r := range waiting {
		if i > 0 && (d.Bytes > maxBatchBytes || p.answers.full() || len(d.Changes)+r.changes() > limit.Writes) { // one is for the answers
			break
		}
		if noRoom != nil && r.Grows() {
			responses = append(responses, cacheop.Response{Failure: cacheop.AsFailure(noRoom, cacheop.Full)})
		} else {
			responses = append(responses, p.answers.serve(d, r))
		}
	}
	p.answers.close(d)
	return d.Changes, responses
}

// settle commits a batch, or without changes makes sure that what it read was true.
func (p *partition) settle(ctx context.Context, changes []cacheop.Change) *cacheop.Failure {
	if len(changes) == 0 {
		if p.leased() {
			return nil
		}
		return cacheop.AsFailure(p.mark(ctx), cacheop.Unavailable)
	}
	before := p.tenure
	err := p.commit(ctx, changes)
	if err == nil || errors.Is(err, store.ErrRefused) {
		return cacheop.AsFailure(err, cacheop.Unavailable)
	}
	switch landed, known := p.findOut(ctx, before); {
	case !known:
		return cacheop.Failf(cacheop.Unknown, "the write to %s may or may not have taken effect: %v", p, err)
	case landed:
		return nil
	}
	return cacheop.AsFailure(err, cacheop.Unavailable)
}

// findOut learns the fate of a batch that got no answer. A new claim settles it: the batch is before
// that, or never lands. If the term is the same, nobody else can have written what is found there;
// and if a further write succeeds, nobody has overwritten it before it was looked for.
func (p *partition) findOut(ctx context.Context, before store.Tenure) (landed, known bool) {
	if !p.mine() {
		return false, false
	}
	position := p.position
	lastChange, err := p.claim(ctx)
	if err != nil || p.tenure.Term != before.Term || p.tenure.Incarnation != before.Incarnation {
		return false, false
	}
	return lastChange > position, lastChange > position || p.mark(ctx) == nil
}
