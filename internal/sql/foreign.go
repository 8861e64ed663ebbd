package sql

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/plan"
)

// open returns a mapping's table, which must be closed.
func (s *session) open(ctx context.Context, m *object.Mapping) (connector.Table, error) {
	connection, _ := s.objects.Connection(m.Connection) // it may have none
	opened, err := s.Connectors.Open(ctx, m, connection)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", m.Name, err)
	}
	return opened, nil
}

func (s *session) request(m *object.Mapping, scan *plan.Scan) connector.Request {
	own := func(col int) bool { return col < len(m.Columns) }
	return connector.Request{
		Columns:    slices.DeleteFunc(slices.Clone(scan.Columns), func(col int) bool { return !own(col) }),
		Conditions: slices.DeleteFunc(slices.Clone(scan.Conditions), func(c plan.Condition) bool { return !own(c.Column) }),
		Args:       s.args,
	}
}

// A batch is some of a stream's rows, which stand for it.
type batch struct {
	mapping *object.Mapping
	rows    []byte
}

// foreignRows returns the rows of a scan of a table that is no cache, or else nil. They are read
// when the query gets to them. The hidden column numbers the rows of a batch, and is otherwise 0.
func (s *selection) foreignRows(ctx context.Context, scan *plan.Scan) (*spool, error) {
	t := s.tables[scan.Table]
	if t.foreign == nil {
		return nil, nil
	}
	if s.batch != nil && s.batch.mapping == t.foreign {
		numbered, err := addCell(s.batch.rows, 1)
		if err != nil {
			return nil, err
		}
		p := picker{from: &spool{columns: t.Pick(upTo(len(t.Columns)))}, picked: scan.Columns}
		rows, err := p.pick(nil, numbered)
		return &spool{columns: t.Pick(scan.Columns), pages: [][]byte{rows}, rows: int64(countRows(rows))}, err
	}
	return &spool{columns: t.Pick(scan.Columns), rows: foreignGuess, source: s.read(ctx, t.foreign, scan)}, nil
}

// foreignGuess is how many rows DuckDB is told to expect of a table whose size nobody knows.
const foreignGuess = 1_000_000

func (s *session) read(ctx context.Context, m *object.Mapping, scan *plan.Scan) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		source, err := s.open(ctx, m)
		if err != nil {
			yield(nil, err)
			return
		}
		defer source.Close()
		request := s.request(m, scan)
		for page, err := range source.Read(ctx, request) {
			if err == nil && len(request.Columns) < len(scan.Columns) {
				page, err = addCell(page, 0)
			}
			if err != nil {
				err = fmt.Errorf("mapping %s: %w", m.Name, err)
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

// addCell gives each row a last cell, which starts at 0 and rises by a step.
func addCell(page []byte, step int) (rows []byte, _ error) {
	for number := 0; len(page) > 0; number += step {
		width, cells, headErr := msgp.ReadArrayHeaderBytes(page)
		rest, err := codec.Skip(page)
		if err = errors.Join(headErr, err); err != nil {
			return nil, err
		}
		rows = append(msgp.AppendArrayHeader(rows, width+1), cells[:len(cells)-len(rest)]...)
		rows, page = msgp.AppendInt(rows, number), rest
	}
	return rows, nil
}
