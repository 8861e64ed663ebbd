package sql

import (
	"context"
	"slices"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// A session is one statement being run.
type session struct {
	*Service
	query      *cacheop.Query
	args       duck.Args
	preference affinity.Preference
	objects    *object.Catalog
	put        func(*cacheop.Rows) error

	target   *schema // of a statement that writes
	changed  *int64
	anchor   *cacheop.Anchor
	resolved map[statement.Name]*schema
	batch    *batch // of a job that reads a stream
	trace    *trace // of EXPLAIN ANALYZE
}

// An each takes a page of rows.
type each = func(columns []column.Column, rows []byte) error

func (s *Service) run(ctx context.Context, q *cacheop.Query, put func(*cacheop.Rows) error) error {
	ss, err := s.begin(ctx, q)
	if err != nil {
		return err
	}
	ss.put = put
	p, err := s.prepare(q.Text)
	if err == nil {
		ss.args, err = bind(p.parameters, q.Args)
	}
	if err == nil {
		ss.preference, err = affinity.ParsePreference(q.Prefer)
	}
	if err == nil {
		err = ss.obey(ctx, p.Statement)
	}
	return locate(q.Text, err)
}

func (s *Service) begin(ctx context.Context, q *cacheop.Query) (*session, error) {
	objects, err := s.Router.Catalog.Objects(ctx)
	return &session{Service: s, query: q, objects: objects, resolved: map[statement.Name]*schema{}}, err
}

func (s *session) obey(ctx context.Context, parsed statement.Statement) error {
	var err error
	switch st := parsed.(type) {
	case *statement.Select:
		return s.blame(ctx, st.Text, s.selectRows(ctx, st.Text, nil, s.show))
	case *statement.Change:
		return s.change(ctx, st)
	case *statement.Explain:
		return s.explain(ctx, st)
	case *statement.Show:
		return s.list(ctx, st)
	case *statement.Describe:
		return s.describe(ctx, st.Table)
	case *statement.CreateTable:
		err = s.createTable(ctx, st)
	case *statement.DropTable:
		err = s.dropTable(ctx, st)
	case *statement.Truncate:
		err = s.administer(ctx, st.Table, cacheop.ClearCache)
	case *statement.CreateIndex:
		err = s.createIndex(ctx, st)
	case *statement.DropIndex:
		err = s.dropIndex(ctx, st)
	default:
		err = s.define(ctx, parsed)
	}
	if err != nil {
		return err
	}
	return s.put(&cacheop.Rows{})
}

// show passes rows on to the reader.
func (s *session) show(columns []column.Column, rows []byte) (err error) {
	if slices.ContainsFunc(columns, func(c column.Column) bool { return c.Type.Holds(column.JSON) }) {
		if rows, err = table.Show(nil, rows, columns); err != nil {
			return err
		}
	}
	return s.put(&cacheop.Rows{Columns: columns, Data: rows, Changed: s.changed, Anchor: s.anchor})
}
