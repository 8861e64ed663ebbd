package client

import (
	"context"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/future"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// Caches returns the catalog, which creates, lists, clears and drops namespaces and caches.
func (c *Client) Caches() cache.Catalog { return cache.Catalog{Backend: c.conn.Router} }

// OpenCache returns a handle on a cache whose records are Ts.
func OpenCache[T any](ctx context.Context, c *Client, name string) (*cache.Cache[T], error) {
	return cache.OpenIn[T](ctx, c.Caches(), name)
}

// CallNear is [Call] on the node that owns an affinity key of a cache, where the function reads the
// records with that key locally. If the node dies, the call follows them to a backup.
func CallNear[Arg, Res any](ctx context.Context, p *Plugin, f Task[Arg, Res], cacheName string, affinityKey any, arg Arg, opts ...Option) (Res, error) {
	return newCall(p, f, []Arg{arg}, opts).near(cacheName, affinityKey).one(ctx)
}

// CallNearAsync is [CallNear] without waiting. The argument is copied before it returns.
func CallNearAsync[Arg, Res any](ctx context.Context, p *Plugin, f Task[Arg, Res], cacheName string, affinityKey any, arg Arg, opts ...Option) *Future[Res] {
	return future.Go(ctx, newCall(p, f, []Arg{arg}, opts).near(cacheName, affinityKey).one)
}

// A RecordTask is what task.RecordFunc returns.
type RecordTask[Arg, Res any] interface {
	Name() string
	RecordTypes() (Arg, Res)
}

// Invoke runs a record function on the owner of a record. It takes effect exactly once.
func Invoke[Arg, Res any](ctx context.Context, p *Plugin, f RecordTask[Arg, Res], cacheName string, key any, arg Arg, opts ...Option) (res Res, err error) {
	in, err := protocol.NewInvocation(cacheName, key, arg)
	if err != nil {
		return res, err
	}
	c := newCall(p, Named[protocol.Invocation, Res](f.Name()), []protocol.Invocation{in}, opts)
	c.target.Kind = protocol.KindRecord
	return c.near(cacheName, key).one(ctx)
}

func (c *call[Res]) near(cacheName string, key any) *call[Res] {
	spec := job.Near(cacheName, key, struct{}{})
	if c.jobs.Placements = []job.Placement{spec.Placement}; c.err == nil {
		c.err = spec.Err
	}
	return c
}
