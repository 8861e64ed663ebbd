package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
)

// A stagedCache is a cache's records on their way into a content of their own.
type stagedCache struct {
	savedCache
	content string
	filled  string         // the id of the cache that the content was written for
	target  *catalog.Cache // as it was last seen, or nil if it was missing
}

// createNamespaces leaves one that exists as it is, so that users can choose other settings.
func (r *restorer) createNamespaces(ctx context.Context) error {
	for _, saved := range r.index.Namespaces {
		ns, err := r.conn.Store.Namespace(ctx, saved.Name)
		if cacheop.Has(err, cacheop.NoCache) {
			if err = (cache.Catalog{Backend: r.conn.Router}).CreateNamespace(ctx, r.adapt(saved)); err == nil {
				ns, err = r.conn.Store.Namespace(ctx, saved.Name)
			}
		}
		if err != nil {
			return err
		}
		r.summary.Changes = append(r.summary.Changes, differences(saved, ns.Namespace)...)
	}
	return nil
}

// adapt fits a namespace's replicas to this cluster. The nodes of an external NATS cluster hold
// nothing, and all that is known of its servers is that they can hold the default.
func (r *restorer) adapt(ns cacheop.Namespace) cacheop.Namespace {
	usual := r.conn.Store.Replicas()
	holders := slices.DeleteFunc(slices.Clone(r.conn.Members()), func(m cluster.Member) bool { return !m.Stores() || m.Draining })
	if ns.Replicas == r.index.Replicas {
		ns.Replicas = usual
	}
	ns.Replicas = min(ns.Replicas, max(len(holders), usual))
	return ns
}

func differences(saved, here cacheop.Namespace) (changes []string) {
	compare := func(setting string, saved, here any) {
		if saved != here {
			changes = append(changes, fmt.Sprintf("%s is %v, not %v as in the backup", setting, here, saved))
		}
	}
	compare("--partitions", saved.Partitions, here.Partitions)
	compare("--replicas", saved.Replicas, here.Replicas)
	compare("--memory", saved.Memory, here.Memory)
	compare("--ttl", saved.TTL, here.TTL)
	for i, change := range changes {
		changes[i] = fmt.Sprintf("namespace %q: %s", saved.Name, change)
	}
	return changes
}

// createCaches makes the missing caches, and remakes those of another shape. Records can be staged
// only for a cache that has theirs.
func (r *restorer) createCaches(ctx context.Context) error {
	caches := cache.Catalog{Backend: r.conn.Router}
	for _, c := range r.caches {
		err := caches.Create(ctx, c.Name, c.Config)
		if errors.Is(err, cache.ErrExists) {
			if err = caches.Drop(ctx, c.Name); err == nil {
				err = caches.Create(ctx, c.Name, c.Config)
			}
		}
		if err == nil {
			c.target, err = r.catalog.Read(ctx, cacheop.Ref{Name: c.Name})
		}
		if err != nil {
			return err
		}
		c.filled = c.target.ID
	}
	return nil
}

func (f *filling) takeCaches() error {
	for _, c := range f.caches {
		into, err := cache.OpenIn[codec.Raw](f.ctx, cache.Catalog{Backend: catalog.Staged(f.conn.Router, c.content)}, c.Name)
		if err != nil {
			return err
		}
		for _, p := range c.Parts {
			f.takers[p.ID] = func(piece []byte) error {
				f.loads.Go(func() error { return f.load(into, piece) })
				return nil
			}
		}
	}
	return nil
}

// load gives each piece a loader of its own. No key comes twice, so their order does not matter.
func (f *filling) load(into *cache.Cache[codec.Raw], piece []byte) error {
	records, err := codec.For[savedRecord]()
	loader, now, never := into.Loader(f.ctx), time.Now().UnixMilli(), cache.NeverExpire()
	for len(piece) > 0 && err == nil {
		var record savedRecord
		switch piece, err = records.Decode(piece, &record); {
		case err != nil:
			err = damaged("a record: %w", err)
		case record.Expires == 0:
			err = loader.Put(record.Key, record.Value, never)
		case record.Expires > now:
			err = loader.Put(record.Key, record.Value, cache.ExpireAt(time.UnixMilli(record.Expires)))
		default:
			f.expired.Add(1)
		}
	}
	return cmp.Or(err, loader.Close())
}

func (r *restorer) publishCaches(ctx context.Context) error {
	for _, c := range r.caches {
		if c.target == nil || c.target.ID != c.filled {
			return fmt.Errorf("cache %q was dropped during the restore", c.Name)
		}
		if err := r.catalog.Replace(ctx, c.target, c.target.Content, c.content); err != nil {
			return err
		}
		if err := r.catalog.Declare(ctx, c.target, func(cacheop.Table) (cacheop.Table, error) { return c.Table, nil }); err != nil {
			return err
		}
	}
	return nil
}
