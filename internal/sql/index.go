package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/sql/mirror"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

func (s *session) createIndex(ctx context.Context, st *statement.CreateIndex) error {
	t, err := s.table(ctx, st.Table)
	if err != nil {
		return err
	}
	if t.foreign != nil || t.Mapped {
		return fmt.Errorf("%s is a mapping; only a cache has indexes, under its own name", st.Table)
	}
	index, err := indexOf(st, t)
	if err != nil {
		return err
	}
	exists := cacheop.Failf(cacheop.Exists, "index %q exists already", st.Name)
	if _, err = s.indexed(ctx, st.Name); err == nil {
		err = exists
	} else if cacheop.Has(err, cacheop.NotFound) {
		err = s.Router.Catalog.Declare(ctx, t.cache, func(declared cacheop.Table) (cacheop.Table, error) {
			if slices.ContainsFunc(declared.Indexes, named(st.Name)) {
				return declared, exists
			}
			declared.Indexes = append(slices.Clip(declared.Indexes), index)
			return declared, nil
		})
	}
	return unless(st.IfNotExists, cacheop.Exists, err)
}

func indexOf(st *statement.CreateIndex, t *schema) (cacheop.Index, error) {
	index := cacheop.Index{Name: st.Name}
	for i, name := range st.Columns {
		at, ok := t.Find(name)
		switch {
		case !ok:
			return index, fmt.Errorf("table %s has no column %q", t.Cache.Name, name)
		case i == 0 && (!mirror.Indexable(t.Columns[at].Type.Kind) || t.Columns[at].Name == table.Partition):
			return index, fmt.Errorf("column %s %s cannot be indexed", name, t.Columns[at].Type)
		}
		index.Columns = append(index.Columns, t.Columns[at].Name)
	}
	return index, nil
}

func (s *session) dropIndex(ctx context.Context, st *statement.DropIndex) error {
	cache, err := s.indexed(ctx, st.Name)
	if err != nil {
		return unless(st.IfExists, cacheop.NotFound, err)
	}
	return s.Router.Catalog.Declare(ctx, cache, func(declared cacheop.Table) (cacheop.Table, error) {
		declared.Indexes = slices.DeleteFunc(slices.Clone(declared.Indexes), named(st.Name))
		return declared, nil
	})
}

// indexed returns the cache that has an index.
func (s *session) indexed(ctx context.Context, index string) (*catalog.Cache, error) {
	caches, err := s.Router.Store.Caches(ctx)
	if err != nil {
		return nil, err
	}
	for _, info := range caches {
		if slices.ContainsFunc(info.Table.Indexes, named(index)) {
			return s.Router.Catalog.Read(ctx, info.Ref())
		}
	}
	return nil, cacheop.Failf(cacheop.NotFound, "there is no index %q; SHOW INDEXES lists them", index)
}

func named(name string) func(cacheop.Index) bool {
	return func(index cacheop.Index) bool { return strings.EqualFold(index.Name, name) }
}
