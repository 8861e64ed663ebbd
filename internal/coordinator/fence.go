package coordinator

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
)

// sinkReceipts is how long a coordinator may be frozen in the middle of a write to a cache.
const sinkReceipts = 24 * time.Hour

// fenced is a backend through which a coordinator that has been replaced cannot undo later writes.
// It sends nothing once it knows. What it had under way its successor has sent too, since the rows
// are fixed and a loader divides them in one way, and a receipt lets only the first take effect.
type fenced struct {
	cacheop.Backend
	run     string
	confirm func(context.Context) error // that the claim holds

	mu   sync.Mutex
	sent map[int]int // requests, by partition
}

func fence(backend cacheop.Backend, run string, confirm func(context.Context) error) *fenced {
	return &fenced{Backend: backend, run: run, confirm: confirm, sent: map[int]int{}}
}

func (f *fenced) Call(ctx context.Context, call *cacheop.Call) (cacheop.Reply, error) {
	for i := range call.Requests {
		call.Requests[i].Receipt = f.nextReceipt(call.Requests[i].Partition)
	}
	if err := f.confirm(ctx); err != nil {
		return cacheop.Reply{}, err
	}
	reply, err := f.Backend.Call(ctx, call)
	for i, response := range reply.Responses {
		if response.Failure == nil { // a transaction has no results of its own
			reply.Responses[i].Results = make([]cacheop.Result, len(call.Requests[i].Ops))
		}
	}
	return reply, err
}

func (f *fenced) nextReceipt(partition int) *cacheop.Receipt {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sent[partition]++
	return &cacheop.Receipt{ID: fmt.Sprint(f.run, "-", partition, "-", f.sent[partition]), Value: codec.Raw{0}, TTL: sinkReceipts}
}
