package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
)

const (
	namespacePrefix = "namespace."
	cachePrefix     = "cache."

	bucketsAtOnce = 12
)

// A Namespace is a namespace's entry in the catalog. It is written once without Owners, so that
// rival and repeated creations make the same buckets, and again when those exist.
type Namespace struct {
	cacheop.Namespace
	ID string `json:"id"`

	// Spread is the nodes over which buckets of one replica are dealt. JetStream balances the
	// others, but would put all of these on the node with the most free space.
	Spread []string `json:"spread,omitempty"`

	// Owners has, for each partition's bucket and then the replicated caches', the nodes with a
	// replica in the order in which they own it. The lists are empty unless the nodes are a
	// cluster of servers.
	Owners  [][]string `json:"owners"`
	Version int        `json:"version,omitempty"` // counts the changes to Owners
}

func noNamespace(name string) error {
	return cacheop.Failf(cacheop.NoCache, "no namespace %q; create it with gridctl namespace create", name)
}

// Namespace returns a namespace by name.
func (s *Store) Namespace(ctx context.Context, name string) (*Namespace, error) {
	key, err := nameKey(namespacePrefix, name)
	if err != nil {
		return nil, err
	}
	ns, _, err := get[*Namespace](ctx, s, key)
	if errors.Is(err, ErrNotFound) || (err == nil && ns.Owners == nil) {
		return nil, noNamespace(name)
	}
	return ns, err
}

// Namespaces returns all namespaces by name.
func (s *Store) Namespaces(ctx context.Context) ([]*Namespace, error) {
	all, err := getAll[*Namespace](ctx, s, namespacePrefix)
	slices.SortFunc(all, func(a, b *Namespace) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(all, func(ns *Namespace) bool { return ns.Owners == nil }), err
}

// CreateNamespace makes a namespace, or finds that it exists with the same settings.
// nodes are those that should get its buckets, or none if the servers are not nodes.
func (s *Store) CreateNamespace(ctx context.Context, config cacheop.Namespace, nodes []string) (*Namespace, error) {
	config, err := config.Complete(s.replicas)
	if err != nil {
		return nil, err
	}
	if s.Standalone() {
		nodes = nil
	}
	for {
		if ns, err := s.tryCreateNamespace(ctx, config, nodes); !errors.Is(err, errConflict) {
			return ns, err
		}
	}
}

func (s *Store) tryCreateNamespace(ctx context.Context, config cacheop.Namespace, nodes []string) (*Namespace, error) {
	var spread []string
	if config.Replicas == 1 {
		spread = nodes
	}
	key, _ := nameKey(namespacePrefix, config.Name) // Complete has checked it
	ns, revision, err := get[*Namespace](ctx, s, key)
	switch {
	case err != nil && !errors.Is(err, ErrNotFound):
		return nil, err
	case err == nil && ns.Owners != nil && ns.Namespace != config:
		return nil, cacheop.Failf(cacheop.Exists, "namespace %q exists with other settings", config.Name)
	case err == nil && ns.Owners != nil:
		return ns, nil
	case err != nil || ns.Namespace != config || !slices.Equal(ns.Spread, spread):
		abandoned := ns
		ns = &Namespace{Namespace: config, ID: ident.New(), Spread: spread}
		if revision, err = put(ctx, s, key, ns, ns.ID, &guard{key, revision}); err != nil {
			return nil, err
		}
		if abandoned != nil {
			_ = s.Retire(ctx, abandoned, "") // they are empty
		}
	}
	holders := make([][]string, ns.Partitions+1)
	err = s.eachBucket(ctx, ns, func(b *Bucket, ctx context.Context) (err error) {
		holders[b.index], err = b.Create(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("create namespace %q with %d replicas: %w", ns.Name, ns.Replicas, err)
	}
	if nodes == nil {
		clear(holders)
	}
	ns.Owners = affinity.Owners(holders)
	_, err = put(ctx, s, key, ns, ns.ID, &guard{key, revision})
	return ns, err
}

// SetOwners changes a namespace's owners, and returns its new entry. If the entry has changed since
// it was read, it returns that one instead.
func (s *Store) SetOwners(ctx context.Context, ns *Namespace, owners [][]string) (*Namespace, error) {
	key, _ := nameKey(namespacePrefix, ns.Name) // it was stored under it
	stored, revision, err := get[*Namespace](ctx, s, key)
	if err != nil || stored.ID != ns.ID || stored.Version != ns.Version {
		return stored, err
	}
	stored.Owners, stored.Version = owners, stored.Version+1
	_, err = put(ctx, s, key, stored, ns.ID, &guard{key, revision})
	return stored, err
}

// DropNamespace deletes a namespace and its buckets.
func (s *Store) DropNamespace(ctx context.Context, ns *Namespace) error {
	key, _ := nameKey(namespacePrefix, ns.Name) // it was stored under it
	if err := s.remove(ctx, key); err != nil {
		return err
	}
	return s.Retire(ctx, ns, "")
}

func (s *Store) eachBucket(ctx context.Context, ns *Namespace, do func(*Bucket, context.Context) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(bucketsAtOnce)
	for index := range ns.Partitions + 1 {
		g.Go(func() error { return do(s.Bucket(ns, index), ctx) })
	}
	return g.Wait()
}

// Cache returns a cache's entry by its shortest name.
func (s *Store) Cache(ctx context.Context, name string) (*cacheop.Info, error) {
	info, _, _, err := s.cache(ctx, name)
	return info, err
}

func (s *Store) cache(ctx context.Context, name string) (info *cacheop.Info, key string, revision uint64, err error) {
	if key, err = nameKey(cachePrefix, name); err != nil {
		return nil, "", 0, err
	}
	if info, revision, err = get[*cacheop.Info](ctx, s, key); errors.Is(err, ErrNotFound) {
		err = cacheop.Missing(name)
	}
	return info, key, revision, err
}

// Caches returns all caches by name.
func (s *Store) Caches(ctx context.Context) ([]cacheop.Info, error) {
	all, err := getAll[cacheop.Info](ctx, s, cachePrefix)
	slices.SortFunc(all, func(a, b cacheop.Info) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// ChangeCache replaces a cache's entry by what change makes of it, and returns the entry before
// and after. change gets nil for a cache that does not exist, and may be called again.
func (s *Store) ChangeCache(ctx context.Context, name string, change func(*cacheop.Info) (*cacheop.Info, error)) (before, after *cacheop.Info, err error) {
	for {
		before, key, revision, err := s.cache(ctx, name)
		if err != nil && !cacheop.Has(err, cacheop.NoCache) {
			return nil, nil, err
		}
		switch after, err = change(before); {
		case err != nil || after == before:
		case after == nil:
			err = s.remove(ctx, key)
		default:
			_, err = put(ctx, s, key, after, after.Content, &guard{key, revision})
		}
		if !errors.Is(err, errConflict) {
			return before, after, err
		}
	}
}
