// Package jobs runs INSERT and SINK statements that have names and outlive their clients.
//
//   - A job is one document, which changes only by compare-and-set. Storing it takes it from its runner.
//   - A batch's records are journaled in that document before the first is written, and all are written
//     before the next batch is journaled. So whoever finishes a batch writes the same records.
//   - Each partition has a mark of how far the job has written there, which moves in the same
//     transaction as the records. So a write that is repeated, or late, does nothing.
package jobs

import (
	"context"
	"errors"

	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/sql/table"
)

// A Compile checks an INSERT or SINK statement against the present catalog, and readies it to run.
type Compile func(ctx context.Context, statement string) (*Pipeline, error)

// A Pipeline is a statement that is ready to run.
type Pipeline struct {
	Uses []string // the mappings, views and caches that it names

	// Stream is the one that it reads, if any. The statement then makes its rows from each message
	// by itself, so that how messages are batched does not matter.
	Stream connector.Stream

	// One of Cache and Table is the target.
	Cache     *table.Schema
	Table     connector.Table
	Columns   []int // of the target, that the rows have
	Overwrite bool

	// Rows runs the query, and hands over pages of rows that have the target's types.
	// It is given rows in place of the stream's.
	Rows func(ctx context.Context, given []byte, take func(page []byte) error) error

	Close func()
}

var errEnoughRows = errors.New("no more rows are wanted")

// Pages yields the rows of a pipeline that reads no stream.
func (p *Pipeline) Pages(ctx context.Context) connector.Pages {
	return func(yield func([]byte, error) bool) {
		err := p.Rows(ctx, nil, func(page []byte) error {
			if !yield(page, nil) {
				return errEnoughRows
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnoughRows) {
			yield(nil, err)
		}
	}
}
