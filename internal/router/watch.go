package router

import (
	"cmp"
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

	checked      time.Time
	incarnations []string // by partition, of a cache in memory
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
	if cache.Namespace.Memory {
		w.incarnations = make([]string, cache.Partitions())
	}
	w.ctx, w.end = context.WithCancelCause(ctx)
	var g errgroup.Group
	for partition := range cache.Partitions() {
		g.Go(func() error {
			return r.Store.Bucket(cache.Space, cache.Bucket(partition)).Follow(w.ctx, cache.Content, w.take)
		})
	}
	if err := cmp.Or(g.Wait(), r.check(ctx, w)); err != nil {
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

// check finds what no bucket tells: that the cache was cleared, or was in memory and has started over.
func (r *Router) check(ctx context.Context, w *watch) error {
	w.checked = time.Now()
	ctx, cancel := context.WithTimeout(ctx, watchWait) // what cannot be read now is checked next time
	defer cancel()
	cache, err := r.Catalog.Current(ctx, w.cache.Ref())
	if cacheop.Has(err, cacheop.NoCache) {
		return err
	} else if err == nil && cache.Content != w.cache.Content {
		return &cacheop.Failure{Code: cacheop.Replaced}
	}
	for partition, was := range w.incarnations {
		now, err := r.Store.Bucket(w.cache.Space, w.cache.Bucket(partition)).Incarnation(ctx)
		if err == nil && was != "" && was != now {
			return cacheop.Failf(cacheop.Replaced, "cache %s was in memory, and has lost its records in a restart", w.cache.Name)
		}
		w.incarnations[partition] = cmp.Or(was, now)
	}
	return nil
}

// nextChanges waits a moment for a change.
func (r *Router) nextChanges(ctx context.Context, w *watch) (changes []cacheop.Change, err error) {
	if time.Since(w.checked) >= watchWait {
		if err := r.check(ctx, w); err != nil {
			return nil, err
		}
	}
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
		return nil, nil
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
