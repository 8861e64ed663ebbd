// Package router is the backend of caches for a client, and for the jobs on a node.
// It finds the node that should serve each request, and waits out a change of owner.
//
// A write is sent again only if it certainly has not taken effect, or cannot do so twice.
// Otherwise its failure says that it may have.
package router

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// patience is how long a partition may be unavailable before its callers are told.
const patience = 30 * time.Second

// Partitions is the service of the node that a router is part of.
type Partitions interface {
	Handle(*cacheop.Request, func(cacheop.Response))
	Scan(ctx context.Context, scan *cacheop.Scan, local bool) (cacheop.Reply, error)
}

// Config is what a router needs.
type Config struct {
	Bus     *bus.Bus
	Roster  *cluster.Roster
	Store   *store.Store
	Catalog *catalog.Catalog

	// Local returns the name of the node that the preference _local means.
	Local func() string

	// SelfID and Partitions are set on a node, which then serves itself without messages.
	SelfID     string
	Partitions Partitions
}

// A Router implements [cacheop.Backend].
type Router struct {
	Config
	anchors anchors

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]waiter
	watches map[uint64]*watch
}

// New returns a router that listens until the bus is closed.
func New(cfg Config) (*Router, error) {
	r := &Router{Config: cfg, waiting: map[uint64]waiter{}, watches: map[uint64]*watch{}}
	r.Bus.Go(r.sweep)
	return r, r.Bus.OnEachLine(func(line *bus.Bus) error { return protocol.CacheResponses.Listen(line, line.Address(), r.deliver) })
}

// Call implements [cacheop.Backend].
func (r *Router) Call(ctx context.Context, call *cacheop.Call) (cacheop.Reply, error) {
	switch {
	case call.Scan != nil:
		return r.scan(ctx, call.Scan)
	case call.Watch != nil:
		return r.watch(ctx, call.Watch)
	case call.Locate != nil:
		return r.locate(ctx, call.Locate)
	case call.Query != nil:
		return r.query(ctx, call.Query)
	case call.Admin != nil:
		return r.Catalog.Obey(ctx, call.Admin)
	}
	return cacheop.Reply{Responses: r.doAll(ctx, call.Requests)}, nil
}

// cache returns what never changes about a cache.
func (r *Router) cache(ctx context.Context, ref cacheop.Ref) (*catalog.Cache, error) {
	if cache := r.Catalog.Known(ref); cache != nil && ref.ID != "" {
		return cache, nil
	}
	return r.Catalog.Current(ctx, ref)
}

// persist repeats try for as long as it finds a partition unavailable.
func (r *Router) persist(ctx context.Context, try func() error) error {
	var since time.Time
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := try()
		if err == nil || !cacheop.Has(err, cacheop.Unavailable) {
			return err
		}
		if since.IsZero() {
			since = time.Now()
		} else if time.Since(since) > patience {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		case <-r.Bus.Closed():
			return bus.ErrClosed
		case <-time.After(pause):
		}
	}
}
