package table

import "github.com/grid/grid/internal/sql/column"

// Pick returns the names and types of some columns.
func (s *Schema) Pick(columns []int) []column.Column {
	picked := make([]column.Column, len(columns))
	for i, at := range columns {
		picked[i] = s.Columns[at].Column.Column
	}
	return picked
}
