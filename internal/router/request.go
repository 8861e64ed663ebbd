package router

import (
	"context"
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
	resendAfter  = 5 * time.Second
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

func (r *Router) do(ctx context.Context, request *cacheop.Request) (response cacheop.Response) {
	writes := request.Writes()
	repeatable := !writes || request.Receipt != nil || request.Repeatable
	uncertain := false
	err := r.persist(ctx, func() error {
		node, err := r.route(ctx, request, writes)
		if err != nil {
			return err
		}
		if response = r.send(ctx, node, request, repeatable); response.Failure == nil {
			return nil
		}
		unknown := response.Failure.Code == cacheop.Unknown
		if uncertain = uncertain || (unknown && writes); unknown && repeatable {
			return cacheop.Failf(cacheop.Unavailable, "node %s did not answer", node.Name)
		}
		return response.Failure
	})
	if err == nil {
		return response
	}
	failure := cacheop.AsFailure(err, cacheop.Invalid)
	if uncertain && failure.Code == cacheop.Unavailable {
		failure = cacheop.Failf(cacheop.Unknown, "the write may or may not have taken effect: %v", err)
	}
	return cacheop.Response{Failure: failure}
}

func (r *Router) route(ctx context.Context, request *cacheop.Request, writes bool) (*cluster.Member, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, cacheop.AsFailure(err, cacheop.Unavailable)
	}
	cache, err := r.cache(ctx, request.Caches[0])
	if err != nil {
		return nil, cacheop.AsFailure(err, cacheop.Unavailable)
	}
	if writes {
		return r.pick(cache, request.Partition, "")
	}
	return r.pick(cache, request.Partition, request.Prefer)
}

// A waiter is a request that has been sent.
type waiter struct {
	node     *cluster.Member
	deadline time.Time
	answer   chan cacheop.Response
}

func (w waiter) silence() cacheop.Response {
	return cacheop.Response{Failure: cacheop.Failf(cacheop.Unknown, "node %s did not answer, so the write may or may not have taken effect", w.node.Name)}
}

// send makes one try. Without an answer, the failure is [cacheop.Unknown].
func (r *Router) send(ctx context.Context, node *cluster.Member, request *cacheop.Request, repeatable bool) cacheop.Response {
	w := waiter{node, time.Now().Add(writeTimeout), make(chan cacheop.Response, 1)}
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

// sweep gives up on the requests whose node has died or whose time is up, which spares each its own timer.
func (r *Router) sweep() {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for closed := false; !closed; {
		_, changed := r.Roster.Members()
		select {
		case <-changed:
		case <-ticker.C:
		case <-r.Bus.Closed():
			closed = true
		}
		r.mu.Lock()
		for id, w := range r.waiting {
			if closed || !r.Roster.Alive(w.node.ID) || time.Now().After(w.deadline) {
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
