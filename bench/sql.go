package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/codec"
)

const (
	shopCustomers = 100_000
	shopProducts  = 1000

	// freshWrites is how many records change before a query that is timed right after writes.
	freshWrites = 1000
)

var shopSchema = []string{
	`CREATE TABLE sales (id BIGINT, customer BIGINT, region INTEGER, product VARCHAR, quantity INTEGER, price DOUBLE,
		PRIMARY KEY (id, customer)) WITH (affinity_key = 'customer')`,
	`CREATE TABLE customers (id BIGINT PRIMARY KEY, name VARCHAR, segment INTEGER)`,
	`CREATE TABLE products (id BIGINT PRIMARY KEY, name VARCHAR, segment INTEGER)`,
	`CREATE INDEX by_name ON customers (name)`,
}

// A party is a customer or a product.
type party struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Segment int    `json:"segment"`
}

func newParty(kind string, id int) party {
	return party{int64(id), kind + "-" + strconv.Itoa(id), id % 10}
}

// A shop is tables on three nodes, and what its sales should be.
type shop struct {
	*lab
	catalog cache.Catalog
	sales   *sales
	model   []tasks.Sale
}

// A report is a query whose rows are pairs of integers, and a program that gives the same.
type report struct {
	name, query string
	answer      func([]tasks.Sale) [][2]int64
}

var reports = []report{
	{"group-by", `SELECT region, sum(quantity) FROM sales GROUP BY 1 ORDER BY 1`,
		totals(func(s *tasks.Sale) int { return s.Region })},
	{"collocated join", `SELECT segment, sum(quantity) FROM sales s JOIN customers c ON c.id = s.customer GROUP BY 1 ORDER BY 1`,
		totals(func(s *tasks.Sale) int { return int(s.Customer % 10) })},
	{"join with 1,000 rows elsewhere", `SELECT segment, sum(quantity) FROM sales s JOIN products p ON p.name = s.product GROUP BY 1 ORDER BY 1`,
		totals(func(s *tasks.Sale) int { return int(s.ID % shopProducts % 10) })},
	{"join with 100,000 rows elsewhere", `SELECT segment, sum(quantity) FROM sales s JOIN customers c ON c.id = s.id % 100000 GROUP BY 1 ORDER BY 1`,
		totals(func(s *tasks.Sale) int { return int(s.ID % shopCustomers % 10) })},
	{"top ten", `SELECT id, quantity FROM sales ORDER BY price * quantity DESC, id LIMIT 10`, topTen},
}

func totals(group func(*tasks.Sale) int) func([]tasks.Sale) [][2]int64 {
	return func(all []tasks.Sale) (rows [][2]int64) {
		for i := range all {
			for g := group(&all[i]); len(rows) <= g; {
				rows = append(rows, [2]int64{int64(len(rows)), 0})
			}
			rows[group(&all[i])][1] += int64(all[i].Quantity)
		}
		return rows
	}
}

func topTen(all []tasks.Sale) (rows [][2]int64) {
	worth := func(s tasks.Sale) float64 { return s.Price * float64(s.Quantity) }
	sorted := slices.SortedFunc(slices.Values(all), func(a, b tasks.Sale) int { return cmp.Or(cmp.Compare(worth(b), worth(a)), cmp.Compare(a.ID, b.ID)) })
	for _, s := range sorted[:10] {
		rows = append(rows, [2]int64{s.ID, int64(s.Quantity)})
	}
	return rows
}

func sqlQueries(ctx context.Context, l *lab) error {
	return l.withPlugin(ctx, func(g *grid) error {
		s := &shop{lab: l, catalog: g.client.Caches()}
		if err := s.stock(ctx, g.client); err != nil {
			return err
		}
		if err := s.report(ctx, reports[0], ", the first query"); err != nil {
			return err
		}
		inserted := 0
		return l.repeat(ctx, func() error {
			return errors.Join(s.runReports(ctx), s.selectAll(ctx), s.lookUps(ctx), s.writes(ctx, &inserted))
		})
	})
}

func (s *shop) stock(ctx context.Context, c *client.Client) (err error) {
	for _, statement := range shopSchema {
		if _, err := s.catalog.Exec(ctx, statement); err != nil {
			return err
		}
	}
	if s.sales, err = client.OpenCache[tasks.Sale](ctx, c, "sales"); err != nil {
		return err
	}
	loader := s.sales.Loader(ctx)
	for id := range s.scaled(1_000_000) {
		s.model = append(s.model, tasks.NewSale(id))
		_ = loader.Put([]int64{s.model[id].ID, s.model[id].Customer}, s.model[id]) // Close reports it
	}
	return errors.Join(loader.Close(), stockParties(ctx, c, "customer", shopCustomers), stockParties(ctx, c, "product", shopProducts))
}

func stockParties(ctx context.Context, c *client.Client, kind string, n int) error {
	parties, err := client.OpenCache[party](ctx, c, kind+"s")
	if err != nil {
		return err
	}
	loader := parties.Loader(ctx)
	for id := range n {
		_ = loader.Put(id, newParty(kind, id)) // Close reports it
	}
	return loader.Close()
}

// runReports times each report when its tables are in DuckDB, and again when every partition has changed.
func (s *shop) runReports(ctx context.Context) error {
	for _, r := range reports {
		if err := errors.Join(s.report(ctx, r, ""), s.change(ctx), s.report(ctx, r, ", right after writes")); err != nil {
			return err
		}
	}
	return nil
}

func (s *shop) report(ctx context.Context, r report, when string) error {
	want := r.answer(s.model)
	if when == "" { // warm
		if _, err := s.catalog.Exec(ctx, r.query); err != nil {
			return err
		}
	}
	began := time.Now()
	got, err := codec.Collect(cache.Query[[]any](ctx, s.catalog, r.query))
	s.record("sql: "+r.name+when, "ms", time.Since(began).Seconds()*1e3)
	return expect(fmt.Sprint(got), fmt.Sprint(want), err)
}

func (s *shop) change(ctx context.Context) error {
	loader := s.sales.Loader(ctx)
	for range freshWrites {
		sale := &s.model[rand.IntN(len(s.model))]
		sale.Quantity++
		_ = loader.Put([]int64{sale.ID, sale.Customer}, *sale) // Close reports it
	}
	return loader.Close()
}

func (s *shop) selectAll(ctx context.Context) error {
	began, n := time.Now(), 0
	for sale, err := range cache.Query[tasks.Sale](ctx, s.catalog, "FROM sales") {
		if n++; err != nil || sale != s.model[sale.ID] {
			return expect(sale, s.model[sale.ID], err)
		}
	}
	s.record("sql: all rows to the client", "M rows/s", float64(n)/1e6/time.Since(began).Seconds())
	return expect(n, len(s.model), nil)
}

func (s *shop) lookUps(ctx context.Context) error {
	by := func(column string, arg func(party) any) func(int) error {
		return func(int) error {
			want := newParty("customer", rand.IntN(shopCustomers))
			got, err := codec.Collect(cache.Query[party](ctx, s.catalog, "SELECT * FROM customers WHERE "+column+" = ?", arg(want)))
			if err != nil || len(got) != 1 {
				return expect(len(got), 1, err)
			}
			return expect(got[0], want, nil)
		}
	}
	byKey, byIndex := by("id", func(p party) any { return p.ID }), by("name", func(p party) any { return p.Name })
	return errors.Join(
		s.alone("sql: select by key, median of one caller", 2000, byKey), s.together("sql: select by key, 64 callers", 200, byKey),
		s.alone("sql: select by index, median of one caller", 2000, byIndex), s.together("sql: select by index, 64 callers", 100, byIndex),
	)
}

// writes adds customers that no sale has, and changes them.
func (s *shop) writes(ctx context.Context, inserted *int) error {
	const n = 300
	first := shopCustomers + *inserted
	*inserted += n
	one := func(statement string, args ...any) error {
		changed, err := s.catalog.Exec(ctx, statement, args...)
		return expect(changed, 1, err)
	}
	return errors.Join(
		s.alone("sql: insert of one row, median of one caller", n, func(i int) error {
			p := newParty("customer", first+i)
			return one("INSERT INTO customers VALUES (?, ?, ?)", p.ID, p.Name, p.Segment)
		}),
		s.alone("sql: update by key, median of one caller", n, func(i int) error {
			return one("UPDATE customers SET segment = segment + 1 WHERE id = ?", first+i)
		}),
	)
}
