package client

import (
	"context"
	"fmt"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/future"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/job"
)

// Call runs a task.Func on any node. It is retried and fails over as a run's job does, but leaves
// no record. The function's context has the deadline of ctx, and ends when ctx does.
func Call[Arg, Res any](ctx context.Context, p *Plugin, f Task[Arg, Res], arg Arg, opts ...Option) (Res, error) {
	return newCall(p, f, []Arg{arg}, opts).one(ctx)
}

// Apply calls a task.Func on each argument, spread over the nodes, and returns the results in the
// arguments' order. The first call that fails for good cancels the others.
func Apply[Arg, Res any](ctx context.Context, p *Plugin, f Task[Arg, Res], args []Arg, opts ...Option) ([]Res, error) {
	return newCall(p, f, args, opts).all(ctx)
}

// Broadcast calls a task.Func on every live node, or every one with a [Label], and returns the
// results by node name. It fails if one of those nodes dies first.
func Broadcast[Arg, Res any](ctx context.Context, p *Plugin, f Task[Arg, Res], arg Arg, opts ...Option) (map[string]Res, error) {
	return newCall(p, f, []Arg{arg}, opts).everywhere(ctx)
}

// CallAsync is [Call] without waiting. The argument is copied before it returns.
func CallAsync[Arg, Res any](ctx context.Context, p *Plugin, f Task[Arg, Res], arg Arg, opts ...Option) *Future[Res] {
	return future.Go(ctx, newCall(p, f, []Arg{arg}, opts).one)
}

// ApplyAsync is [Apply] without waiting. The arguments are copied before it returns.
func ApplyAsync[Arg, Res any](ctx context.Context, p *Plugin, f Task[Arg, Res], args []Arg, opts ...Option) *Future[[]Res] {
	return future.Go(ctx, newCall(p, f, args, opts).all)
}

// BroadcastAsync is [Broadcast] without waiting. The argument is copied before it returns.
func BroadcastAsync[Arg, Res any](ctx context.Context, p *Plugin, f Task[Arg, Res], arg Arg, opts ...Option) *Future[map[string]Res] {
	return future.Go(ctx, newCall(p, f, []Arg{arg}, opts).everywhere)
}

// A Future is a call that is under way. It has the methods Wait(ctx) (T, error), Done and Cancel,
// and ends with the context that it was started with.
type Future[T any] = future.Future[T]

// A call is a function and its encoded arguments.
type call[Res any] struct {
	conn   *remote.Conn
	target remote.Target
	jobs   protocol.JobList
	err    error // from encoding
}

func newCall[Arg, Res any](p *Plugin, f Task[Arg, Res], args []Arg, opts []Option) *call[Res] {
	c := &call[Res]{conn: p.conn, target: remote.Target{Plugin: p.plugin, Task: f.Name(), Kind: protocol.KindFunc}}
	c.target.Policy.Retries = protocol.DefaultRetries
	for _, opt := range opts {
		opt(&c.target.Policy)
	}
	c.jobs.Args = make([]codec.Raw, len(args))
	for i, arg := range args {
		if c.jobs.Args[i], c.err = codec.Marshal(arg); c.err != nil {
			c.err = fmt.Errorf("the argument of %s: %w", f.Name(), c.err)
			break
		}
	}
	return c
}

func (c *call[Res]) all(ctx context.Context) ([]Res, error) {
	if c.err != nil {
		return nil, c.err
	}
	results := make([]Res, len(c.jobs.Args))
	err := c.conn.Call(ctx, &c.target, c.jobs, func(job int, raw codec.Raw) (err error) {
		if results[job], err = codec.Unmarshal[Res](raw); err != nil {
			return fmt.Errorf("the result of %s: %w", c.target.Task, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (c *call[Res]) one(ctx context.Context) (result Res, err error) {
	results, err := c.all(ctx)
	if err != nil {
		return result, err
	}
	return results[0], nil
}

func (c *call[Res]) everywhere(ctx context.Context) (map[string]Res, error) {
	nodes, err := c.conn.Nodes(&c.target)
	if err != nil {
		return nil, err
	}
	arg := c.jobs.Args[0]
	c.jobs = protocol.JobList{}
	for _, node := range nodes {
		spec := job.On(node, arg).Pinned()
		c.jobs.Args, c.jobs.Placements = append(c.jobs.Args, spec.Arg), append(c.jobs.Placements, spec.Placement)
	}
	results, err := c.all(ctx)
	if err != nil {
		return nil, err
	}
	byNode := make(map[string]Res, len(nodes))
	for i, node := range nodes {
		byNode[node.Name] = results[i]
	}
	return byNode, nil
}
