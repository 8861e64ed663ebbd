package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/sql/write"
)

// recentShape is for how long inferred columns may serve a lookup by key, if its records fit them.
const recentShape = time.Second

// A schema is a table's columns, with where its partitions are.
type schema struct {
	*table.Schema
	cache       *catalog.Cache
	foreign     *object.Mapping // in place of a cache
	shape       *table.Shape    // if they are inferred
	fingerprint string
}

func newSchema(cache *catalog.Cache, shape *table.Shape) *schema {
	columns := table.New(cache.Info, shape)
	return &schema{Schema: columns, cache: cache, shape: shape, fingerprint: columns.Fingerprint()}
}

func mappedSchema(m *object.Mapping, cache *catalog.Cache) (*schema, error) {
	columns, err := table.Mapped(cache.Info, m.Columns)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", m.Name, err)
	}
	columns.Name = m.Name
	return &schema{Schema: columns, cache: cache, fingerprint: columns.Fingerprint()}, nil
}

// foreignSchema needs no fingerprint, since a plan is for one version of the catalog.
func foreignSchema(m *object.Mapping) *schema {
	return &schema{Schema: table.Foreign(m.Name, object.Columns(m.Columns)), foreign: m}
}

// with returns the schema that also fits some records which are yet to be written.
func (t *schema) with(records []cacheop.State) *schema {
	if !t.Inferred() || len(records) == 0 {
		return t
	}
	shape := &table.Shape{}
	shape.Merge(t.shape)
	for i := range records {
		shape.Add(t.cache.Info, &records[i])
	}
	return newSchema(t.cache, shape)
}

// find returns the cache with a name, or else the only one whose name differs in case.
func (s *Service) find(ctx context.Context, name statement.Name) (*catalog.Cache, error) {
	short, _, err := cacheop.ParseName(name.String())
	if err != nil {
		return nil, err
	}
	cache, err := s.Router.Catalog.Current(ctx, cacheop.Ref{Name: short})
	if !cacheop.Has(err, cacheop.NoCache) {
		return cache, err
	}
	all, err := s.Router.Store.Caches(ctx)
	all = slices.DeleteFunc(all, func(info cacheop.Info) bool {
		return !strings.EqualFold(info.Name, short) && !strings.EqualFold(cacheop.DefaultNamespace+"."+info.Name, short)
	})
	switch {
	case err != nil:
		return nil, err
	case len(all) > 1:
		return nil, fmt.Errorf("table %q could be %q or %q", short, all[0].Name, all[1].Name)
	case len(all) == 0:
		return nil, cacheop.Failf(cacheop.NoCache, "there is no table %q; SHOW TABLES lists them", short)
	}
	return s.Router.Catalog.Current(ctx, cacheop.Ref{Name: all[0].Name})
}

// resolve returns the schemas of tables. Those that are inferred take in every write that has been
// acknowledged, unless recent ones will do.
func (s *session) resolve(ctx context.Context, names []statement.Name, recent bool) ([]*schema, error) {
	schemas := make([]*schema, len(names))
	for i, name := range names {
		if name == (statement.Name{Table: write.Given}) && s.target != nil {
			schemas[i] = s.target
			continue
		}
		t, err := s.resolveOne(ctx, name, schemas[:i], recent)
		if err != nil {
			return nil, err
		}
		schemas[i] = t
		s.resolved[name] = schemas[i]
	}
	return schemas, nil
}

// resolveOne gives a cache that is named twice one schema.
func (s *session) resolveOne(ctx context.Context, name statement.Name, earlier []*schema, recent bool) (*schema, error) {
	mapping, mapped := s.mapping(name)
	if mapped && mapping.Type != object.Cache {
		return foreignSchema(mapping), nil
	}
	over := name
	if mapped {
		over = externalName(mapping)
	}
	cache, err := s.find(ctx, over)
	switch {
	case err != nil && mapped:
		return nil, fmt.Errorf("mapping %s: %w", mapping.Name, err)
	case err != nil:
		return nil, &missingTable{name, err}
	case mapped && mapping.Columns != nil:
		return mappedSchema(mapping, cache)
	}
	if at := slices.IndexFunc(earlier, func(other *schema) bool { return other.is(cache) }); at >= 0 {
		return earlier[at], nil
	}
	return s.schemaOf(ctx, cache, recent)
}

// is reports whether the schema has a cache's own columns.
func (t *schema) is(cache *catalog.Cache) bool {
	return t != nil && t.cache != nil && !t.Mapped && t.cache.Content == cache.Content
}

type missingTable struct {
	name statement.Name
	error
}

func (m *missingTable) Unwrap() error { return m.error }

func (s *session) schemaOf(ctx context.Context, cache *catalog.Cache, recent bool) (_ *schema, err error) {
	if s.target.is(cache) {
		return s.target, nil
	}
	declared := cache.Table.Columns != nil
	if known, ok := s.schemas.Get(cache.Name); ok && known.value.cache == cache && (declared || (recent && time.Since(known.made) < recentShape)) {
		return known.value, nil
	}
	began := time.Now()
	var shape *table.Shape
	if !declared {
		if shape, err = s.survey(ctx, cache); err != nil {
			return nil, err
		}
	}
	made := newSchema(cache, shape)
	s.schemas.Add(cache.Name, dated[*schema]{made, began})
	return made, nil
}

// survey returns the shape of all of a cache's records.
func (s *session) survey(ctx context.Context, cache *catalog.Cache) (*table.Shape, error) {
	if s.Self.Lone || cache.Replicated {
		return s.shapes.Of(ctx, cache.Info, upTo(cache.Partitions()))
	}
	jobs := &fragments{}
	if err := jobs.share(s.Router, cache, upTo(cache.Partitions()), "", func(f *fragment, partitions []int) {
		f.Survey = &survey{*cache.Info, partitions}
	}); err != nil {
		return nil, err
	}
	total := &table.Shape{}
	return total, s.dispatch(ctx, jobs, false, func(o *outcome) error {
		total.Merge(o.Shape)
		return nil
	})
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// table returns the present schema of one table.
func (s *session) table(ctx context.Context, name statement.Name) (t *schema, err error) {
	err = s.persist(ctx, func() error {
		schemas, err := s.resolve(ctx, []statement.Name{name}, false)
		if err == nil {
			t = schemas[0]
		}
		return err
	})
	return t, err
}
