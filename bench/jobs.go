package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/testbed"
)

// withPlugin runs three nodes that have the benchmark's plugin warm.
func (l *lab) withPlugin(ctx context.Context, use func(*testbed.Cluster, *client.Plugin) error) error {
	return l.withCluster(3, func(c *testbed.Cluster) error {
		conn, err := c.Connect(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		plugin, err := conn.Deploy(ctx, l.bin.Path("plugin"))
		if err != nil {
			return err
		}
		if _, err := nap(ctx, plugin, tasks.Naps{Jobs: 100}); err != nil {
			return err
		}
		return use(c, plugin)
	})
}

// nap times a run from its submission to its value.
func nap(ctx context.Context, plugin *client.Plugin, naps tasks.Naps) (time.Duration, error) {
	began := time.Now()
	run, err := client.Submit(ctx, plugin, tasks.Nap, naps)
	if err != nil {
		return 0, err
	}
	jobs, err := run.Wait(ctx)
	if err == nil && jobs != naps.Jobs {
		err = fmt.Errorf("%d jobs counted, want %d", jobs, naps.Jobs)
	}
	return time.Since(began), err
}

func emptyJobs(ctx context.Context, l *lab) error {
	return l.withPlugin(ctx, func(_ *testbed.Cluster, plugin *client.Plugin) error {
		return l.repeat(ctx, func() error {
			jobs := l.scaled(100_000)
			took, err := nap(ctx, plugin, tasks.Naps{Jobs: jobs})
			l.record("empty jobs, three nodes", "k jobs/s", float64(jobs)/1e3/took.Seconds())
			return err
		})
	})
}

func calls(ctx context.Context, l *lab) error {
	return l.withPlugin(ctx, func(_ *testbed.Cluster, plugin *client.Plugin) error {
		return l.repeat(ctx, func() error {
			times, err := echo(ctx, plugin, l.scaled(5000))
			if err != nil {
				return err
			}
			slices.Sort(times)
			l.record("call, median of one caller", "µs", float64(times[len(times)/2].Nanoseconds())/1e3)

			const callers = 64
			var g errgroup.Group
			began, each := time.Now(), l.scaled(1000)
			for range callers {
				g.Go(func() error { _, err := echo(ctx, plugin, each); return err })
			}
			err = g.Wait()
			l.record("calls, 64 callers", "k calls/s", float64(callers*each)/1e3/time.Since(began).Seconds())
			return err
		})
	})
}

func echo(ctx context.Context, plugin *client.Plugin, n int) ([]time.Duration, error) {
	times := make([]time.Duration, n)
	for i := range times {
		began := time.Now()
		got, err := client.Call(ctx, plugin, tasks.Echo, i)
		if times[i] = time.Since(began); err != nil {
			return nil, err
		}
		if got != i {
			return nil, fmt.Errorf("echo of %d is %d", i, got)
		}
	}
	return times, nil
}

// failover kills one of three nodes halfway through a run, and compares the run with one that has
// only the two others from there on. That node holds replicas too, so elections are in the figure.
func failover(ctx context.Context, l *lab) error {
	naps := tasks.Naps{Jobs: l.scaled(300), Each: 100 * time.Millisecond}
	return l.repeat(ctx, func() error {
		return l.withPlugin(ctx, func(c *testbed.Cluster, plugin *client.Plugin) error {
			whole, err := nap(ctx, plugin, naps)
			if err != nil {
				return err
			}
			killed := make(chan struct{})
			time.AfterFunc(whole/2, func() { c.Nodes[2].Kill(); close(killed) })
			took, err := nap(ctx, plugin, naps)
			<-killed
			l.record("time added by kill -9, beyond the lost slots", "s", (took - whole/2 - whole/2*3/2).Seconds())
			return err
		})
	})
}
