package router

import (
	"context"
	"sync"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
)

const (
	maxAnchors     = 1024
	maxAnchoredSQL = 4 << 10
)

// anchors are those that nodes have named for this router's queries.
type anchors struct {
	mu     sync.RWMutex
	byText map[string]cacheop.Anchor
}

// learn takes a query's anchor, and looks up its cache.
func (r *Router) learn(ctx context.Context, text string, anchor cacheop.Anchor) {
	if _, err := r.cache(ctx, anchor.Cache); err == nil && len(text) <= maxAnchoredSQL {
		r.anchors.put(text, anchor)
	}
}

func (a *anchors) put(text string, anchor cacheop.Anchor) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byText == nil || len(a.byText) >= maxAnchors { // those still in use come back at once
		a.byText = map[string]cacheop.Anchor{}
	}
	a.byText[text] = anchor
}

func (a *anchors) of(text string) (cacheop.Anchor, bool) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	anchor, ok := a.byText[text]
	return anchor, ok
}

// anchorage returns the owner of the one record that a query reads, or nil if that is not known.
func (r *Router) anchorage(q *cacheop.Query) *cluster.Member {
	anchor, ok := r.anchors.of(q.Text)
	if !ok || q.Local || q.Prefer != "" || anchor.Arg >= len(q.Args) {
		return nil
	}
	key, ok := q.Args[anchor.Arg].Key()
	cache := r.Catalog.Known(anchor.Cache)
	if !ok || cache == nil {
		return nil
	}
	if owner, err := r.pick(cache, key.Partition(cache.Partitions()), ""); err == nil && !owner.Draining {
		return owner
	}
	return nil
}
