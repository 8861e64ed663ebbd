package catalog

import (
	"context"
	"reflect"

	"github.com/grid/grid/internal/cacheop"
)

// CreateTable makes a cache with declared columns. If there is one of that name, the code is [cacheop.Exists].
func (c *Catalog) CreateTable(ctx context.Context, name string, config cacheop.Config, columns []cacheop.Column) error {
	name, namespace, err := cacheop.ParseName(name)
	if err == nil {
		_, err = c.create(ctx, name, namespace, config, cacheop.Table{Columns: columns})
	}
	return err
}

// Declare changes what SQL knows about a cache. change may be called again, and must not alter its argument.
func (c *Catalog) Declare(ctx context.Context, cache *Cache, change func(cacheop.Table) (cacheop.Table, error)) error {
	before, after, err := c.store.ChangeCache(ctx, cache.Name, func(old *cacheop.Info) (_ *cacheop.Info, err error) {
		if old == nil || old.ID != cache.ID {
			return nil, cacheop.Missing(cache.Name)
		}
		changed := *old
		if changed.Table, err = change(old.Table); err != nil || reflect.DeepEqual(changed.Table, old.Table) {
			return old, err
		}
		return &changed, nil
	})
	if err == nil && before != after {
		c.outdate(ctx, cache, "")
	}
	return err
}
