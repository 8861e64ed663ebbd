// Package mirror keeps what SQL derives from a node's views: DuckDB tables, indexes, and the shapes
// from which columns are inferred.
//
// Nothing here follows writes. Each use first catches up with true states of the partitions that it
// needs, at a cost in proportion to what has changed, and what is not used for a while is dropped.
package mirror

import (
	"context"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/view"
)

// Views is a node's partitions, as partition.Service has them.
type Views interface {
	Look(ctx context.Context, caches []cacheop.Ref, partitions []int, look func(partition int, tables []*view.Table) error) error
}

// A shelf holds values that have one user at a time. The zero shelf is empty.
type shelf[K comparable, V any] struct {
	mu    sync.Mutex
	slots map[K]*slot[V]
}

type slot[V any] struct {
	value V
	turn  chan struct{}

	// Guarded by the shelf's mutex.
	users int
	used  time.Time
}

// take waits for a value, which is zero at first. It must be put back.
func (s *shelf[K, V]) take(ctx context.Context, key K) (value *V, putBack func(), err error) {
	s.mu.Lock()
	held := s.slots[key]
	if held == nil {
		if held = (&slot[V]{turn: make(chan struct{}, 1)}); s.slots == nil {
			s.slots = map[K]*slot[V]{}
		}
		s.slots[key] = held
	}
	held.users++
	s.mu.Unlock()
	leave := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		held.users, held.used = held.users-1, time.Now()
	}
	select {
	case held.turn <- struct{}{}:
		return &held.value, func() { <-held.turn; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, nil, context.Cause(ctx)
	}
}

// sweep removes and returns the values that nobody uses and that are stale.
func (s *shelf[K, V]) sweep(stale func(key K, idle time.Duration) bool) (removed []*V) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, held := range s.slots {
		if held.users == 0 && stale(key, time.Since(held.used)) {
			delete(s.slots, key)
			removed = append(removed, &held.value)
		}
	}
	return removed
}

// A Stale says whether what was derived from a content, and has been idle for a while, may go.
type Stale func(content string, idle time.Duration) bool

// deltas are the changes to a table, by partition. Most are nil.
type deltas []*view.Delta

func (ds deltas) close() {
	for _, d := range ds {
		d.Close()
	}
}
