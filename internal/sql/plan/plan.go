// Package plan decides which parts of a query run where. It does no I/O of its own.
//
// A plan is the user's query with each table replaced by an input. The plan that is always right
// gathers the rows of each table from its owners, with the columns and filters that concern it alone.
// Where it can be proved to give the same rows, the owners do more of one SELECT: its joins, and a
// first round of its aggregates or its top rows. DuckDB does all the rest.
package plan

import (
	"strings"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// A Plan is a query in parts. Nobody changes it.
type Plan struct {
	Columns   []column.Column
	Exchanges []Exchange
	Final     Query // runs on the node that was asked

	// Guessed means that the plan's speed rests on the sizes that its tables had.
	Guessed bool
}

// An Exchange is rows that the owners of partitions compute, and send to the node that was asked.
type Exchange struct {
	Query
	Columns []column.Column `json:"columns"`
	Table   int             `json:"table"` // whose partitions are shared out

	// Broadcast means that the rows go on to the owners, for another exchange.
	Broadcast bool `json:"-"`

	Reasons []string `json:"-"` // for EXPLAIN
}

// A Query is SQL with tokens in place of its tables.
type Query struct {
	SQL    string  `json:"sql"`
	Inputs []Input `json:"inputs"`

	// Pick, if set, means that the query only picks these columns from the rows of its one input.
	// For a scan, those are the rows that meet its conditions, which are all equalities.
	Pick []int `json:"pick,omitempty"`
}

// Fill returns the SQL with a source for each input.
func (q *Query) Fill(sources []string) string {
	pairs := make([]string, 0, 2*len(sources))
	for i, source := range sources {
		pairs = append(pairs, q.Inputs[i].Token, source)
	}
	return strings.NewReplacer(pairs...).Replace(q.SQL)
}

// An Input is a scan, or else an exchange.
type Input struct {
	Token    string `json:"token"`
	Scan     *Scan  `json:"scan,omitempty"`
	Exchange int    `json:"exchange,omitempty"`
}

// A Scan reads a table on the node that runs the query.
type Scan struct {
	Table   int   `json:"table"`
	Columns []int `json:"columns"`

	// Conditions hold for all rows that matter. The query checks them too.
	Conditions []Condition `json:"conditions,omitempty"`

	// Required means that the query has no row without one of this table.
	Required bool `json:"required,omitempty"`

	// ByKey means that the conditions name whole keys, and the records are to be got from their owners.
	ByKey bool `json:"by_key,omitempty"`

	// Join, if set, means the same of the keys that it gives.
	Join *Join `json:"join,omitempty"`

	// Given means that only the node which was asked has the table: it is no cache, or just some records.
	Given bool `json:"given,omitempty"`
}

// An Op is how a column compares with values.
type Op uint8

// The comparisons. Bounds may be strict in the query.
const (
	OneOf Op = iota
	AtLeast
	AtMost
)

// A Condition compares a column with values.
type Condition struct {
	Column int     `json:"column"`
	Op     Op      `json:"op"`
	Values []Value `json:"values"`
}

// A Value is a parameter or a literal.
type Value struct {
	Parameter string    `json:"parameter,omitempty"`
	Literal   codec.Raw `json:"literal,omitempty"`
}

// Of returns the value, given a statement's arguments.
func (v Value) Of(args map[string]codec.Raw) codec.Raw {
	if v.Literal != nil {
		return v.Literal
	}
	return args[v.Parameter]
}
