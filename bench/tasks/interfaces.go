package tasks

import (
	"context"
	"strings"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/task"
)

// Text returns so many bytes.
var Text = task.Func("text", func(_ context.Context, n int) (string, error) { return strings.Repeat("x", n), nil })

// Sales returns so many sales.
var Sales = task.Func("sales", func(_ context.Context, n int) ([]Sale, error) {
	sales := make([]Sale, n)
	for id := range sales {
		sales[id] = NewSale(id)
	}
	return sales, nil
})

// A Use is a way to use the sales 0 to N-1 of a cache.
type Use struct {
	Way string
	N   int
}

// Inside is [UseSales] in a job.
var Inside = task.Func("inside", func(ctx context.Context, u Use) (int, error) { return UseSales(ctx, cache.CatalogOf(ctx), u) })

// UseSales returns the sum of the ids that it has read or written.
func UseSales(ctx context.Context, catalog cache.Catalog, u Use) (sum int, err error) {
	sales, err := cache.OpenIn[Sale](ctx, catalog, "sales")
	if err != nil {
		return 0, err
	}
	switch u.Way {
	case "get":
		for id := range u.N {
			sale, err := sales.Get(ctx, id)
			if sum += int(sale.ID); err != nil {
				return 0, err
			}
		}
	case "put":
		for id := range u.N {
			if _, err := sales.Put(ctx, id, NewSale(id)); err != nil {
				return 0, err
			}
			sum += id
		}
	case "batch get":
		b := sales.Batch()
		for id := range u.N {
			b.Get(id)
		}
		outcomes, err := b.Run(ctx)
		for _, o := range outcomes {
			sum += int(o.Value.ID)
		}
		return sum, err
	case "load":
		loader := sales.Loader(ctx)
		for id := range u.N {
			_ = loader.Put(id, NewSale(id)) // Close reports it
			sum += id
		}
		return sum, loader.Close()
	case "scan":
		for r, err := range sales.Scan(ctx) {
			if sum += int(r.Value.ID); err != nil {
				return 0, err
			}
		}
	case "select":
		for sale, err := range cache.Query[Sale](ctx, catalog, "FROM sales") {
			if sum += int(sale.ID); err != nil {
				return 0, err
			}
		}
	}
	return sum, nil
}
