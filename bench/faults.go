package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/job"
)

// recovery times how long one of three nodes is missed, by its jobs and by writers to its partitions.
func recovery(ctx context.Context, l *lab) error {
	return l.withSales(ctx, func(g *grid, c *sales) error {
		victim := g.Nodes[2]
		return l.repeat(ctx, func() error {
			return cmp.Or(
				l.miss(ctx, g, c, "kill -9", victim.Kill, victim.Start),
				l.miss(ctx, g, c, "SIGSTOP", victim.Freeze, func() error { victim.Thaw(); return nil }),
			)
		})
	})
}

func (l *lab) miss(ctx context.Context, g *grid, c *sales, fault string, strike func(), undo func() error) error {
	run, err := client.Submit(ctx, g.plugin, tasks.Stay, g.Nodes[2].Name)
	if err != nil {
		return err
	}
	stop := keepWriting(ctx, c, 256, 100*time.Millisecond)
	time.Sleep(time.Second + rand.N(time.Second)) // between heartbeats of any kind
	struck := time.Now()
	strike()
	moved, err := run.Wait(ctx)
	longest, writeErr := stop()
	l.record("after "+fault+", until its job runs elsewhere", "s", time.Unix(0, moved).Sub(struck).Seconds())
	l.record("after "+fault+", until every partition is writable", "s", longest.Seconds())
	return cmp.Or(err, writeErr, undo(), g.AwaitReady(), awaitCalm(ctx, g))
}

// keepWriting has each writer put its own record again and again. stop returns the longest that one waited.
func keepWriting(ctx context.Context, c *sales, writers int, pause time.Duration) (stop func() (time.Duration, error)) {
	var g errgroup.Group
	var stopped atomic.Bool
	longest := make([]time.Duration, writers)
	for id := range writers {
		g.Go(func() (err error) {
			for last := false; !last && err == nil; time.Sleep(pause) {
				last = stopped.Load()
				began := time.Now()
				_, err = c.Put(ctx, id, tasks.NewSale(id))
				longest[id] = max(longest[id], time.Since(began))
			}
			return err
		})
	}
	return func() (time.Duration, error) {
		stopped.Store(true)
		err := g.Wait()
		return slices.Max(longest), err
	}
}

// awaitCalm also leaves the owners time to bring their buckets' leaders back.
func awaitCalm(ctx context.Context, g *grid) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := testbed.Await(ctx, "a healthy cluster", func() bool { return g.Command("status").Run() == nil })
	return cmp.Or(err, wait.For(ctx, 6*time.Second))
}

// saturation counts the jobs that are taken from a live node while every slot spins and writers
// keep the nodes themselves busy.
func saturation(ctx context.Context, l *lab) error {
	return l.withSales(ctx, func(g *grid, c *sales) error {
		return l.repeat(ctx, func() error {
			stop, naps := keepWriting(ctx, c, 64, 0), tasks.Naps{Jobs: l.scaled(60), Each: 2 * time.Second}
			var final job.Run
			run, err := client.Submit(ctx, g.plugin, tasks.Spin, naps)
			if err == nil {
				jobs, waitErr := run.Wait(ctx)
				final, err = run.Status(ctx)
				err = cmp.Or(expect(jobs, naps.Jobs, waitErr), err)
			}
			longest, writeErr := stop()
			l.record("false failovers on saturated cores", "jobs", float64(final.Retries))
			l.record("longest put on saturated cores", "s", longest.Seconds())
			return cmp.Or(err, writeErr)
		})
	})
}
