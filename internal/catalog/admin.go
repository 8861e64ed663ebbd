package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// Obey carries out a command.
func (c *Catalog) Obey(ctx context.Context, cmd *cacheop.Admin) (reply cacheop.Reply, err error) {
	switch cmd.Verb {
	case cacheop.ListCaches:
		reply.Caches, err = c.store.Caches(ctx)
	case cacheop.ListNamespaces:
		all, err := c.store.Namespaces(ctx)
		for _, ns := range all {
			reply.Namespaces = append(reply.Namespaces, ns.Namespace)
		}
		return reply, err
	case cacheop.CreateNamespace:
		err = c.createNamespace(ctx, cmd.Namespace)
	case cacheop.DropNamespace:
		err = c.dropNamespace(ctx, cmd.Name)
	default:
		var info *cacheop.Info
		if info, err = c.obeyForCache(ctx, cmd); info != nil {
			reply.Caches = []cacheop.Info{*info}
		}
	}
	return reply, err
}

func (c *Catalog) obeyForCache(ctx context.Context, cmd *cacheop.Admin) (*cacheop.Info, error) {
	name, namespace, err := cacheop.ParseName(cmd.Name)
	if err != nil {
		return nil, err
	}
	if cmd.Verb == cacheop.CreateCache {
		return c.create(ctx, name, namespace, cmd.Config, cacheop.Table{})
	}
	read := c.Read
	if cmd.Verb == cacheop.OpenCache && c.Told {
		read = c.Current
	}
	cache, err := read(ctx, cacheop.Ref{Name: name})
	switch {
	case err != nil:
		return nil, err
	case cmd.Verb == cacheop.ClearCache:
		return nil, c.Replace(ctx, cache, "", ident.New())
	case cmd.Verb == cacheop.DropCache:
		return nil, c.Replace(ctx, cache, "", "")
	}
	return cache.Info, nil
}

func (c *Catalog) createNamespace(ctx context.Context, config cacheop.Namespace) error {
	members, _ := c.roster.Members()
	var nodes []string
	for _, m := range members {
		if m.Stores() && !m.Draining {
			nodes = append(nodes, m.Name)
		}
	}
	if external := len(members) > 0 && members[0].External; !external && max(config.Replicas, 1) > len(nodes) {
		return fmt.Errorf("%d replicas need as many live nodes that store data, but there are %d", max(config.Replicas, 1), len(nodes))
	}
	_, err := c.store.CreateNamespace(ctx, config, nodes)
	if err == nil {
		c.announce(ctx, protocol.CatalogNews{Owners: true})
	}
	return err
}

func (c *Catalog) dropNamespace(ctx context.Context, name string) error {
	ns, err := c.store.Namespace(ctx, name)
	if err != nil {
		return err
	}
	caches, err := c.store.Caches(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(caches, func(i cacheop.Info) bool { return i.Namespace.Name == name }); i >= 0 {
		return fmt.Errorf("namespace %q still has cache %q; drop its caches first", name, caches[i].Name)
	}
	err = c.store.DropNamespace(ctx, ns)
	c.announce(ctx, protocol.CatalogNews{Namespace: ns.ID})
	return err
}

// create makes a cache, or without columns finds that it exists with the same shape.
func (c *Catalog) create(ctx context.Context, name, namespace string, config cacheop.Config, table cacheop.Table) (*cacheop.Info, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	ns, err := c.store.Namespace(ctx, namespace)
	if cacheop.Has(err, cacheop.NoCache) && namespace == cacheop.DefaultNamespace {
		if err = c.createNamespace(ctx, cacheop.Namespace{Name: namespace}); err == nil {
			ns, err = c.store.Namespace(ctx, namespace)
		}
	}
	if err != nil {
		return nil, err
	}
	content := ident.New()
	_, info, err := c.store.ChangeCache(ctx, name, func(old *cacheop.Info) (*cacheop.Info, error) {
		switch id := config.ID(ns.ID); {
		case old == nil:
			return &cacheop.Info{Name: name, Config: config, Namespace: ns.Namespace, ID: id, Content: content, Table: table}, nil
		case table.Columns != nil && old.Content != content:
			return nil, cacheop.Failf(cacheop.Exists, "table %q exists already", name)
		case old.ID == id:
			return old, nil
		}
		return nil, cacheop.Failf(cacheop.Exists, "cache %q exists with another key, affinity or replication", name)
	})
	return info, err
}

// Replace gives a cache other content at once, or drops the cache if that is empty.
// Given the content to replace, it does nothing to a cache that has another.
func (c *Catalog) Replace(ctx context.Context, cache *Cache, replaced, content string) error {
	before, after, err := c.store.ChangeCache(ctx, cache.Name, func(old *cacheop.Info) (*cacheop.Info, error) {
		switch {
		case old == nil || old.ID != cache.ID:
			return nil, cacheop.Missing(cache.Name)
		case content == "":
			return nil, nil
		case content == old.Content, replaced != "" && replaced != old.Content:
			return old, nil
		}
		changed := *old
		changed.Content = content
		return &changed, nil
	})
	if err != nil || (before == after && replaced == "") {
		return err
	}
	return c.Retire(ctx, cache, cmp.Or(replaced, before.Content)) // again, if an earlier try was cut short
}

// Retire frees content that no cache has, or ever will.
func (c *Catalog) Retire(ctx context.Context, cache *Cache, content string) error {
	c.outdate(ctx, cache, content)
	if err := c.store.Retire(ctx, cache.Space, content); err != nil {
		return fmt.Errorf("cache %q has changed, but its old records still take space: %w", cache.Name, err)
	}
	return nil
}

// outdate returns when no owner remembers a cache's entry, or serves a content that is given.
func (c *Catalog) outdate(ctx context.Context, cache *Cache, content string) {
	c.Forget(cache.Name)
	silence := time.After(lifetime)
	if told := c.announce(ctx, protocol.CatalogNews{Cache: cache.Name, Content: content}); !c.allOwners(cache.Space, told) {
		<-silence // one that this process cannot reach may be serving others
	}
}

// allOwners reports whether the named nodes are all that may own a namespace's buckets.
func (c *Catalog) allOwners(ns *store.Namespace, names []string) bool {
	for bucket := range ns.Owners {
		if owners := c.Owners(ns, bucket); len(owners) == 0 || slices.ContainsFunc(owners, func(o string) bool { return !slices.Contains(names, o) }) {
			return false
		}
	}
	return true
}

// announce tells the live nodes of a change, and returns those that have heard it.
func (c *Catalog) announce(ctx context.Context, news protocol.CatalogNews) (told []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lifetime)
	defer cancel()
	members, _ := c.roster.Members()
	told = make([]string, len(members))
	var wg sync.WaitGroup
	for i, m := range members {
		if m.ComputeOnly {
			continue
		}
		wg.Go(func() {
			if _, err := protocol.Forget.Call(ctx, c.bus, m.ID, news); err == nil {
				told[i] = m.Name
			}
		})
	}
	wg.Wait()
	return told
}
