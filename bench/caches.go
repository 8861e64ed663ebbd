package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
)

type sales = cache.Cache[tasks.Sale]

// withSales runs three nodes with an empty cache "sales", of which each holds a copy.
func (l *lab) withSales(ctx context.Context, memory bool, use func(*grid, *sales) error) error {
	return l.withPlugin(ctx, func(g *grid) error {
		if err := g.client.Caches().CreateNamespace(ctx, cache.Namespace{Name: "default", Memory: memory}); err != nil {
			return err
		}
		if err := g.client.Caches().Create(ctx, "sales", cache.Config{}); err != nil {
			return err
		}
		c, err := client.OpenCache[tasks.Sale](ctx, g.client, "sales")
		if err == nil {
			_, err = c.Size(ctx) // waits until every partition has its owner
		}
		if err != nil {
			return err
		}
		return use(g, c)
	})
}

// load puts the sales 0 to n-1, and returns how long that took.
func load(ctx context.Context, c *sales, n int) (time.Duration, error) {
	began, loader := time.Now(), c.Loader(ctx)
	for id := range n {
		if loader.Put(id, tasks.NewSale(id)) != nil {
			break
		}
	}
	if err := loader.Close(); err != nil {
		return 0, err
	}
	took := time.Since(began)
	size, err := c.Size(ctx)
	if err == nil && size.Records != int64(n) {
		err = fmt.Errorf("%d records after loading %d", size.Records, n)
	}
	return took, err
}

func storage(memory bool) string {
	if memory {
		return "memory"
	}
	return "fsync"
}

func puts(ctx context.Context, l *lab) error {
	for _, memory := range []bool{false, true} {
		err := l.withSales(ctx, memory, func(_ *grid, c *sales) error {
			return l.repeat(ctx, func() error {
				return l.together("put, 64 callers, "+storage(memory), l.scaled(500), func(id int) error {
					_, err := c.Put(ctx, id, tasks.NewSale(id))
					return err
				})
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func bulkLoad(ctx context.Context, l *lab) error {
	for _, memory := range []bool{false, true} {
		err := l.withSales(ctx, memory, func(g *grid, c *sales) error {
			return l.repeat(ctx, func() error {
				n := l.scaled(300_000)
				took, err := load(ctx, c, n)
				if err != nil {
					return err
				}
				l.record("bulk load, "+storage(memory), "k records/s", float64(n)/1e3/took.Seconds())
				return g.client.Caches().Clear(ctx, "sales")
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func reads(ctx context.Context, l *lab) error {
	return l.withSales(ctx, false, func(g *grid, c *sales) error {
		n := l.scaled(100_000)
		if _, err := load(ctx, c, n); err != nil {
			return err
		}
		get := func(int) error {
			id := rand.IntN(n)
			got, err := c.Get(ctx, id)
			return expect(got, tasks.NewSale(id), err)
		}
		call := func(int) error {
			id := rand.IntN(n)
			got, err := client.CallNear(ctx, g.plugin, tasks.Customer, "sales", id, id)
			return expect(got, tasks.NewSale(id).Customer, err)
		}
		return l.repeat(ctx, func() error {
			return errors.Join(
				l.alone("get, median of one caller", l.scaled(3000), get),
				l.together("get, 64 callers", l.scaled(2000), get),
				l.alone("call next to a record, median of one caller", l.scaled(3000), call),
				l.together("call next to a record, 64 callers", l.scaled(500), call),
			)
		})
	})
}

func scan(ctx context.Context, l *lab) error {
	return l.withSales(ctx, false, func(g *grid, c *sales) error {
		n := l.scaled(1_000_000)
		took, err := load(ctx, c, n)
		if err != nil {
			return err
		}
		l.record("bulk load of the records to scan", "k records/s", float64(n)/1e3/took.Seconds())
		want := map[int]int{}
		for id := range n {
			sale := tasks.NewSale(id)
			want[sale.Region] += sale.Quantity
		}
		return l.repeat(ctx, func() error {
			began, got := time.Now(), map[int]int{}
			run, err := client.SubmitRows(ctx, g.plugin, tasks.Quantities, client.From("cache:sales"))
			if err != nil {
				return err
			}
			for row, err := range run.Rows(ctx) {
				if got[row.Key] = row.Value; err != nil {
					return err
				}
			}
			l.record("collocated scan and group-by", "M records/s", float64(n)/1e6/time.Since(began).Seconds())
			mib, err := resident(g.Nodes[0].Home)
			l.record("memory of a node with those records", "bytes a record", mib*(1<<20)/float64(n))
			return expect(fmt.Sprint(got), fmt.Sprint(want), err)
		})
	})
}
