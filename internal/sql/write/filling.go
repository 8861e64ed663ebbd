package write

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// A Filling is a plain INSERT whose rows somebody else writes as they come.
type Filling struct {
	Columns []int // of the target, that the rows have
	Takes   int   // how many columns the statement's query must give
	plan    *plan
}

// NewFilling finds the columns of a statement that is [statement.Change.Plain].
func NewFilling(c *statement.Change, target *table.Schema) (*Filling, error) {
	fromQuery := *c
	fromQuery.Rows, fromQuery.Source = nil, cmp.Or(c.Source, "VALUES")
	p, err := newPlan(&fromQuery, target, nil)
	if err != nil {
		return nil, err
	}
	return &Filling{p.steps[0].columns, p.steps[0].named, p}, nil
}

// Query returns the rows of a query as the target's. If it is ordered, its last column says how.
func (f *Filling) Query(query string, ordered bool) string {
	s, order := &f.plan.steps[0], ""
	names := strings.Join(s.rows[0][:s.named], ", ")
	if ordered {
		names, order = names+`, "$order"`, ` ORDER BY source."$order"`
	}
	return selectFrom(f.plan.values(s, 0), fmt.Sprintf("(%s\n) AS source(%s)", query, names)) + order
}

// Target returns the schema that stores cells of the types that [Filling.Query] gives.
func (f *Filling) Target(cells []column.Column) (*table.Schema, error) {
	target := f.plan.target
	for i, col := range f.Columns {
		want, got := target.Columns[col].Type, cells[i].Type
		if want.Kind != column.Other && want.Kind != got.Kind && (!want.Kind.Numeric() || !got.Kind.Numeric()) {
			return nil, invalid("the column %s of table %s is a %s so far, and cannot take a %s; use a cast", column.Quote(target.Columns[col].Name), target.Cache.Name, want, got)
		}
	}
	return newAssigner(target, f.Columns, cells).typed, nil
}
