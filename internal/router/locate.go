package router

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

// ErrLeftOut is about a partition that a preference does not include.
var ErrLeftOut = errors.New("not among the preference's _shards")

// copies returns the live nodes that can serve a partition, its owner first.
func (r *Router) copies(cache *catalog.Cache, partition int) (copies []affinity.Copy) {
	names := r.Catalog.Owners(cache.Space, cache.Bucket(partition))
	owner, ok := r.Roster.First(names)
	if !ok {
		return nil
	}
	if cache.Replicated {
		names = slices.Concat(names, r.Roster.Keepers())
	}
	for _, name := range slices.Concat([]string{owner.Name}, names) {
		if m, ok := r.Roster.Find(name); ok && !slices.ContainsFunc(copies, func(c affinity.Copy) bool { return c.Node == name }) {
			copies = append(copies, affinity.Copy{Node: name, Labels: m.Labels})
		}
	}
	return copies
}

// pick returns the node to ask.
func (r *Router) pick(cache *catalog.Cache, partition int, prefer string) (*cluster.Member, error) {
	node, _, err := r.candidates(cache, partition, prefer)
	return node, err
}

// Readers returns the node that should read a partition, and then those that could in its place.
func (r *Router) Readers(cache *catalog.Cache, partition int, prefer string) ([]string, error) {
	node, names, err := r.candidates(cache, partition, prefer)
	if err != nil {
		return nil, err
	}
	return names[slices.Index(names, node.Name):], nil
}

func (r *Router) candidates(cache *catalog.Cache, partition int, prefer string) (best *cluster.Member, names []string, _ error) {
	if partition < 0 || partition >= cache.Partitions() {
		return nil, nil, noPartition(cache, partition)
	}
	names = r.Catalog.Owners(cache.Space, cache.Bucket(partition))
	if prefer != "" {
		locations, err := r.Locations(cache, []int{partition}, prefer)
		if err != nil {
			return nil, nil, err
		}
		if len(locations[0].Nodes) > 0 {
			names = locations[0].Nodes
		}
	}
	if node, ok := r.Roster.First(names); ok {
		return node, names, nil
	}
	return nil, nil, cacheop.Failf(cacheop.Unavailable, "no node that holds partition %d of cache %s is alive", partition, cache.Name)
}

func noPartition(cache *catalog.Cache, partition int) error {
	return fmt.Errorf("cache %s has no partition %d; they go from 0 to %d", cache.Name, partition, cache.Partitions()-1)
}

// Locations orders the copies of the given partitions, or of all that the preference includes.
func (r *Router) Locations(cache *catalog.Cache, partitions []int, prefer string) ([]cacheop.Location, error) {
	preference, err := affinity.ParsePreference(prefer)
	if err != nil {
		return nil, err
	}
	included, err := preference.Partitions(cache.Partitions())
	if err != nil {
		return nil, fmt.Errorf("cache %s: %w", cache.Name, err)
	}
	if partitions == nil {
		partitions = included
	}
	var lacking []int
	locations := make([]cacheop.Location, len(partitions))
	for i, p := range partitions {
		if p < 0 || p >= cache.Partitions() {
			return nil, noPartition(cache, p)
		} else if !preference.Includes(p) {
			return nil, fmt.Errorf("partition %d of cache %s is %w", p, cache.Name, ErrLeftOut)
		}
		nodes := preference.Order(p, r.copies(cache, p), r.Local())
		if len(nodes) == 0 && preference.Strict() {
			lacking = append(lacking, p)
		}
		locations[i] = cacheop.Location{Partition: p, Nodes: nodes, Bucket: store.BucketName(cache.Space, cache.Bucket(p))}
	}
	if lacking != nil {
		return nil, fmt.Errorf("the nodes of preference %s have no copy of partitions %v of cache %s", prefer, lacking, cache.Name)
	}
	return locations, nil
}

func (r *Router) locate(ctx context.Context, l *cacheop.Locate) (cacheop.Reply, error) {
	cache, err := r.Catalog.Read(ctx, l.Cache)
	if err != nil {
		return cacheop.Reply{}, err
	}
	locations, err := r.Locations(cache, l.Partitions, l.Prefer)
	return cacheop.Reply{Caches: []cacheop.Info{*cache.Info}, Locations: locations}, err
}

// Place turns a placement next to data into one on nodes. It leaves any other as it is.
func (r *Router) Place(ctx context.Context, p job.Placement, prefer string) (job.Placement, error) {
	p, _, err := r.Aim(ctx, p, prefer)
	return p, err
}

// Aim is [Router.Place] that also returns the record, if the placement has a whole key.
func (r *Router) Aim(ctx context.Context, p job.Placement, prefer string) (_ job.Placement, record *cacheop.Spot, _ error) {
	if p.Near == nil {
		return p, nil, nil
	}
	name, _, err := cacheop.ParseName(p.Near.Cache)
	if err != nil {
		return p, nil, err
	}
	cache, err := r.cache(ctx, cacheop.Ref{Name: name})
	if err != nil {
		return p, nil, err
	}
	address := cacheop.Address{Partition: p.Near.Partition}
	if p.Near.Key != nil {
		if len(p.Near.Key) != max(1, len(cache.Key)) {
			address, err = cache.Group(p.Near.Key)
		} else if address, err = cache.Address(p.Near.Key); err == nil {
			record = &cacheop.Spot{Cache: cache.Ref(), Partition: address.Partition, Entry: address.Entry}
		}
	}
	if err == nil {
		p, err = r.placeAt(cache, address.Partition, prefer, p.Pinned)
	}
	return p, record, err
}

// placeAt returns the placement of a job that reads a partition.
func (r *Router) placeAt(cache *catalog.Cache, partition int, prefer string, pinned bool) (job.Placement, error) {
	if prefer == "" && partition >= 0 && partition < cache.Partitions() {
		if cache.Replicated {
			return job.Placement{Nodes: r.Roster.Keepers()}, nil // each has a copy
		}
		return job.Placement{Nodes: r.Catalog.Owners(cache.Space, partition), InOrder: true, Pinned: pinned}, nil
	}
	locations, err := r.Locations(cache, []int{partition}, prefer)
	if err != nil {
		return job.Placement{}, err
	}
	preference, _ := affinity.ParsePreference(prefer) // Locations has checked it
	return job.Placement{Nodes: locations[0].Nodes, InOrder: true, Pinned: pinned || preference.Strict()}, nil
}
