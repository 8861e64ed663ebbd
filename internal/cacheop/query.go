package cacheop

import (
	"context"
	"iter"
	"strconv"
	"time"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/lex"
)

// A Query is one SQL statement. Each call waits a second at most for rows, and may bring none.
type Query struct {
	Text    string        `json:"text,omitempty"`
	Args    []Arg         `json:"args,omitempty"`
	Prefer  string        `json:"prefer,omitempty"`
	Local   bool          `json:"local,omitempty"`   // read only the partitions that the local node owns
	Timeout time.Duration `json:"timeout,omitempty"` // until the last row is read; by default limit.QueryTime

	Anchored bool `json:"anchored,omitempty"` // it was sent by its [Anchor]

	Writes bool   `json:"writes,omitempty"` // set by Pages, on each call
	Cursor Cursor `json:"cursor,omitzero"`  // go on from here,
	Close  bool   `json:"close,omitempty"`  // or give it up
}

// An Arg is the value of a parameter: of $name, or without a name of the next of ?, ? or $1, $2.
type Arg struct {
	Name  string    `json:"name,omitempty"`
	Value codec.Raw `json:"value"`
}

// Rows are a page of a statement's result.
type Rows struct {
	// Columns are on every page. There are none if the statement gives no rows. Names may repeat.
	Columns []column.Column `json:"columns,omitempty"`

	// Data is rows as in package column, except that JSON is the value that it stands for.
	Data []byte `json:"data,omitempty"`

	// Changed is how many records were written. Only INSERT, UPDATE, DELETE and MERGE have it, on each page.
	Changed *int64 `json:"changed,omitempty"`

	// Anchor is advice for the next time that the statement is sent.
	Anchor *Anchor `json:"anchor,omitempty"`
}

// An Anchor says that a query reads one record, whose affinity key is one of its arguments.
// That record's owner can answer it without asking another node.
type Anchor struct {
	Cache Ref `json:"cache"`
	Arg   int `json:"arg"`
}

// Key returns the argument as a key's part, if it can be one.
func (a Arg) Key() (affinity.Key, bool) {
	var t codec.Token
	switch _, err := t.Read(a.Value); {
	case err == nil && t.Kind == codec.Int:
		return affinity.Key{strconv.FormatInt(t.Int(), 10)}, true
	case err == nil && t.Kind == codec.String:
		return affinity.Key{string(t.Data)}, true
	}
	return nil, false
}

// Pages runs the statement and yields at least one page, or an error as the last thing.
// A reader that stops early cancels it.
// It is not inlined, for the same reason as [Scan.Pages].
//
//go:noinline
func (q Query) Pages(ctx context.Context, b Backend) iter.Seq2[*Rows, error] {
	return func(yield func(*Rows, error) bool) {
		q := q
		for q.Writes = lex.Writes(q.Text); ; {
			reply, err := b.Call(ctx, &Call{Query: &q})
			if err != nil {
				q.abandon(ctx, b)
				yield(nil, err)
				return
			}
			if q = (Query{Cursor: reply.Cursor, Writes: q.Writes}); reply.Rows != nil && !yield(reply.Rows, nil) {
				q.abandon(ctx, b)
				return
			}
			if q.Cursor == (Cursor{}) {
				return
			}
		}
	}
}

// abandon frees a cursor early. One that is not freed expires.
func (q *Query) abandon(ctx context.Context, b Backend) {
	if q.Cursor != (Cursor{}) {
		farewell(ctx, b, &Call{Query: &Query{Cursor: q.Cursor, Close: true}})
	}
}
