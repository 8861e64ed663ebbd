package sql

import (
	"context"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/sql/jobs"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/store"
)

func text(name string) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: column.Varchar}}
}
func flag(name string) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: column.Boolean}}
}
func number(name string) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: column.BigInt}}
}

// listing passes on a small result.
func (s *session) listing(rows [][]any, columns ...column.Column) error {
	var page []byte
	for _, row := range rows {
		data, err := codec.Marshal(row)
		if err != nil {
			return err
		}
		page = append(page, data...)
	}
	return s.show(columns, page)
}

// A report is the rows of a SHOW.
type report struct {
	columns []column.Column
	rows    [][]any
}

// reportOf has a row for each of some things, in the order of its first cell.
func reportOf[T any](things []T, row func(T) []any, columns ...column.Column) report {
	r := report{columns: columns}
	for _, thing := range things {
		r.rows = append(r.rows, row(thing))
	}
	slices.SortStableFunc(r.rows, func(a, b []any) int { return strings.Compare(a[0].(string), b[0].(string)) })
	return r
}

func (s *session) list(ctx context.Context, st *statement.Show) error {
	r, err := s.report(ctx, st)
	if err != nil {
		return err
	}
	return s.listing(r.rows, r.columns...)
}

// report never shows an option's value, since any may hold a secret.
func (s *session) report(ctx context.Context, st *statement.Show) (report, error) {
	name := text("name")
	switch st.What {
	case "NAMESPACES":
		all, err := s.Router.Store.Namespaces(ctx)
		return reportOf(all, func(ns *store.Namespace) []any { return []any{ns.Name, ns.Partitions, ns.Replicas, ns.Memory} },
			name, number("partitions"), number("replicas"), flag("memory")), err
	case "TABLES":
		all, err := s.Router.Store.Caches(ctx)
		return reportOf(all, func(c cacheop.Info) []any {
			return []any{c.Name, orNull(strings.Join(c.Key, ", ")), orNull(c.Affinity), c.Replicated, c.Table.Columns != nil}
		}, name, text("key"), text("affinity_key"), flag("replicated"), flag("declared")), err
	case "INDEXES":
		return s.indexReport(ctx)
	case "MAPPINGS":
		return reportOf(s.objects.Mappings, func(m object.Mapping) []any {
			return []any{m.Name, m.Type, strings.Join(m.External, "."), orNull(m.Connection)}
		}, name, text("type"), text("external_name"), text("connection")), nil
	case "VIEWS":
		return reportOf(s.objects.Views, func(v object.View) []any { return []any{v.Name, v.Query} }, name, text("query")), nil
	case "TYPES":
		return reportOf(s.objects.Types, func(t object.Type) []any { return []any{t.Name, column.Declare(object.Columns(t.Fields))} }, name, text("fields")), nil
	case "DATA CONNECTIONS":
		return reportOf(s.objects.Connections, func(c object.Connection) []any { return []any{c.Name, c.Type, c.Shared} }, name, text("type"), flag("shared")), nil
	case "JOBS":
		all, err := s.jobs.Jobs(ctx)
		return reportOf(all, func(j jobs.Job) []any {
			return []any{j.Name, j.State, orNull(j.Node), j.Position, j.Rows, j.Rejected, orNull(j.Error), j.Statement}
		}, name, text("state"), text("node"), number("position"), number("rows"), number("rejected"), text("error"), text("statement")), err
	case "SNAPSHOTS":
		all, err := s.jobs.Snapshots(ctx)
		return reportOf(all, func(snapshot jobs.Snapshot) []any {
			return []any{snapshot.Name, snapshot.Job, snapshot.Position, snapshot.Made.UTC()}
		}, name, text("job"), number("position"), column.Column{Name: "made", Type: column.Type{Kind: column.TimestampTZ}}), err
	}
	connection, ok := s.objects.Connection(st.For)
	if !ok {
		return report{}, object.Missing(object.KindConnection, st.For)
	}
	all, err := s.Connectors.Resources(ctx, connection)
	return reportOf(all, func(r connector.Resource) []any { return []any{r.Name, r.Type} }, name, text("type")), err
}

func (s *session) indexReport(ctx context.Context) (report, error) {
	caches, err := s.Router.Store.Caches(ctx)
	var rows [][]any
	for _, c := range caches {
		for _, index := range c.Table.Indexes {
			rows = append(rows, []any{index.Name, c.Name, strings.Join(index.Columns, ", ")})
		}
	}
	return report{[]column.Column{text("name"), text("table"), text("columns")}, rows}, err
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func (s *session) describe(ctx context.Context, name statement.Name) error {
	rows, err := s.columnRows(ctx, name)
	if err != nil {
		return err
	}
	return s.listing(rows, text("name"), text("type"), flag("nullable"), flag("key"), flag("affinity"), text("default"))
}

func (s *session) columnRows(ctx context.Context, name statement.Name) (rows [][]any, _ error) {
	if view, ok := s.view(name); ok {
		query, err := s.check(ctx, "FROM "+column.Quote(view.Name))
		if err != nil {
			return nil, err
		}
		for _, c := range query.plan.Columns {
			rows = append(rows, []any{c.Name, c.Type.String(), true, false, false, nil})
		}
		return rows, nil
	}
	t, err := s.table(ctx, name)
	if err != nil {
		return nil, err
	}
	for at, c := range t.Columns {
		if part, key := t.Part(at); !c.Hidden {
			affinity := key && !t.Cache.Replicated && slices.Contains(t.AffinityParts(), part)
			rows = append(rows, []any{c.Name, c.Type.String(), !c.NotNull && !key, key, affinity, orNull(c.Default)})
		}
	}
	return rows, nil
}
