// Package source is what all kinds of source have in common: their requests and options, and how a
// record becomes a row. It is pure.
//
// A value becomes a cell only if nothing is lost or guessed, as in package table.
package source

import (
	"errors"
	"iter"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/plan"
)

// A Request is what a query wants of a table.
type Request struct {
	Columns []int // of the mapping; with none, each row is empty

	// Conditions hold for all rows that matter. The query checks them too, so a table may ignore any.
	Conditions []plan.Condition
	Args       map[string]codec.Raw
}

// Pages are pages of whole rows, which the reader may keep. An error is the last thing yielded.
type Pages = iter.Seq2[[]byte, error]

// A Message is one of a stream's.
type Message struct {
	Position uint64
	Row      []byte // of all the mapping's columns, unless there is an error

	Err     error // why it has no row
	Subject string
	Data    []byte
}

// A Resource is something behind a connection that a mapping can be over.
type Resource struct{ Name, Type string }

// ErrOutage matches the errors that say nothing about the data, and may pass.
var ErrOutage = errors.New("the source is unavailable")

// Outage returns an error that reads as err, and matches [ErrOutage] too.
func Outage(err error) error { return outage{err} }

type outage struct{ error }

func (o outage) Unwrap() []error { return []error{o.error, ErrOutage} }

// Pick returns some of a mapping's columns.
func Pick(m *object.Mapping, columns []int) []object.Field {
	picked := make([]object.Field, len(columns))
	for i, at := range columns {
		picked[i] = m.Columns[at]
	}
	return picked
}
