// Package catalog creates, clears and drops caches, and remembers their entries for a short while.
// It does the same for the objects of SQL.
//
// Clearing or dropping a cache changes its entry, and is acknowledged only when every owner has
// forgotten the old one or must have outlived its memory of it. So no later request sees the old
// content. Purging that content is mere tidying.
package catalog

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/store"
)

// lifetime is how long an entry is remembered.
const lifetime = 2 * time.Second

// A Cache is a cache's entry with its namespace's. It must not be changed.
// For the owners of its partitions, ask [Catalog.Owners].
type Cache struct {
	*cacheop.Info
	Space *store.Namespace

	read time.Time
}

// A Catalog is one process's access to the catalog.
type Catalog struct {
	// Told means that this process is a node, which hears of every change.
	Told bool

	// BeforeChange is called before anybody can see that a remembered cache has other content, or is forgotten.
	// It must not use the catalog.
	BeforeChange func()

	store  *store.Store
	bus    *bus.Bus
	roster *cluster.Roster
	reads  singleflight.Group

	objects atomic.Pointer[objectMemory]

	mu        sync.RWMutex
	caches    map[string]*Cache // by name
	forgotten int               // counts calls of Forget
	owners    map[string]owners // by namespace id
}

// New returns a catalog that listens until the bus is closed.
func New(s *store.Store, b *bus.Bus, roster *cluster.Roster) (*Catalog, error) {
	c := &Catalog{BeforeChange: func() {}, store: s, bus: b, roster: roster, caches: map[string]*Cache{}, owners: map[string]owners{}}
	c.ForgetObjects()
	return c, moved.Listen(b, bus.All, c.Learn)
}

// Known returns a remembered cache of any age, or nil. Only its Content can be out of date.
func (c *Catalog) Known(ref cacheop.Ref) *Cache {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if cache := c.caches[ref.Name]; cache != nil && (ref.ID == "" || ref.ID == cache.ID) {
		return cache
	}
	return nil
}

// RecentUntil returns how long a node may go by this description of the cache, unless it is told of a change.
func (c *Cache) RecentUntil() time.Time { return c.read.Add(lifetime) }

// Recent is [Catalog.Current] if that needs no I/O, and otherwise nil.
func (c *Catalog) Recent(ref cacheop.Ref) *Cache {
	if cache := c.Known(ref); cache != nil && time.Until(cache.RecentUntil()) > 0 {
		return cache
	}
	return nil
}

// Current returns a cache as a node that is told of changes may use it.
// A reference without an id stands for whichever cache has the name.
func (c *Catalog) Current(ctx context.Context, ref cacheop.Ref) (*Cache, error) {
	if cache := c.Recent(ref); cache != nil {
		return cache, nil
	}
	// Concurrent callers share a read. It may have begun before the cache was created,
	// so only its success is trusted, through the memory.
	select {
	case <-c.share(ctx, ref):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if cache := c.Recent(ref); cache != nil {
		return cache, nil
	}
	return c.Read(ctx, ref)
}

// Refresh has a cache and its owners read again in the background, unless that was done lately.
func (c *Catalog) Refresh(ctx context.Context, ref cacheop.Ref) {
	if c.Recent(ref) == nil {
		c.share(ctx, ref)
	}
}

func (c *Catalog) share(ctx context.Context, ref cacheop.Ref) <-chan singleflight.Result {
	return c.reads.DoChan(ref.Name, func() (any, error) { return c.Read(context.WithoutCancel(ctx), ref) })
}

// Read returns a cache from the store.
func (c *Catalog) Read(ctx context.Context, ref cacheop.Ref) (_ *Cache, err error) {
	c.mu.RLock()
	known, forgotten := c.caches[ref.Name], c.forgotten
	c.mu.RUnlock()

	cache := &Cache{read: time.Now()}
	if cache.Info, err = c.store.Cache(ctx, ref.Name); err != nil {
		return nil, err
	}
	if ref.ID != "" && ref.ID != cache.ID {
		return nil, cacheop.Failf(cacheop.NoCache, "cache %q was dropped and made again with another shape; open it again", ref.Name)
	}
	if known != nil && known.ID == cache.ID && c.Told {
		cache.Space = known.Space
	} else if cache.Space, err = c.store.Namespace(ctx, cache.Namespace.Name); err != nil {
		return nil, err
	}

	c.Learn(cache.Space)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.forgotten == forgotten {
		if last := c.caches[ref.Name]; last != nil && last.Content != cache.Content {
			c.BeforeChange()
		}
		c.caches[ref.Name] = cache
	}
	return cache, nil
}

// Forget drops the memory of a cache.
func (c *Catalog) Forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.BeforeChange()
	delete(c.caches, name)
	c.forgotten++
}
