package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/sql/jobs"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/write"
)

var errNotPlain = errors.New("this takes only INSERT INTO or SINK INTO with a query or VALUES, and no further clause")

func plainQuery(c *statement.Change) (query string, overwrite bool, err error) {
	_, query, overwrite, ok := c.Plain()
	if !ok {
		return "", false, errNotPlain
	}
	return query, overwrite, nil
}

// compile is a [jobs.Compile]. The pipeline keeps the catalog that it was compiled against.
func (s *Service) compile(ctx context.Context, text string) (*jobs.Pipeline, error) {
	ss, err := s.begin(ctx, &cacheop.Query{Text: text})
	if err != nil {
		return nil, err
	}
	p, err := s.prepare(text)
	if err != nil {
		return nil, locate(text, err)
	}
	c, ok := p.Statement.(*statement.Change)
	if !ok || len(p.parameters) > 0 {
		return nil, errors.New("a job is an INSERT or a SINK without parameters")
	}
	if err := ss.aim(ctx, c); err != nil {
		return nil, err
	}
	return ss.pipeline(ctx, c, true)
}

// pipeline readies a plain INSERT whose target has been found. A job follows a stream that it reads.
func (s *session) pipeline(ctx context.Context, c *statement.Change, job bool) (*jobs.Pipeline, error) {
	text, overwrite, err := plainQuery(c)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.target.Name, err)
	}
	filling, err := write.NewFilling(c, s.target.Schema)
	if err != nil {
		return nil, err
	}
	target := s.target
	s.target = nil // the query is an ordinary one, which sees inferred columns change
	source, err := s.check(ctx, text)
	if err != nil {
		return nil, err
	}
	if n := len(source.plan.Columns); n != filling.Takes {
		return nil, fmt.Errorf("the query gives %d columns, but %s takes %d", n, target.Name, filling.Takes)
	}
	var stream *object.Mapping
	if job {
		if stream, text, err = source.perMessage(); err != nil {
			return nil, err
		}
	}
	query, err := s.check(ctx, filling.Query(text, stream != nil))
	if err != nil {
		return nil, err
	}
	p := &jobs.Pipeline{Uses: append(source.uses(), target.Name), Columns: filling.Columns, Overwrite: overwrite, Rows: s.rows(query, stream)}
	if target.foreign == nil {
		if p.Cache, err = filling.Target(query.plan.Columns); err != nil {
			return nil, err
		}
	}
	return p, s.connect(ctx, p, stream, target.foreign)
}

// perMessage returns the stream that a query reads, if any, and the query as a job runs it.
func (s *selection) perMessage() (stream *object.Mapping, text string, err error) {
	isStream := func(t *schema) bool { return t.foreign != nil && t.foreign.Type == object.Stream }
	at := slices.IndexFunc(s.tables, isStream)
	if at < 0 {
		return nil, s.text, nil
	}
	if slices.ContainsFunc(s.tables[at+1:], isStream) {
		return nil, "", errors.New("a job reads one stream; joins of streams are not supported")
	}
	e, err := s.engines.get()
	if err != nil {
		return nil, "", err
	}
	functions, functionsErr := e.Functions()
	data, err := e.Parse(s.text)
	if err = errors.Join(functionsErr, err); err == nil {
		data, err = plan.PerMessage(data, s.expandView, at, functions.Aggregate)
	}
	if err == nil {
		text, err = e.Print(data)
	}
	return s.tables[at].foreign, text, err
}

// rows returns a pipeline's function, whose calls may be concurrent.
func (s *session) rows(query *selection, stream *object.Mapping) func(context.Context, []byte, func([]byte) error) error {
	types := column.Declare(query.plan.Columns)
	return func(ctx context.Context, given []byte, take func([]byte) error) error {
		once := &session{Service: s.Service, query: s.query, args: s.args, objects: s.objects, resolved: map[statement.Name]*schema{}}
		if stream != nil {
			once.batch = &batch{stream, given}
		}
		return once.selectRows(ctx, query.text, nil, func(columns []column.Column, rows []byte) error {
			if now := column.Declare(columns); now != types {
				return fmt.Errorf("the query's columns have changed from (%s) to (%s)", types, now)
			}
			return take(rows)
		})
	}
}

// connect opens those of a pipeline's ends that are no caches.
func (s *session) connect(ctx context.Context, p *jobs.Pipeline, stream, target *object.Mapping) (err error) {
	p.Close = func() {
		if p.Stream != nil {
			p.Stream.Close()
		}
		if p.Table != nil {
			p.Table.Close()
		}
	}
	if stream != nil {
		var source connector.Table
		source, err = s.open(ctx, stream)
		p.Stream, _ = source.(connector.Stream)
	}
	if target != nil && err == nil {
		p.Table, err = s.open(ctx, target)
	}
	if err != nil {
		p.Close()
	}
	return err
}
