package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/sql/write"
)

// maxRemembered is the size of the longest statement that is worth remembering.
const maxRemembered = 32 << 10

// A prepared statement has been taken apart.
type prepared struct {
	statement.Statement
	parameters []string
}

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

func (s *Service) prepare(text string) (*prepared, error) {
	if p, ok := s.statements.Get(text); ok {
		return p, nil
	}
	if len(text) > limit.Statement {
		return nil, fmt.Errorf("a statement of %d bytes is past the limit of %d MiB", len(text), limit.Statement>>20)
	}
	parsed, err := statement.Parse(text)
	if _, change := parsed.(*statement.Change); !ownSyntax(text) && (err != nil || (change && len(text) <= maxRemembered)) {
		err = s.checkSyntax(text, err)
	}
	if err != nil {
		return nil, err
	}
	p := &prepared{parsed, statement.Parameters(text)}
	if len(text) <= maxRemembered {
		s.statements.Add(text, p)
	}
	return p, nil
}

// ownSyntax reports whether a statement may be one that DuckDB lacks.
func ownSyntax(text string) bool {
	seen := 0
	for token := range lex.Tokens(text) {
		if seen++; seen > 5 {
			break
		}
		if slices.ContainsFunc([]string{"MAPPING", "CONNECTION", "JOB", "SNAPSHOT", "TYPE", "SHOW"}, token.Is) {
			return true
		}
	}
	return lex.Verb(text) == "SINK" || lex.Secret(text)
}

// checkSyntax prefers DuckDB's complaint, if it has one with a place, to Grid's own.
func (s *Service) checkSyntax(text string, own error) error {
	e, err := s.engines.get()
	if err != nil {
		return err
	}
	_, err = e.Parse(text)
	if syntax, ok := errors.AsType[*duck.Error](err); ok && syntax.Position >= 0 {
		return &statement.Error{Message: syntax.Message, Position: syntax.Position}
	}
	return own
}

// bind matches arguments to parameters, and leaves none of either over.
func bind(parameters []string, args []cacheop.Arg) (duck.Args, error) {
	bound, position := make(duck.Args, len(args)), 0
	for _, arg := range args {
		name := arg.Name
		if name == "" {
			position++
			name = strconv.Itoa(position)
		}
		if bound[name] != nil {
			return nil, fmt.Errorf("the parameter $%s has two arguments", name)
		}
		bound[name] = arg.Value
	}
	for _, name := range parameters {
		if bound[name] == nil {
			return nil, fmt.Errorf("the parameter $%s has no argument", name)
		}
	}
	for name := range bound {
		if !slices.Contains(parameters, name) {
			return nil, fmt.Errorf("the statement has no parameter for the argument $%s", name)
		}
	}
	return bound, nil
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
	return s.put(&cacheop.Rows{Columns: columns, Data: rows, Changed: s.changed})
}

func (s *session) change(ctx context.Context, c *statement.Change) error {
	if err := s.aim(ctx, c); err != nil {
		return err
	}
	if s.target.foreign != nil {
		return s.export(ctx, c)
	}
	var returned []cacheop.Rows // held until the count is known
	config := write.Config{Target: s.target.Schema, Args: s.args, Caches: s.Router, Select: s.selectRows}
	name := s.target.Cache.Name
	config.Synonyms = append(s.objects.Readers(name), name[strings.IndexByte(name, '.')+1:])
	changed, err := write.Run(ctx, c, config, func(columns []column.Column, rows []byte) error {
		returned = append(returned, cacheop.Rows{Columns: columns, Data: rows})
		return nil
	})
	if err != nil {
		return s.blame(ctx, s.query.Text, err)
	}
	if s.changed = &changed; returned == nil {
		return s.show(nil, nil)
	}
	for _, page := range returned {
		if err := s.show(page.Columns, page.Data); err != nil {
			return cacheop.Failf(cacheop.Unknown, "the statement wrote all its %d records, but could not return them: %v", changed, err)
		}
	}
	return nil
}

// aim finds the table that a statement writes.
func (s *session) aim(ctx context.Context, c *statement.Change) (err error) {
	if s.query.Local || s.query.Prefer != "" {
		return errors.New("a statement that writes reads every partition on its owner; leave out the preference and the local option")
	}
	if view, ok := s.view(c.Table); ok {
		return fmt.Errorf("%s is a view, which cannot be written", view.Name)
	}
	if s.target, err = s.table(ctx, c.Table); err != nil {
		return err
	}
	if mapping, ok := s.mapping(c.Table); ok { // the cache's own name may be another mapping's
		s.target = new(*s.target)
		s.target.Schema = new(*s.target.Schema)
		s.target.Name = mapping.Name
	}
	return nil
}
