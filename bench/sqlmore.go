package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/cache"
)

const (
	shopProducts = 1000

	// freshWrites is how many records change before a query that is timed right after writes.
	freshWrites = 1000
)

var (
	productJoin = report{name: "join with 1,000 rows elsewhere", query: bySegment("products p ON p.name = s.product"),
		answer: totals(func(s *tasks.Sale) int64 { return s.ID % shopProducts % 10 })}

	updateCall = call{op: opUpdate, text: "UPDATE customers SET segment = segment + 1 WHERE id = ?", digest: func(int) int64 { return 1 }}
)

// A shop is Grid's tables on disk, and what their sales should be.
type shop struct {
	*trial
	grid  *grid
	model []tasks.Sale
}

// sqlMore takes the figures of SQL that are not compared.
func sqlMore(ctx context.Context, l *lab) error {
	return l.withGrid(ctx, onDisk, func(t *trial, g *grid) error {
		s := &shop{t, g, newSales(l.scaled(1_000_000))}
		return t.withTables(ctx, len(s.model), func() error {
			err := errors.Join(
				g.exec(ctx, "CREATE TABLE products (id BIGINT PRIMARY KEY, name VARCHAR, segment INTEGER)"),
				g.stockParties(ctx, "product", shopProducts),
				s.report(ctx, reports[0], ", the first query"))
			if err != nil {
				return err
			}
			return errors.Join(
				l.repeat(ctx, func() error { return errors.Join(s.runReports(ctx), s.selectAll(ctx)) }),
				t.measureCalls(ctx, rateRow("SQL select by key", 0), byKeyCall, scattered(shopCustomers)),
				t.measureCalls(ctx, rateRow("SQL select by index", 0), byIndexCall, scattered(shopCustomers)),
				t.measureCalls(ctx, latencyRow("SQL insert with fsync", 0), insertCall, ascending(shopCustomers)),
				t.measureCalls(ctx, latencyRow("SQL update by key with fsync", 0), updateCall, scattered(shopCustomers)),
			)
		})
	})
}

// runReports times each report when its tables are in DuckDB, and again when every partition has changed.
func (s *shop) runReports(ctx context.Context) error {
	for _, r := range append(slices.Clone(reports), productJoin) {
		err := errors.Join(s.grid.exec(ctx, r.query), s.report(ctx, r, ", before writes"), s.change(ctx), s.report(ctx, r, ", right after writes"))
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shop) report(ctx context.Context, r report, when string) error {
	seconds, err := s.ask(ctx, request{op: opQuery, text: r.query}, r.answer(s.model))
	s.record("SQL "+r.name+when, "ms", seconds*1e3)
	return err
}

func (s *shop) change(ctx context.Context) error {
	loader := s.grid.sales.Loader(ctx)
	for range freshWrites {
		sale := &s.model[rand.IntN(len(s.model))]
		sale.Quantity++
		_ = loader.Put([]int64{sale.ID, sale.Customer}, *sale) // Close reports it
	}
	return loader.Close()
}

func (s *shop) selectAll(ctx context.Context) error {
	began, n := time.Now(), 0
	for sale, err := range cache.Query[tasks.Sale](ctx, s.grid.client.Caches(), "FROM sales") {
		if n++; err != nil || sale != s.model[sale.ID] {
			return expect(sale, s.model[sale.ID], err)
		}
	}
	s.record("SQL, all rows to the client", "M rows/s", float64(n)/1e6/time.Since(began).Seconds())
	return expect(n, len(s.model), nil)
}
