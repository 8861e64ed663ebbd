// Package sqlclient is the caller's side of a SQL statement: its arguments, its pages, and the
// shapes that its rows are read in. It holds no engine, so tasks and clients may link it.
package sqlclient

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/lex"
)

// Pages is a statement's result: at least one page, or an error as the last thing.
type Pages = iter.Seq2[*cacheop.Rows, error]

// Bind adds the value of a parameter to a query. Without a name, it is that of the next one.
func Bind(q *cacheop.Query, name string, value any) error {
	if t, ok := value.(*time.Time); ok && t != nil {
		value = *t // behind a pointer, a time with an offset would travel as text
	}
	raw, err := codec.Marshal(value)
	if err != nil {
		return fmt.Errorf("argument %d, a %s: %w", len(q.Args)+1, reflect.TypeOf(value), err)
	}
	q.Args = append(q.Args, cacheop.Arg{Name: name, Value: raw})
	return nil
}

// Run runs a statement within the context's deadline. A reader that stops early cancels it.
func Run(ctx context.Context, b cacheop.Backend, q cacheop.Query) Pages {
	return func(yield func(*cacheop.Rows, error) bool) {
		if ctx.Err() != nil {
			yield(nil, context.Cause(ctx))
			return
		}
		for page, err := range within(ctx, q).Pages(ctx, b) {
			if err != nil {
				err = explain(ctx, q, err)
			}
			if !yield(page, err) {
				return
			}
		}
	}
}

// Exec runs a statement to its end, and returns how many records it wrote.
func Exec(ctx context.Context, b cacheop.Backend, q cacheop.Query) (changed int64, _ error) {
	for page, err := range Run(ctx, b, q) {
		if err != nil {
			return changed, err
		}
		if page.Changed != nil {
			changed = *page.Changed
		}
	}
	return changed, nil
}

func within(ctx context.Context, q cacheop.Query) cacheop.Query {
	if deadline, ok := ctx.Deadline(); ok {
		if left := max(time.Until(deadline), 1); q.Timeout == 0 || left < q.Timeout {
			q.Timeout = left
		}
	}
	return q
}

// explain gives an error what it lacks if no node passed a verdict: that a write may have happened.
func explain(ctx context.Context, q cacheop.Query, err error) error {
	failure, judged := errors.AsType[*cacheop.Failure](err)
	switch {
	case judged:
	case lex.Writes(q.Text):
		failure = cacheop.Failf(cacheop.Unknown, "the statement may have been applied, wholly or in part: %v", err)
	default:
		return err
	}
	return failure.WithCause(ctx)
}
