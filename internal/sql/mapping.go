package sql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// Hazelcast needs these to be told how records are stored. Grid has one way.
var formatOptions = []string{"keyformat", "valueformat"}

func (s *session) createMapping(ctx context.Context, st *statement.CreateMapping) (err error) {
	if _, exists := s.objects.Mapping(st.Name); exists && !st.Replace {
		return cacheop.Failf(cacheop.Exists, "mapping %q exists already", st.Name)
	}
	m := object.Mapping{Name: st.Name, External: st.External, Type: st.Type, Connection: st.Connection, Options: st.Options}
	if len(m.External) == 0 {
		m.External = []string{m.Name}
	}
	if m.Columns, err = s.fields(ctx, st.Columns); err != nil {
		return err
	}
	if m.Connection != "" {
		c, ok := s.objects.Connection(m.Connection)
		if !ok {
			return object.Missing(object.KindConnection, m.Connection)
		}
		m.Connection, m.Type = c.Name, c.MappingType()
	}
	if m.Type == object.Cache {
		err = s.mapCache(ctx, &m)
	} else {
		err = s.mapForeign(ctx, &m)
	}
	if err != nil {
		return err
	}
	return s.Router.Catalog.ChangeObjects(ctx, func(old *object.Catalog) (*object.Catalog, error) { return old.WithMapping(m, st.Replace) })
}

// mapCache makes the cache if it is missing and the columns say what its key is.
func (s *session) mapCache(ctx context.Context, m *object.Mapping) error {
	for _, name := range slices.Sorted(maps.Keys(m.Options)) {
		if !slices.Contains(formatOptions, name) {
			return fmt.Errorf("a mapping over a cache has no option '%s'", name)
		}
	}
	if len(m.External) > 2 {
		return errors.New("a cache is named CACHE or NAMESPACE.CACHE")
	}
	over := externalName(m)
	if !standsIn(m) {
		if err := s.noCacheNamed(ctx, m.Name); err != nil {
			return err
		}
	}
	cache, err := s.find(ctx, over)
	keyed := slices.ContainsFunc(m.Columns, func(f object.Field) bool { return f.External == table.Key || f.External == "_"+table.Key })
	if keyed && cacheop.Has(err, cacheop.NoCache) {
		if _, err = table.Mapped(&cacheop.Info{Name: over.String()}, m.Columns); err != nil { // a refusal must leave no cache
			return err
		}
		_, err = s.Router.Catalog.Obey(ctx, &cacheop.Admin{Verb: cacheop.CreateCache, Name: over.String()})
		if err == nil || cacheop.Has(err, cacheop.Exists) { // IF NOT EXISTS would take that for the mapping
			cache, err = s.find(ctx, over)
		}
	}
	if err != nil {
		return err
	}
	if m.External = strings.Split(cache.Name, "."); m.Columns != nil {
		_, err = mappedSchema(m, cache)
	}
	return err
}

// mapForeign checks the options, and asks the source for its columns if none are given.
func (s *session) mapForeign(ctx context.Context, m *object.Mapping) error {
	if err := s.noCacheNamed(ctx, m.Name); err != nil {
		return err
	}
	source, err := s.open(ctx, m)
	if err != nil {
		return err
	}
	defer source.Close()
	if m.Columns == nil {
		if m.Columns, err = source.Infer(ctx); err != nil {
			return fmt.Errorf("mapping %s: %w", m.Name, err)
		}
	}
	for i, f := range m.Columns {
		if f.Name == table.Partition || slices.ContainsFunc(m.Columns[:i], func(other object.Field) bool { return strings.EqualFold(other.Name, f.Name) }) {
			return fmt.Errorf("mapping %s: the name of column %q is taken; list the columns, and give that one an EXTERNAL NAME", m.Name, f.Name)
		}
	}
	return nil
}

func externalName(m *object.Mapping) statement.Name {
	if len(m.External) == 2 {
		return statement.Name{Namespace: m.External[0], Table: m.External[1]}
	}
	return statement.Name{Table: m.External[0]}
}

// standsIn reports whether a mapping is over the cache of its own name.
func standsIn(m *object.Mapping) bool {
	over := externalName(m)
	return m.Type == object.Cache && inDefault(over) && strings.EqualFold(over.Table, m.Name)
}
