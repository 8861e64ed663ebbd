package main

import (
	"context"
	"errors"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/codec"
)

func (g *grid) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := g.client.Caches().Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) stock(ctx context.Context, count int) (err error) {
	if err = g.createNamespace(ctx); err == nil {
		err = g.exec(ctx,
			`CREATE TABLE sales (`+saleColumns+`, PRIMARY KEY (id, customer)) WITH (affinity_key = 'customer')`,
			`CREATE TABLE customers (id BIGINT PRIMARY KEY, name VARCHAR, segment INTEGER)`,
			`CREATE INDEX by_name ON customers (name)`)
	}
	if err == nil {
		g.sales, err = client.OpenCache[tasks.Sale](ctx, g.client, "sales")
	}
	if err != nil {
		return err
	}
	loader := g.sales.Loader(ctx)
	for id := range count {
		sale := tasks.NewSale(id)
		_ = loader.Put([]int64{sale.ID, sale.Customer}, sale) // Close reports it
	}
	return errors.Join(loader.Close(), g.stockParties(ctx, "customer", shopCustomers))
}

func (g *grid) stockParties(ctx context.Context, kind string, n int) error {
	parties, err := client.OpenCache[party](ctx, g.client, kind+"s")
	if err != nil {
		return err
	}
	loader := parties.Loader(ctx)
	for id := range n {
		_ = loader.Put(id, newParty(kind, id)) // Close reports it
	}
	return loader.Close()
}

func (g *grid) query(ctx context.Context, text string) ([][]any, error) {
	return codec.Collect(cache.Query[[]any](ctx, g.client.Caches(), text))
}

func (g *grid) lookUp(ctx context.Context, text string, arg any) (digest int64, err error) {
	for customer, err := range cache.Query[party](ctx, g.client.Caches(), text, arg) {
		if digest += customer.digest(); err != nil {
			return 0, err
		}
	}
	return digest, nil
}
