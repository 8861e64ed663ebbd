// Package connector reads and writes what mappings are over, other than caches: datasets, files,
// PostgreSQL tables and JetStream streams. Rows are as in package column.
//
// A value that does not fit its column is an error that says where it is. No error shows a secret.
package connector

import (
	"context"
	"errors"
	"iter"

	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// What tables take and give is declared where each kind of source can import it.
type (
	Pages    = source.Pages
	Request  = source.Request
	Message  = source.Message
	Resource = source.Resource
)

// A Table is an open mapping. Replacing its connection leaves it alone.
type Table interface {
	// Infer returns the columns that the source has, for a mapping that names none.
	Infer(ctx context.Context) ([]object.Field, error)

	// Read yields rows in bounded memory. Those of a stream are the ones that it has when the reading begins.
	Read(ctx context.Context, request Request) Pages

	// Write adds rows of some of the mapping's columns. With overwrite, they replace rows that have their keys.
	Write(ctx context.Context, columns []int, rows Pages, overwrite bool) (written int64, err error)

	// Pushed says, for EXPLAIN, which of a request's conditions the source applies.
	Pushed(request Request) string

	Close()
}

// A Stream is a table that grows, and in which each message has a position.
type Stream interface {
	Table

	// Identity tells the stream from any other, and from an earlier one of its name.
	Identity(ctx context.Context) (string, error)

	// Follow yields, in order and until the context ends, batches of at most so many of the messages
	// after a position. It waits while there are none. It fails if the stream has discarded
	// messages that come after a position other than 0.
	Follow(ctx context.Context, after uint64, most int) iter.Seq2[[]Message, error]
}

// Transient reports whether an error is an outage, so that the same call may succeed later.
// A Write that fails so has written nothing.
func Transient(err error) bool { return errors.Is(err, source.ErrOutage) }
