package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/mirror"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

func (s *session) createTable(ctx context.Context, st *statement.CreateTable) error {
	e, err := s.engines.get()
	if err != nil {
		return err
	}
	declared, err := e.Declare(ctx, st.Body)
	if refusal, ok := errors.AsType[*duck.Error](err); ok && refusal.Position >= 0 {
		return &statement.Error{Message: refusal.Message, Position: strings.Index(s.query.Text, st.Body) + refusal.Position}
	} else if err != nil {
		return err
	}
	config, err := configOf(st, declared)
	if err != nil {
		return err
	}
	_, isView := s.view(st.Table)
	_, isMapping := s.mapping(st.Table)
	switch existing, findErr := s.find(ctx, st.Table); {
	case isView || isMapping:
		err = cacheop.Failf(cacheop.Exists, "a view or mapping is named %q already", st.Table.Table)
	case findErr == nil:
		err = cacheop.Failf(cacheop.Exists, "table %q exists already", existing.Name)
	case !cacheop.Has(findErr, cacheop.NoCache):
		return findErr
	default:
		err = s.Router.Catalog.CreateTable(ctx, st.Table.String(), config, declared.Columns)
	}
	return unless(st.IfNotExists, cacheop.Exists, err)
}

// unless drops an error that IF EXISTS or IF NOT EXISTS allows.
func unless(allowed bool, code cacheop.Code, err error) error {
	if allowed && cacheop.Has(err, code) {
		return nil
	}
	return err
}

func configOf(st *statement.CreateTable, declared duck.Declaration) (cacheop.Config, error) {
	config := cacheop.Config{Key: declared.Key, Replicated: st.Replicated}
	if len(declared.Key) == 0 {
		return config, errors.New("a table needs a PRIMARY KEY, which is the key of its records")
	}
	for _, c := range declared.Columns {
		switch err := table.CheckKey(c.Column); {
		case !table.Nameable(c.Name):
			return config, fmt.Errorf("every table has a hidden column %s; choose another name", c.Name)
		case slices.Contains(declared.Key, c.Name) && err != nil:
			return config, err
		}
	}
	if st.AffinityKey == "" {
		return config, nil
	}
	at := slices.IndexFunc(declared.Key, func(name string) bool { return strings.EqualFold(name, st.AffinityKey) })
	if at < 0 {
		return config, fmt.Errorf("the affinity key %s must be in the PRIMARY KEY (%s)", st.AffinityKey, strings.Join(declared.Key, ", "))
	}
	config.Affinity = declared.Key[at]
	return config, nil
}

func (s *session) dropTable(ctx context.Context, st *statement.DropTable) error {
	return unless(st.IfExists, cacheop.NoCache, s.administer(ctx, st.Table, cacheop.DropCache))
}

func (s *session) administer(ctx context.Context, name statement.Name, verb cacheop.Verb) error {
	cache, err := s.find(ctx, name)
	if _, isMapping := s.mapping(name); err != nil {
		if _, isView := s.view(name); isView || isMapping {
			return fmt.Errorf("%s is a view or a mapping, and no table", name)
		}
	} else if verb == cacheop.DropCache {
		err = s.unused(ctx, cache.Name)
		if user, used := s.objects.UserOf(cache.Name); used {
			err = fmt.Errorf("table %s is used by %s", cache.Name, user)
		}
	}
	if err == nil {
		_, err = s.Router.Catalog.Obey(ctx, &cacheop.Admin{Verb: verb, Name: cache.Name})
	}
	return err
}

func (s *session) createIndex(ctx context.Context, st *statement.CreateIndex) error {
	t, err := s.table(ctx, st.Table)
	if err != nil {
		return err
	}
	if t.foreign != nil || t.mapped {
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
