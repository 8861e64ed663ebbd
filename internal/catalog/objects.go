package catalog

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/store"
)

// An objectMemory holds what was read since the last news of a change. News replaces all of it,
// so a read that began earlier is neither joined nor remembered.
type objectMemory struct {
	reads singleflight.Group
	last  atomic.Pointer[datedObjects]
}

type datedObjects struct {
	*object.Catalog
	read time.Time // when that began
}

// Objects returns SQL's objects as a node that is told of changes may use them. They must not be changed.
func (c *Catalog) Objects(ctx context.Context) (*object.Catalog, error) {
	memory := c.objects.Load()
	if objects, ok := memory.recent(); ok {
		return objects, nil
	}
	select {
	case <-memory.reads.DoChan("", func() (any, error) { return nil, memory.fill(context.WithoutCancel(ctx), c.store) }):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if objects, ok := memory.recent(); ok {
		return objects, nil
	}
	return c.store.Objects(ctx) // the shared read failed, or took too long to be trusted
}

func (m *objectMemory) recent() (*object.Catalog, bool) {
	if last := m.last.Load(); last != nil && time.Since(last.read) < lifetime {
		return last.Catalog, true
	}
	return nil, false
}

func (m *objectMemory) fill(ctx context.Context, s *store.Store) error {
	began := time.Now()
	objects, err := s.Objects(ctx)
	if err == nil {
		m.last.Store(&datedObjects{objects, began})
	}
	return err
}

// ForgetObjects drops the memory of SQL's objects.
func (c *Catalog) ForgetObjects() { c.objects.Store(new(objectMemory)) }

// ChangeObjects is [store.Store.ChangeObjects], but succeeds only when no node that stores data
// remembers the old objects.
func (c *Catalog) ChangeObjects(ctx context.Context, change func(*object.Catalog) (*object.Catalog, error)) error {
	err := c.store.ChangeObjects(ctx, change)
	if c.ForgetObjects(); err != nil {
		return err
	}
	silence := time.After(lifetime)
	if told := c.announce(ctx, protocol.CatalogNews{Objects: true}); !c.allKeepers(ctx, told) {
		<-silence // one that this process cannot reach may be serving others
	}
	return nil
}

// allKeepers reports whether the named nodes are all that are known to keep data, live or not.
func (c *Catalog) allKeepers(ctx context.Context, names []string) bool {
	namespaces, err := c.store.Namespaces(ctx)
	return err == nil &&
		!slices.ContainsFunc(c.roster.Keepers(), func(name string) bool { return !slices.Contains(names, name) }) &&
		!slices.ContainsFunc(namespaces, func(ns *store.Namespace) bool { return !c.allOwners(ns, names) })
}
