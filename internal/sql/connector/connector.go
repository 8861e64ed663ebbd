// Package connector reads and writes what mappings are over, other than caches: datasets, files,
// PostgreSQL tables and JetStream streams. Rows are as in package column.
//
// A value that does not fit its column is an error that says where it is. No error shows a secret.
package connector

import (
	"context"
	"iter"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/plan"
)

// Pages are pages of whole rows, which the reader may keep. An error is the last thing yielded.
type Pages = iter.Seq2[[]byte, error]

// A Request is what a query wants of a table.
type Request struct {
	Columns []int // of the mapping; with none, each row is empty

	// Conditions hold for all rows that matter. The query checks them too, so a table may ignore any.
	Conditions []plan.Condition
	Args       map[string]codec.Raw
}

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

// A Message is one of a stream's.
type Message struct {
	Position uint64
	Row      []byte // of all the mapping's columns, unless there is an error

	Err     error // why it has no row
	Subject string
	Data    []byte
}
