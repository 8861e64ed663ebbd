package router

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
)

const (
	watchWait  = time.Second
	watchQueue = 256
)

// A watch gathers the changes of all of a cache's buckets.
type watch struct {
	cache   *catalog.Cache
	ctx     context.Context
	end     context.CancelCauseFunc
	changes chan cacheop.Change
}

func (r *Router) watch(ctx context.Context, call *cacheop.Watch) (cacheop.Reply, error) {
	if call.Cursor.ID == 0 {
		return r.openWatch(ctx, call.Cache)
	}
	r.mu.Lock()
	w := r.watches[call.Cursor.ID]
	r.mu.Unlock()
	switch {
	case call.Close && w != nil:
		w.end(nil)
		return cacheop.Reply{}, nil
	case call.Close:
		return cacheop.Reply{}, nil
	case w == nil:
		return cacheop.Reply{}, errors.New("the watch has ended")
	}
	changes, err := r.nextChanges(ctx, w)
	return cacheop.Reply{Changes: changes, Cursor: call.Cursor}, err
}

func (r *Router) openWatch(ctx context.Context, ref cacheop.Ref) (cacheop.Reply, error) {
	cache, err := r.Catalog.Read(ctx, ref)
	if err != nil {
		return cacheop.Reply{}, err
	}
	w := &watch{cache: cache, changes: make(chan cacheop.Change, watchQueue)}
	w.ctx, w.end = context.WithCancelCause(ctx)
	var g errgroup.Group
	for partition := range cache.Partitions() {
		g.Go(func() error {
			return r.Store.Bucket(cache.Space, cache.Bucket(partition)).Follow(w.ctx, cache.Content, w.take)
		})
	}
	if err := g.Wait(); err != nil {
		w.end(err)
		return cacheop.Reply{}, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastID++
	id := r.lastID
	r.watches[id] = w
	context.AfterFunc(w.ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.watches, id)
	})
	return cacheop.Reply{Cursor: cacheop.Cursor{ID: id}}, nil
}

func (w *watch) take(change cacheop.Change, err error) {
	if err != nil {
		w.end(err)
		return
	}
	select {
	case w.changes <- change:
	case <-w.ctx.Done():
	}
}

// nextChanges waits a moment for a change. A quiet cache may have been cleared, which no bucket tells.
func (r *Router) nextChanges(ctx context.Context, w *watch) (changes []cacheop.Change, err error) {
	select {
	case change := <-w.changes:
		changes = append(changes, change)
	case <-w.ctx.Done():
		return nil, context.Cause(w.ctx)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-r.Bus.Closed():
		return nil, bus.ErrClosed
	case <-time.After(watchWait):
		cache, err := r.Catalog.Current(ctx, w.cache.Ref())
		if err == nil && cache.Content != w.cache.Content {
			err = &cacheop.Failure{Code: cacheop.Replaced}
		}
		return nil, err
	}
	for bytes := 0; bytes < bus.MaxDirect; {
		select {
		case change := <-w.changes:
			changes, bytes = append(changes, change), bytes+len(change.Value)+64
		default:
			return changes, nil
		}
	}
	return changes, nil
}
