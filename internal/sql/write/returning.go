package write

import (
	"bytes"
	"context"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sql/column"
)

// A page is some rows of RETURNING.
type page struct {
	columns []column.Column
	rows    []byte
}

// preview evaluates RETURNING, so that it can fail while nothing has been written.
func (r *run) preview(ctx context.Context, writes []write) error {
	if r.change.Returning == "" {
		return nil
	}
	given := make([]cacheop.State, len(writes))
	for i, w := range writes {
		given[i] = cacheop.State{Key: w.Entry, Value: w.record}
	}
	r.returned = nil
	size := 0
	text := r.plan.with("SELECT " + r.change.Returning + " FROM " + column.Quote(Given) + " AS " + r.plan.alias)
	return r.Select(ctx, text, given, func(columns []column.Column, rows []byte) error {
		if size += len(rows); size > limit.StatementWrites {
			return invalid("RETURNING gives more than the limit of %d MiB", limit.StatementWrites>>20)
		}
		r.returned = append(r.returned, page{columns, bytes.Clone(rows)})
		return nil
	})
}

// report hands over the rows of RETURNING.
func (r *run) report(ctx context.Context, returning func([]column.Column, []byte) error) error {
	if r.revised {
		if err := r.preview(ctx, r.done); err != nil {
			return err
		}
	}
	for _, p := range r.returned {
		if err := returning(p.columns, p.rows); err != nil {
			return err
		}
	}
	return nil
}
