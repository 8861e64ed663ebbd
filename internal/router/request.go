package router

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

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

// send makes one try. Without an answer, the failure is [cacheop.Unknown].
func (r *Router) send(ctx context.Context, node *cluster.Member, request *cacheop.Request, repeatable bool) cacheop.Response {
	answer := make(chan cacheop.Response, 1)
	if node.ID == r.SelfID {
		r.Partitions.Handle(request, func(response cacheop.Response) {
			response.Local = true
			answer <- response
		})
	} else {
		id := r.expect(answer)
		defer r.deliver(&protocol.CacheResponse{ID: id}) // forgets it, if no answer came
		if err := protocol.CacheRequests.Send(r.Bus, node.ID, &protocol.CacheRequest{From: r.address, ID: id, Request: request}); err != nil {
			return cacheop.Response{Failure: cacheop.AsFailure(err, cacheop.Invalid)}
		}
	}
	timeout := writeTimeout
	if repeatable {
		timeout = resendAfter
	}
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for _, changed := r.Roster.Members(); r.Roster.Alive(node.ID); _, changed = r.Roster.Members() {
		select {
		case response := <-answer:
			return response
		case <-changed:
			continue
		case <-timer.C:
		case <-r.Bus.Closed():
		case <-ctx.Done():
		}
		break
	}
	return cacheop.Response{Failure: cacheop.Failf(cacheop.Unknown, "node %s did not answer, so the write may or may not have taken effect", node.Name)}
}

func (r *Router) expect(answer chan<- cacheop.Response) uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastID++
	r.waiting[r.lastID] = answer
	return r.lastID
}

func (r *Router) deliver(m *protocol.CacheResponse) {
	r.mu.Lock()
	answer := r.waiting[m.ID]
	delete(r.waiting, m.ID)
	r.mu.Unlock()
	if answer != nil {
		answer <- m.Response
	}
}
