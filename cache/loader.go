package cache

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/cacheop"
)

// A Loader puts many records, as fast as the cluster takes them. It is safe for concurrent use.
//
// Nothing is sure to be stored until Close has succeeded, and after an error any part may be.
type Loader[T any] struct {
	cache *Cache[T]
	ctx   context.Context
	sends *errgroup.Group

	mu    sync.Mutex
	lines []loaderLine // by partition
}

// A loaderLine has one request on its way, which keeps a record's puts in order, and fills the next.
type loaderLine struct {
	parcel
	sent chan struct{} // closed when the last request has been answered
}

// Loader returns a loader that works until the context ends.
func (c *Cache[T]) Loader(ctx context.Context) *Loader[T] {
	l := &Loader[T]{cache: c, lines: make([]loaderLine, c.Partitions())}
	l.sends, l.ctx = errgroup.WithContext(ctx)
	return l
}

// Put queues a record, waiting if the cluster is behind. Its error may be about an earlier record.
func (l *Loader[T]) Put(key any, value T, opts ...Option) error {
	a := l.cache.put(key, value, opts)
	if a.err != nil {
		return a.err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	line := &l.lines[a.partition]
	line.add(&a.op)
	if line.full() {
		l.flush(a.partition)
	}
	return context.Cause(l.ctx)
}

// Close stores what is queued and waits for it. The loader cannot be used afterwards.
func (l *Loader[T]) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for partition := range l.lines {
		l.flush(partition)
	}
	return l.sends.Wait()
}

func (l *Loader[T]) flush(partition int) {
	line := &l.lines[partition]
	if len(line.Ops) == 0 {
		return
	}
	if line.sent != nil {
		<-line.sent
	}
	request := cacheop.Request{Caches: l.cache.refs, Partition: partition, Ops: line.Ops, Bulk: true}
	sent := make(chan struct{})
	*line = loaderLine{sent: sent}
	l.sends.Go(func() error {
		defer close(sent)
		response := send(l.ctx, l.cache.backend, request)[0]
		for i := range request.Ops {
			if response.Failure != nil || response.Results[i].Failure != nil {
				return l.cache.outcome(l.ctx, &request.Ops[i], response, i).Err
			}
		}
		return nil
	})
}
