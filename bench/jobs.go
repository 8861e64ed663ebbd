package main

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/testbed"
)

type grid struct {
	*testbed.Cluster
	client *client.Client
	plugin *client.Plugin
}

// withPlugin runs three nodes that have the benchmark's plugin warm.
func (l *lab) withPlugin(ctx context.Context, use func(*grid) error) error {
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
		return use(&grid{c, conn, plugin})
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
	return time.Since(began), expect(jobs, naps.Jobs, err)
}

func emptyJobs(ctx context.Context, l *lab) error {
	return l.withPlugin(ctx, func(g *grid) error {
		return l.repeat(ctx, func() error {
			jobs := l.scaled(100_000)
			took, err := nap(ctx, g.plugin, tasks.Naps{Jobs: jobs})
			l.record("empty jobs, three nodes", "k jobs/s", float64(jobs)/1e3/took.Seconds())
			return err
		})
	})
}

func calls(ctx context.Context, l *lab) error {
	return l.withPlugin(ctx, func(g *grid) error {
		echo := func(n int) error {
			got, err := client.Call(ctx, g.plugin, tasks.Echo, n)
			return expect(got, n, err)
		}
		return l.repeat(ctx, func() error {
			return errors.Join(l.alone("call, median of one caller", l.scaled(3000), echo), l.together("call, 64 callers", l.scaled(1000), echo))
		})
	})
}
