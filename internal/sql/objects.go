package sql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/sql/jobs"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/store"
)

// inDefault reports whether a name is in the namespace of mappings and views.
func inDefault(name statement.Name) bool {
	return name.Namespace == "" || strings.EqualFold(name.Namespace, cacheop.DefaultNamespace)
}

func (s *session) view(name statement.Name) (*object.View, bool) {
	view, ok := s.objects.View(name.Table)
	return view, ok && inDefault(name)
}

func (s *session) mapping(name statement.Name) (*object.Mapping, bool) {
	mapping, ok := s.objects.Mapping(name.Table)
	return mapping, ok && inDefault(name)
}

// define carries out the statements about the catalog's objects and about jobs.
func (s *session) define(ctx context.Context, parsed statement.Statement) error {
	switch st := parsed.(type) {
	case *statement.CreateMapping:
		return unless(st.IfNotExists, cacheop.Exists, s.createMapping(ctx, st))
	case *statement.CreateConnection:
		return unless(st.IfNotExists, cacheop.Exists, s.createConnection(ctx, st))
	case *statement.CreateView:
		return unless(st.IfNotExists, cacheop.Exists, s.createView(ctx, st))
	case *statement.CreateType:
		return unless(st.IfNotExists, cacheop.Exists, s.createType(ctx, st))
	case *statement.Drop:
		return unless(st.IfExists, cacheop.NotFound, s.drop(ctx, st))
	case *statement.CreateJob:
		return unless(st.IfNotExists, cacheop.Exists, s.jobs.Create(ctx, st.Name, st.Statement, st.Options))
	case *statement.AlterJob:
		return s.alterJob(ctx, st)
	case *statement.DropJob:
		return unless(st.IfExists, cacheop.NotFound, s.jobs.Drop(ctx, st.Name, st.Snapshot))
	case *statement.CreateSnapshot:
		return unless(st.IfNotExists, cacheop.Exists, s.jobs.Snapshot(ctx, st.Name, st.Job, st.Replace))
	case *statement.DropSnapshot:
		return unless(st.IfExists, cacheop.NotFound, s.jobs.DropSnapshot(ctx, st.Name))
	}
	return fmt.Errorf("a %T cannot be run", parsed)
}

func (s *session) alterJob(ctx context.Context, st *statement.AlterJob) error {
	switch st.Action {
	case "SUSPEND":
		return s.jobs.Suspend(ctx, st.Name)
	case "RESUME":
		return s.jobs.Resume(ctx, st.Name, st.Options)
	}
	return s.jobs.Restart(ctx, st.Name)
}

func (s *session) createConnection(ctx context.Context, st *statement.CreateConnection) error {
	c := object.Connection{Name: st.Name, ID: ident.New(), Type: st.Type, Shared: st.Shared, Options: st.Options}
	if err := connector.Check(&c); err != nil {
		return err
	}
	return s.Router.Catalog.ChangeObjects(ctx, func(old *object.Catalog) (*object.Catalog, error) { return old.WithConnection(c, st.Replace) })
}

func (s *session) createType(ctx context.Context, st *statement.CreateType) error {
	fields, err := s.fields(ctx, st.Fields)
	if err != nil {
		return err
	}
	if e, err := s.engines.get(); err != nil {
		return err
	} else if _, err := e.Type(ctx, column.Quote(st.Name)); err == nil {
		return fmt.Errorf("%s is a built-in type; choose another name", st.Name)
	}
	t := object.Type{Name: st.Name, Fields: fields}
	return s.Router.Catalog.ChangeObjects(ctx, func(old *object.Catalog) (*object.Catalog, error) { return old.WithType(t, st.Replace) })
}

// fields has DuckDB read the types of fields.
func (s *session) fields(ctx context.Context, written []statement.Field) (fields []object.Field, _ error) {
	e, err := s.engines.get()
	if err != nil {
		return nil, err
	}
	for _, w := range written {
		f := object.Field{External: cmp.Or(w.External, w.Name)}
		var expanded string
		expanded, f.Uses = s.objects.Expand(w.Type)
		if f.Type, err = e.Type(ctx, expanded); err != nil {
			return nil, &placed{fmt.Errorf("the type of %s: %w", w.Name, err), w.Position}
		}
		f.Name = w.Name
		fields = append(fields, f)
	}
	return fields, nil
}

func (s *session) createView(ctx context.Context, st *statement.CreateView) error {
	if _, exists := s.objects.View(st.Name); exists && !st.Replace {
		return cacheop.Failf(cacheop.Exists, "view %q exists already", st.Name)
	}
	if err := s.noCacheNamed(ctx, st.Name); err != nil {
		return err
	}
	query, err := s.check(ctx, st.Query)
	if err != nil {
		return s.blame(ctx, st.Query, err)
	}
	if len(st.Columns) > len(query.plan.Columns) {
		return fmt.Errorf("the view names %d columns, but its query has %d", len(st.Columns), len(query.plan.Columns))
	}
	v := object.View{Name: st.Name, Columns: st.Columns, Query: strings.TrimSpace(st.Query)}
	if v.Uses, err = s.named(st.Query); err != nil {
		return err
	}
	return s.Router.Catalog.ChangeObjects(ctx, func(old *object.Catalog) (*object.Catalog, error) { return old.WithView(v, st.Replace) })
}

// check plans a query without running it.
func (s *session) check(ctx context.Context, text string) (*selection, error) {
	query := &selection{session: s, text: text}
	return query, query.persevere(ctx, func() error { return query.makePlan(ctx) })
}

// named returns the views, mappings and caches that a checked query itself names. What those read
// in turn changes when they are replaced.
func (s *session) named(text string) (names []string, _ error) {
	data, err := s.treeOf(text)
	if err != nil {
		return nil, err
	}
	parsed, err := plan.Read(data, nil)
	if err != nil {
		return nil, err
	}
	for _, t := range parsed.Tables {
		if view, ok := s.view(t.Name); ok {
			names = append(names, view.Name)
		} else if mapping, ok := s.mapping(t.Name); ok {
			names = append(names, mapping.Name)
		} else {
			names = append(names, s.resolved[t.Name].Cache.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// uses returns the views, mappings and caches that a planned query reads.
func (s *selection) uses() []string {
	names := slices.Clone(s.outline.Views)
	for i, t := range s.tables {
		if mapping, ok := s.mapping(s.outline.Tables[i].Name); ok {
			names = append(names, mapping.Name)
		} else {
			names = append(names, t.Cache.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// noCacheNamed keeps a new object from hiding a cache.
func (s *session) noCacheNamed(ctx context.Context, name string) error {
	cache, err := s.find(ctx, statement.Name{Table: name})
	if err == nil {
		return fmt.Errorf("table %q exists already", cache.Name)
	}
	return unless(true, cacheop.NoCache, err)
}

func (s *session) drop(ctx context.Context, st *statement.Drop) error {
	if st.Kind == object.KindMapping || st.Kind == object.KindView {
		if err := s.unused(ctx, st.Name); err != nil {
			return err
		}
	}
	return s.Router.Catalog.ChangeObjects(ctx, func(old *object.Catalog) (*object.Catalog, error) { return old.Without(st.Kind, st.Name) })
}

// unused fails if a job that may yet run names a table.
func (s *session) unused(ctx context.Context, name string) error {
	all, err := s.jobs.Jobs(ctx)
	at := slices.IndexFunc(all, func(j jobs.Job) bool {
		return j.State != store.SQLCompleted && j.State != store.SQLFailed && slices.ContainsFunc(j.Uses, func(used string) bool { return strings.EqualFold(used, name) })
	})
	if at >= 0 {
		return fmt.Errorf("%s is used by job %s; drop that first", name, all[at].Name)
	}
	return err
}
