package cache

import (
	"context"

	"github.com/grid/grid/internal/cacheop"
)

// A Namespace fixes how the records of its caches are stored. Its fields are:
//
//	Name       string
//	Partitions int           // by default 32
//	Replicas   int           // by default 3 in a cluster
//	Memory     bool          // keep the records in memory only
//	TTL        time.Duration // of a write that sets none; by default for ever
type Namespace = cacheop.Namespace

// Config is the shape of a cache. Its fields are:
//
//	Key        []string // names the key's parts; none means one part
//	Affinity   string   // the part that picks the partition; by default the whole key
//	Replicated bool     // every node has a copy of all records
type Config = cacheop.Config

// Info describes a cache.
type Info struct {
	Name string `json:"name"`
	Config
	Namespace Namespace `json:"namespace"`
}

// Size is how many Records a cache has, and how many Bytes their keys and values take.
type Size = cacheop.Size

// A Catalog manages namespaces and caches. A cache's name is CACHE, in the namespace "default",
// or NAMESPACE.CACHE.
type Catalog struct{ Backend Backend }

// CatalogOf returns the catalog within a job.
func CatalogOf(ctx context.Context) Catalog {
	backend, _ := ctx.Value(cacheop.BackendKey{}).(Backend)
	return Catalog{backend}
}

// Create makes a cache unless it exists. If it does with another shape, the error is [ErrExists].
func (c Catalog) Create(ctx context.Context, name string, config Config) error {
	_, err := c.obey(ctx, cacheop.Admin{Verb: cacheop.CreateCache, Name: name, Config: config})
	return err
}

// Describe returns a cache's settings, or [ErrNoCache].
func (c Catalog) Describe(ctx context.Context, name string) (Info, error) {
	reply, err := c.obey(ctx, cacheop.Admin{Verb: cacheop.DescribeCache, Name: name})
	if err != nil {
		return Info{}, err
	}
	return infos(reply)[0], nil
}

// List returns all caches by name.
func (c Catalog) List(ctx context.Context) ([]Info, error) {
	reply, err := c.obey(ctx, cacheop.Admin{Verb: cacheop.ListCaches})
	return infos(reply), err
}

// Clear removes all of a cache's records at once.
func (c Catalog) Clear(ctx context.Context, name string) error {
	_, err := c.obey(ctx, cacheop.Admin{Verb: cacheop.ClearCache, Name: name})
	return err
}

// Drop removes a cache.
func (c Catalog) Drop(ctx context.Context, name string) error {
	_, err := c.obey(ctx, cacheop.Admin{Verb: cacheop.DropCache, Name: name})
	return err
}

// CreateNamespace makes a namespace unless it exists. If it does with other settings, the error is
// [ErrExists]. The namespace "default" is made with its first cache.
func (c Catalog) CreateNamespace(ctx context.Context, namespace Namespace) error {
	_, err := c.obey(ctx, cacheop.Admin{Verb: cacheop.CreateNamespace, Namespace: namespace})
	return err
}

// Namespaces returns all namespaces by name.
func (c Catalog) Namespaces(ctx context.Context) ([]Namespace, error) {
	reply, err := c.obey(ctx, cacheop.Admin{Verb: cacheop.ListNamespaces})
	return reply.Namespaces, err
}

// DropNamespace removes a namespace that has no caches.
func (c Catalog) DropNamespace(ctx context.Context, name string) error {
	_, err := c.obey(ctx, cacheop.Admin{Verb: cacheop.DropNamespace, Name: name})
	return err
}

func (c Catalog) obey(ctx context.Context, command cacheop.Admin) (cacheop.Reply, error) {
	if c.Backend == nil {
		return cacheop.Reply{}, errNoBackend
	}
	return c.Backend.Call(ctx, &cacheop.Call{Admin: &command})
}

func infos(reply cacheop.Reply) []Info {
	all := make([]Info, len(reply.Caches))
	for i, info := range reply.Caches {
		all[i] = Info{info.Name, info.Config, info.Namespace}
	}
	return all
}
