package router

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/protocol"
)

const (
	requestsAtOnce = 64

	// A request that is safe to repeat is sent again after resendAfter, in case it was dropped.
	// Any other waits for writeTimeout, which outlasts an election.
	resendAfter  = 3 * time.Second
	writeTimeout = time.Minute
	sweepEvery   = 250 * time.Millisecond
)

func (r *Router) doAll(ctx context.Context, requests []cacheop.Request) []cacheop.Response {
	if len(requests) == 1 {
		return []cacheop.Response{r.do(ctx, &requests[0])}
	}
	responses := make([]cacheop.Response, len(requests))
	var g errgroup.Group
	g.SetLimit(requestsAtOnce)
	for i := range requests {
		g.Go(func() error {
			responses[i] = r.do(ctx, &requests[i])
			return nil
		})
	}
	_ = g.Wait() // failures are in the responses
	return responses
}

// A delivery is one request, over all its tries.
type delivery struct {
	*cacheop.Request
	writes    bool
	began     time.Time
	uncertain bool // a try may have written
}

func (r *Router) do(ctx context.Context, request *cacheop.Request) (response cacheop.Response) {
	d := delivery{Request: request, writes: request.Writes(), began: time.Now()}
	request.Ticket = 0
	err := r.persist(ctx, func() (err error) {
		if response, err = r.try(ctx, &d); cacheop.Has(err, cacheop.Unavailable) {
			r.Catalog.Refresh(ctx, request.Caches[0]) // the partition may have moved
		}
		return err
	})
	if err == nil {
		return response
	}
	failure := cacheop.AsFailure(err, cacheop.Invalid)
	// A transaction that its conditions refuse has been looked for among the earlier ones.
	refused := request.Receipt != nil && slices.Contains([]cacheop.Code{cacheop.Conflict, cacheop.Exists, cacheop.NotFound}, failure.Code)
	if d.uncertain && !refused && failure.Code != cacheop.Unknown {
		failure = cacheop.Failf(cacheop.Unknown, "the write may have taken effect: %v", err)
	}
	return cacheop.Response{Failure: failure}
}

func (r *Router) try(ctx context.Context, d *delivery) (response cacheop.Response, err error) {
	node, err := r.route(ctx, d)
	if err != nil {
		return response, err
	}
	if response = r.send(ctx, node, d.Request, d.repeatable()); response.Failure == nil {
		return response, nil
	}
	if response.Failure.Code != cacheop.Unknown {
		return response, response.Failure
	}
	if d.uncertain = d.writes; !d.repeatable() {
		return response, response.Failure
	}
	if d.Ticket != 0 {
		again := *d.Request // this node's own partition may still hold the first
		again.FirstSent, d.Request = d.began.UnixMilli(), &again
	}
	return response, cacheop.Failf(cacheop.Unavailable, "node %s did not answer", node.Name)
}

func (d *delivery) repeatable() bool { return !d.writes || d.Ticket != 0 }

func (r *Router) route(ctx context.Context, d *delivery) (*cluster.Member, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, cacheop.AsFailure(err, cacheop.Unavailable)
	}
	cache, err := r.cache(ctx, d.Caches[0])
	if err != nil {
		return nil, cacheop.AsFailure(err, cacheop.Unavailable)
	}
	if !d.writes {
		return r.pick(cache, d.Partition, d.Prefer)
	}
	// With a single replica, keeping the answer would make a single write an atomic batch, at twenty times the cost.
	if d.Ticket == 0 && (cache.Namespace.Replicas > 1 || d.Receipt != nil || d.Bulk) {
		d.Ticket = rand.Uint64() | 1
	}
	return r.pick(cache, d.Partition, "")
}

// A waiter is a request that has been sent.
type waiter struct {
	node       *cluster.Member
	repeatable bool
	deadline   time.Time
	answer     chan cacheop.Response
}

func (w waiter) silence() cacheop.Response {
	return cacheop.Response{Failure: cacheop.Failf(cacheop.Unknown, "node %s did not answer, so the write may or may not have taken effect", w.node.Name)}
}

// send makes one try. Without an answer, the failure is [cacheop.Unknown].
func (r *Router) send(ctx context.Context, node *cluster.Member, request *cacheop.Request, repeatable bool) cacheop.Response {
	w := waiter{node, repeatable, time.Now().Add(writeTimeout), make(chan cacheop.Response, 1)}
	if repeatable {
		w.deadline = w.deadline.Add(resendAfter - writeTimeout)
	}
	id, open := r.expect(w)
	if !open {
		return cacheop.Response{Failure: cacheop.AsFailure(bus.ErrClosed, cacheop.Invalid)}
	}
	if node.ID == r.SelfID {
		r.Partitions.Handle(request, func(response cacheop.Response) {
			response.Local = true
			r.answer(id, response)
		})
	} else {
		line := r.Bus.Toward(node.ID)
		if err := protocol.CacheRequests.Send(line, node.ID, &protocol.CacheRequest{From: line.Address(), ID: id, Request: request}); err != nil {
			r.answer(id, cacheop.Response{Failure: cacheop.AsFailure(err, cacheop.Invalid)})
		}
	}
	select {
	case response := <-w.answer:
		return response
	case <-ctx.Done():
		r.answer(id, w.silence())
		return <-w.answer
	}
}

func (r *Router) expect(w waiter) (id uint64, open bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		return 0, false
	}
	r.lastID++
	r.waiting[r.lastID] = w
	return r.lastID, true
}

func (r *Router) deliver(m *protocol.CacheResponse) { r.answer(m.ID, m.Response) }

func (r *Router) answer(id uint64, response cacheop.Response) {
	r.mu.Lock()
	w, waits := r.waiting[id]
	delete(r.waiting, id)
	r.mu.Unlock()
	if waits {
		w.answer <- response
	}
}

// sweep gives up on the requests whose node or connection has died or whose time is up, which spares each its own timer.
func (r *Router) sweep() {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for closed, breaks := false, r.Bus.Broken(); !closed; {
		_, changed := r.Roster.Members()
		broken := false
		select {
		case <-changed:
		case <-breaks:
			broken, breaks = true, r.Bus.Broken()
		case <-ticker.C:
		case <-r.Bus.Closed():
			closed = true
		}
		r.mu.Lock()
		for id, w := range r.waiting {
			if closed || (broken && w.repeatable) || !r.Roster.Alive(w.node.ID) || time.Now().After(w.deadline) {
				delete(r.waiting, id)
				w.answer <- w.silence()
			}
		}
		if closed {
			r.waiting = nil
		}
		r.mu.Unlock()
	}
}
