package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/store"
)

// Staged returns a backend whose writes go to a content that no reader sees yet.
// [Catalog.Replace] shows it at once, and [Catalog.Discard] frees it.
func Staged(backend cacheop.Backend, content string) cacheop.Backend { return staged{backend, content} }

type staged struct {
	cacheop.Backend
	content string
}

func (s staged) Call(ctx context.Context, call *cacheop.Call) (cacheop.Reply, error) {
	for i := range call.Requests {
		ref := call.Requests[i].Caches[0]
		ref.Content = s.content
		call.Requests[i].Caches = []cacheop.Ref{ref}
	}
	return s.Backend.Call(ctx, call)
}

// Discard frees content that was staged for a cache, unless the cache has got it.
// Nobody may give it to the cache any more.
func (c *Catalog) Discard(ctx context.Context, name, content string) error {
	cache, err := c.Read(ctx, cacheop.Ref{Name: name})
	if cacheop.Has(err, cacheop.NoCache) { // dropping a cache frees only the content that it has
		_, namespace, _ := cacheop.ParseName(name) // it has named a cache
		cache = &Cache{Info: &cacheop.Info{Name: name}}
		cache.Space, err = c.store.Namespace(ctx, namespace)
	}
	switch {
	case cacheop.Has(err, cacheop.NoCache):
		return nil
	case err != nil || cache.Content == content:
		return err
	}
	return c.Retire(ctx, cache, content)
}

// Abandon frees what a restore has stored but not published, and then its note.
// It leaves alone a restore that has moved on since the note was read.
func (c *Catalog) Abandon(ctx context.Context, st *store.Staging) error {
	ours, err := c.store.Advance(ctx, st, store.Abandoned)
	if !ours {
		return err
	}
	for name, content := range st.Contents {
		err = errors.Join(err, c.Discard(ctx, name, content))
	}
	for name, owner := range st.Owners {
		err = errors.Join(err, c.store.DiscardDataset(ctx, name, owner))
	}
	for _, hash := range st.Plugins {
		err = errors.Join(err, c.store.DiscardFile(ctx, hash))
	}
	if err != nil {
		return err
	}
	return c.store.RemoveStaging(ctx, st)
}

// SweepStagings abandons the restores that began before the cutoff and have not ended.
func (c *Catalog) SweepStagings(ctx context.Context, cutoff time.Time) error {
	all, err := c.store.Stagings(ctx)
	for _, st := range all {
		if ident.Time(st.ID).Before(cutoff) {
			err = errors.Join(err, c.Abandon(ctx, st))
		}
	}
	return err
}
