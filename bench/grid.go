package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/grid/grid/bench/results"
	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/testbed"
)

type sales = cache.Cache[tasks.Sale]

// A grid is the driver of Grid. In a setup without a cluster, each request is a whole gridctl submit on an empty home folder.
type grid struct {
	*testbed.Cluster
	client *client.Client
	plugin *client.Plugin
	sales  *sales

	lab    *lab
	setup  setup
	folder string
}

func (l *lab) gridSystem() system {
	return system{results.Grid, func(ctx context.Context, s setup) (driver, error) {
		g := &grid{lab: l, setup: s}
		if err := g.start(ctx); err != nil {
			g.stop()
			return nil, err
		}
		return g, nil
	}}
}

// withGrid runs a workload that only Grid goes through.
func (l *lab) withGrid(ctx context.Context, s setup, use func(*trial, *grid) error) error {
	return l.try(ctx, l.gridSystem(), s, func(t *trial) error { return use(t, t.driver.(*grid)) })
}

// withPlugin runs three nodes that have the benchmark's plugin warm.
func (l *lab) withPlugin(ctx context.Context, use func(*grid) error) error {
	return l.withGrid(ctx, onDisk, func(_ *trial, g *grid) error { return use(g) })
}

// withSales adds an empty cache "sales", of which each node holds a copy.
func (l *lab) withSales(ctx context.Context, use func(*grid, *sales) error) error {
	return l.withPlugin(ctx, func(g *grid) error {
		if err := g.create(ctx); err != nil {
			return err
		}
		return use(g, g.sales)
	})
}

func (g *grid) start(ctx context.Context) (err error) {
	if g.setup == cold || g.setup == files {
		return nil
	}
	if g.folder, err = os.MkdirTemp(g.lab.temp, "cluster"); err != nil {
		return err
	}
	if g.Cluster, err = testbed.Start(g.lab.bin, g.folder, slices.Repeat([][]string{g.lab.nodeFlags}, clusterSize)...); err != nil {
		return err
	}
	if g.client, err = g.Connect(ctx); err != nil || g.setup == idle {
		return err
	}
	if g.plugin, err = g.client.Deploy(ctx, g.Bin.Path("plugin")); err != nil {
		return err
	}
	_, err = nap(ctx, g.plugin, tasks.Naps{Jobs: 100})
	return err
}

func (g *grid) stop() {
	if g.client != nil {
		g.client.Close()
	}
	if g.Cluster != nil {
		g.Stop()
	}
	_ = os.RemoveAll(g.folder) // temporary
}

func (g *grid) addWorker(context.Context) (kill func(), err error) {
	n, err := g.Add("--compute-only")
	return n.Kill, err
}

func (g *grid) resident() (float64, error) {
	mib, err := resident(g.folder)
	return mib / clusterSize, err
}

func (g *grid) do(ctx context.Context, r request) (done reply, err error) {
	if r.op == opWays || ctx.Err() != nil {
		return reply{}, ctx.Err()
	}
	if g.Cluster == nil {
		err = g.lab.withEmptyHome(func(_ string, command func(...string) *exec.Cmd) (err error) {
			done.took, err = timed(command("submit", g.lab.bin.Path(string(r.op)), "--input", r.input, "--output", r.output))
			return err
		})
		return done, err
	}
	began := time.Now()
	answer, err := g.answer(ctx, r)
	return reply{time.Since(began), fmt.Sprint(answer)}, err
}

func (g *grid) answer(ctx context.Context, r request) (any, error) {
	switch r.op {
	case opNodes:
		return len(g.client.Nodes()), nil
	case opStore:
		return testbed.Output(g.Command("dataset", "put", "words", r.input))
	case opCount:
		return testbed.Output(g.Command("submit", g.Bin.Path("wordcount"), "--input", "dataset:words", "--output", r.output))
	case opNaps:
		return nap(ctx, g.plugin, tasks.Naps{Jobs: r.count, Each: r.each})
	case opCreate:
		return nil, g.create(ctx)
	case opDrop:
		return nil, g.drop(ctx)
	case opLoad:
		return load(ctx, g.sales, r.count, r.span)
	case opSize:
		size, err := g.sales.Size(ctx)
		return size.Records, err
	case opScan:
		return g.scan(ctx)
	case opStock:
		return nil, g.stock(ctx, r.count)
	case opQuery, opJoin:
		return g.query(ctx, r.text)
	}
	return makeCalls(r, func(key int) (int64, error) { return g.call(ctx, r, key) })
}

func (g *grid) call(ctx context.Context, r request, key int) (digest int64, err error) {
	switch r.op {
	case opGet:
		sale, err := g.sales.Get(ctx, key)
		return saleDigest(sale), err
	case opPut:
		_, err := g.sales.Put(ctx, key, tasks.NewSale(key))
		return 0, err
	case opNear:
		return client.CallNear(ctx, g.plugin, tasks.Customer, "sales", key, key)
	case opEcho:
		echo, err := client.Call(ctx, g.plugin, tasks.Echo, key)
		return int64(echo), err
	case opByKey:
		return g.lookUp(ctx, r.text, key)
	case opByIndex:
		return g.lookUp(ctx, r.text, newCustomer(key).Name)
	case opInsert:
		c := newCustomer(key)
		return g.client.Caches().Exec(ctx, r.text, c.ID, c.Name, c.Segment)
	case opUpdate:
		return g.client.Caches().Exec(ctx, r.text, key)
	}
	return 0, fmt.Errorf("no op %q", r.op)
}

func (g *grid) createNamespace(ctx context.Context) error {
	return g.client.Caches().CreateNamespace(ctx, cache.Namespace{Name: "default", Memory: g.setup == inMemory})
}

func (g *grid) create(ctx context.Context) (err error) {
	if err := cmp.Or(g.createNamespace(ctx), g.client.Caches().Create(ctx, "sales", cache.Config{})); err != nil {
		return err
	}
	if g.sales, err = client.OpenCache[tasks.Sale](ctx, g.client, "sales"); err == nil {
		_, err = g.sales.Size(ctx) // waits until every partition has its owner
	}
	return err
}

// drop takes the namespace too, so that no later workload runs while records are purged.
func (g *grid) drop(ctx context.Context) error {
	catalog := g.client.Caches()
	all, err := catalog.List(ctx)
	for _, c := range all {
		err = errors.Join(err, catalog.Drop(ctx, c.Name))
	}
	return errors.Join(err, catalog.DropNamespace(ctx, "default"))
}

func (g *grid) scan(ctx context.Context) (rows [][2]int, err error) {
	run, err := client.SubmitRows(ctx, g.plugin, tasks.Quantities, client.From("cache:sales"))
	if err != nil {
		return nil, err
	}
	for row, err := range run.Rows(ctx) {
		if rows = append(rows, [2]int{row.Key, row.Value}); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// nap returns how many jobs ran.
func nap(ctx context.Context, plugin *client.Plugin, naps tasks.Naps) (int, error) {
	run, err := client.Submit(ctx, plugin, tasks.Nap, naps)
	if err != nil {
		return 0, err
	}
	jobs, err := run.Wait(ctx)
	return jobs, expect(jobs, naps.Jobs, err)
}

// load puts the sales from 0 until there are count or the span is over, and returns how many.
func load(ctx context.Context, c *sales, count int, span time.Duration) (n int, err error) {
	began, loader := time.Now(), c.Loader(ctx)
	for n < count && (n%1024 != 0 || time.Since(began) < span) && loader.Put(n, tasks.NewSale(n)) == nil {
		n++
	}
	return n, loader.Close()
}
