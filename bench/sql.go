package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/bench/results"
	"github.com/grid/grid/bench/tasks"
)

const shopCustomers = 100_000

// A party is a customer or a product.
type party struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Segment int    `json:"segment"`
}

func newParty(kind string, id int) party {
	return party{int64(id), kind + "-" + strconv.Itoa(id), id % 10}
}

func newCustomer(id int) party { return newParty("customer", id) }

func (p party) digest() int64 { return p.ID + hashText(p.Name) + int64(p.Segment) }

func newSales(n int) []tasks.Sale {
	all := make([]tasks.Sale, n)
	for id := range all {
		all[id] = tasks.NewSale(id)
	}
	return all
}

// A report is a query whose rows are pairs of integers, and a program that gives the same.
type report struct {
	name, query string
	answer      func([]tasks.Sale) [][2]int64
	distributed bool
}

var (
	byRegion = totals(func(s *tasks.Sale) int64 { return int64(s.Region) })

	reports = []report{
		{name: "group-by", query: `SELECT region, sum(quantity) FROM sales GROUP BY region ORDER BY region`, answer: byRegion},
		{name: "collocated join", query: bySegment("customers p ON p.id = s.customer"),
			answer: totals(func(s *tasks.Sale) int64 { return s.Customer % 10 })},
		{name: "non-collocated join", query: bySegment("customers p ON p.id = mod(s.id, 100000)"), distributed: true,
			answer: totals(func(s *tasks.Sale) int64 { return s.ID % shopCustomers % 10 })},
		{name: "top ten", query: `SELECT id, quantity FROM sales ORDER BY price * quantity DESC, id LIMIT 10`, answer: topTen},
	}
)

func bySegment(join string) string {
	return "SELECT p.segment, sum(s.quantity) FROM sales s JOIN " + join + " GROUP BY p.segment ORDER BY p.segment"
}

func (r report) row() results.Row {
	return results.Row{Name: "SQL " + r.name, Unit: "ms", Lower: true, Target: 5}
}

func reportRows() (rows []results.Row) {
	for _, r := range reports {
		rows = append(rows, r.row())
	}
	return rows
}

func totals(group func(*tasks.Sale) int64) func([]tasks.Sale) [][2]int64 {
	return func(all []tasks.Sale) (rows [][2]int64) {
		for i := range all {
			for g := group(&all[i]); int64(len(rows)) <= g; {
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
	for _, s := range sorted[:min(10, len(sorted))] {
		rows = append(rows, [2]int64{s.ID, int64(s.Quantity)})
	}
	return rows
}

// withTables has tables with n sales and all customers for the duration of use.
func (t *trial) withTables(ctx context.Context, n int, use func() error) error {
	return t.between(ctx, use, request{op: opStock, count: n, span: forever})
}

func sqlReports(ctx context.Context, t *trial) error {
	model := newSales(t.scaled(1_000_000))
	return t.withTables(ctx, len(model), func() (err error) {
		for _, r := range reports {
			o, want := opQuery, r.answer(model)
			if strings.Contains(r.query, " JOIN ") {
				o = opJoin
			}
			err = errors.Join(err, t.measure(ctx, r.row(), o, func(way string) (float64, error) {
				seconds, err := t.ask(ctx, request{op: o, way: way, text: r.query, distributed: r.distributed}, want)
				return seconds * 1e3, err
			}))
		}
		return err
	})
}

var (
	byKeyCall   = call{op: opByKey, text: "SELECT id, name, segment FROM customers WHERE id = ?", digest: customerDigest}
	byIndexCall = call{op: opByIndex, text: "SELECT id, name, segment FROM customers WHERE name = ?", digest: customerDigest}
	insertCall  = call{op: opInsert, text: "INSERT INTO customers (id, name, segment) VALUES (?, ?, ?)", proof: &byKeyCall}

	statementRows = []results.Row{latencyRow("SQL select by key", 1), latencyRow("SQL select by index", 1), latencyRow("SQL insert of a row", 1)}
)

func customerDigest(id int) int64 { return newCustomer(id).digest() }

func sqlStatements(ctx context.Context, t *trial) error {
	return t.withTables(ctx, 0, func() error {
		return errors.Join(
			t.measureCalls(ctx, statementRows[0], byKeyCall, scattered(shopCustomers)),
			t.measureCalls(ctx, statementRows[1], byIndexCall, scattered(shopCustomers)),
			t.measureCalls(ctx, statementRows[2], insertCall, ascending(shopCustomers)),
		)
	})
}
