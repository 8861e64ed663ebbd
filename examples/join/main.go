// Join gives what each customer has spent, from a CSV file of orders and one of customers, neither of
// which need fit in memory. Orders of an unknown customer are counted, and give no row.
//
//	gridctl submit ./examples/join --left examples/join/orders.csv --right examples/join/customers.csv
package main

import (
	"context"
	"iter"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var Spending = task.Join("spending", cents, task.By(func(c Customer) int { return c.ID }), spent)

var Tasks = task.Set{Spending}

func main() { Tasks.Serve() }

type Order struct {
	Customer int `json:"customer"`
	Cents    int `json:"cents"`
}

type Customer struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}

type Total struct {
	Customer
	Orders int `json:"orders"`
	Cents  int `json:"cents"`
}

func cents(_ context.Context, o Order, emit func(int, int)) error {
	emit(o.Customer, o.Cents)
	return nil
}

func spent(ctx context.Context, _ int, orders iter.Seq[int], customers iter.Seq[Customer], emit func(Total)) error {
	var total Total
	for cents := range orders {
		total.Orders, total.Cents = total.Orders+1, total.Cents+cents
	}
	known := false
	for total.Customer = range customers {
		known = true
		emit(total)
	}
	if !known {
		job.Count(ctx, "orphans", int64(total.Orders))
	}
	return nil
}
