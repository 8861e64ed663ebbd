package cache

import (
	"context"
	"iter"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sqlclient"
)

// Query runs a SQL statement and yields its rows; an error is the last thing yielded.
// Each loop over the result runs the statement anew, and leaving the loop cancels it.
//
// T is one of these:
//
//   - a struct, with a field for each column by its json name, in any letter case;
//   - a map by the columns' names, with _1, _2 and so on added to those that repeat;
//   - a []any;
//   - the type of the only column.
//
// NULL is the zero value, so it takes a pointer to tell the two apart. A DATE fits a time.Time or
// a string. A DECIMAL fits a float64, and with all of its digits a string, json.Number or big.Rat.
//
// The args are the values of the parameters ? or $1, $2, with any of the options [Named],
// [Prefer], [Local] and [Timeout] among them.
func Query[T any](ctx context.Context, catalog Catalog, statement string, args ...any) iter.Seq2[T, error] {
	q, err := catalog.query(statement, args)
	if err != nil {
		return func(yield func(T, error) bool) { yield(*new(T), err) }
	}
	return sqlclient.Decode[T](sqlclient.Run(ctx, catalog.Backend, q))
}

// Exec runs a SQL statement, with args as for [Query], and returns how many records it wrote.
// If it fails and yet may have written some, the error matches [ErrUnknownOutcome].
func (c Catalog) Exec(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	q, err := c.query(statement, args)
	if err != nil {
		return 0, err
	}
	return sqlclient.Exec(ctx, c.Backend, q)
}

// Query yields the whole records that meet a SQL condition, which ORDER BY and LIMIT may follow.
// The args are as for the function [Query].
//
//	people.Query(ctx, "salary > ? AND salary < ? ORDER BY salary", 1000, 4000)
func (c *Cache[T]) Query(ctx context.Context, condition string, args ...any) iter.Seq2[Record[T], error] {
	q, err := Catalog{c.backend}.query(condition, args)
	return func(yield func(Record[T], error) bool) {
		if err != nil {
			yield(Record[T]{}, err)
			return
		}
		for stored, err := range sqlclient.Records(ctx, c.backend, c.info, q) {
			var record Record[T]
			if err == nil {
				record.Key, record.Header = c.info.AppendKey(nil, stored.Key), headerOf(stored.Generation, stored.Expires)
				err = c.decode(stored.Key, stored.Value, &record.Value)
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

func (c Catalog) query(text string, args []any) (cacheop.Query, error) {
	if c.Backend == nil {
		return cacheop.Query{}, errNoBackend
	}
	opts := make([]Option, len(args))
	for i, arg := range args {
		var isOption bool
		if opts[i], isOption = arg.(Option); !isOption {
			opts[i] = Named("", arg)
		}
	}
	var o options
	err := o.take(onQuery, opts)
	o.query.Text, o.query.Prefer = text, o.prefer
	return o.query, err
}
