package main

import (
	"bufio"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/testbed"
)

// rate records how many thousand things a second some work does.
func (l *lab) rate(name string, things int, work func() error) error {
	began := time.Now()
	err := work()
	l.record(name, "k/s", float64(things)/1e3/time.Since(began).Seconds())
	return err
}

// elapsed records how long some work takes.
func (l *lab) elapsed(name string, work func() error) error {
	began := time.Now()
	err := work()
	l.record(name, "ms", time.Since(began).Seconds()*1e3)
	return err
}

// interfaces does the same work from a client, inside a job and on the command line.
func interfaces(ctx context.Context, l *lab) error {
	n := l.scaled(200_000)
	file, err := l.sample("sales", n, salesCSV)
	if err != nil {
		return err
	}
	uses := []tasks.Use{{Way: "load", N: n}, {Way: "scan", N: n}, {Way: "select", N: n}, {Way: "batch get", N: n}, {Way: "get", N: n / 100}, {Way: "put", N: n / 500}}
	return l.withSales(ctx, func(g *grid, _ *sales) error {
		return l.repeat(ctx, func() (err error) {
			for _, u := range uses {
				err = errors.Join(err, l.rate(u.Way+", client", u.N, func() error {
					sum, err := tasks.UseSales(ctx, g.client.Caches(), u)
					return expect(sum, u.N*(u.N-1)/2, err)
				}), l.rate(u.Way+", in a job", u.N, func() error {
					sum, err := client.Call(ctx, g.plugin, tasks.Inside, u)
					return expect(sum, u.N*(u.N-1)/2, err)
				}))
			}
			return errors.Join(err, l.commands(g, file.path, n), l.largeResults(ctx, g))
		})
	})
}

func salesCSV(_ *rand.Rand, size int, input, _ *bufio.Writer) {
	put(input, "id,customer,region,product,quantity,price\n")
	for id := range size {
		s := tasks.NewSale(id)
		put(input, "%d,%d,%d,%s,%d,%.2f\n", s.ID, s.Customer, s.Region, s.Product, s.Quantity, s.Price)
	}
}

func (l *lab) commands(g *grid, file string, n int) error {
	lines := func(name string, records, want int, args ...string) error {
		return l.rate(name+", command line", records, func() error {
			out, err := testbed.Output(g.Command(args...))
			return expect(strings.Count(out, "\n"), want, err)
		})
	}
	return errors.Join(
		lines("load", n, 1, "cache", "load", "sales", file, "--input-format", "csv", "--key", "id"),
		lines("scan", n, n, "cache", "scan", "sales", "--format", "jsonl"),
		lines("select", n, n+1, "sql", "FROM sales", "--format", "csv"),
		l.elapsed("get, command line", func() error {
			out, err := testbed.Output(g.Command("cache", "get", "sales", "7"))
			return expect(strings.Contains(out, `"product-7"`), true, err)
		}),
	)
}

// largeResults fetches 10 MB as one string, and as 130,000 structs.
func (l *lab) largeResults(ctx context.Context, g *grid) error {
	const bytes, structs = 10_000_000, 130_000
	return errors.Join(
		l.elapsed("10 MB of text from a call", func() error {
			text, err := client.Call(ctx, g.plugin, tasks.Text, bytes)
			return expect(len(text), bytes, err)
		}),
		l.elapsed("10 MB of structs from a call", func() error {
			sales, err := client.Call(ctx, g.plugin, tasks.Sales, structs)
			return expect(len(sales), structs, err)
		}),
		l.elapsed("10 MB of structs from a run", func() error {
			run, err := client.Submit(ctx, g.plugin, tasks.Sales, structs)
			if err != nil {
				return err
			}
			sales, err := run.Wait(ctx)
			return expect(len(sales), structs, err)
		}),
	)
}
