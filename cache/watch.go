package cache

import (
	"context"
	"iter"
	"time"

	"github.com/grid/grid/internal/cacheop"
)

// A Change is a record's new state.
type Change[T any] struct {
	Record[T]
	Deleted bool // or expired; there is no Value then
}

// A Watcher follows a cache's changes. One goroutine at a time may use it.
type Watcher[T any] struct {
	cache   *Cache[T]
	ctx     context.Context
	cursor  cacheop.Cursor
	pending []cacheop.Change
}

// Watch follows the changes that are made after it has returned, until the context ends or the
// watcher is closed.
//
// A record's changes come in order, and its last one always comes, but one that is overwritten
// before the watcher gets to it is skipped. A watcher that is more than two minutes behind may miss
// deletes. If the cache is cleared, or loses its memory in a restart,
// the watch ends with [ErrReplaced].
func (c *Cache[T]) Watch(ctx context.Context) (*Watcher[T], error) {
	reply, err := c.backend.Call(ctx, &cacheop.Call{Watch: &cacheop.Watch{Cache: c.refs[0]}})
	if err != nil {
		return nil, err
	}
	return &Watcher[T]{cache: c, ctx: ctx, cursor: reply.Cursor}, nil
}

// Changes yields changes as they come; an error is the last thing yielded.
// Ranging over it again goes on where the last loop stopped.
func (w *Watcher[T]) Changes() iter.Seq2[Change[T], error] {
	return func(yield func(Change[T], error) bool) {
		for {
			if change, err := w.next(); !yield(change, err) || err != nil {
				return
			}
		}
	}
}

func (w *Watcher[T]) next() (change Change[T], err error) {
	for len(w.pending) == 0 {
		reply, err := w.cache.backend.Call(w.ctx, &cacheop.Call{Watch: &cacheop.Watch{Cursor: w.cursor}})
		if w.ctx.Err() != nil {
			return change, context.Cause(w.ctx)
		} else if err != nil {
			return change, err
		}
		w.pending = reply.Changes
	}
	stored := w.pending[0]
	w.pending = w.pending[1:]
	change.Key, change.Header = w.cache.info.AppendKey(nil, stored.Key), headerOf(stored.Generation, stored.Expires)
	if change.Deleted = stored.Value == nil; !change.Deleted {
		err = w.cache.decode(stored.Key, stored.Value, &change.Value)
	}
	return change, err
}

// Close ends the watch.
func (w *Watcher[T]) Close() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), time.Second)
	defer cancel()
	_, _ = w.cache.backend.Call(ctx, &cacheop.Call{Watch: &cacheop.Watch{Cursor: w.cursor, Close: true}}) // it also ends with its job
}
