package table

import (
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// Show appends rows as users get them: a JSON cell, at any depth, becomes the value that it stands
// for. What only DuckDB takes for JSON, such as NaN, stays text.
func Show(dst, rows []byte, columns []column.Column) ([]byte, error) {
	if !slices.ContainsFunc(columns, func(c column.Column) bool { return c.Type.Holds(column.JSON) }) {
		return append(dst, rows...), nil
	}
	out := dst
	for len(rows) > 0 {
		var row value
		var ok bool
		if rows, ok = row.read(rows); !ok || row.Kind != codec.List || row.Len() != len(columns) {
			return dst, column.ErrRows
		}
		out = msgp.AppendArrayHeader(out, uint32(len(columns)))
		for i, cell := range row.elements() {
			out = rewrite(out, &columns[i].Type, cell, appendShown)
		}
	}
	return out, nil
}

func appendShown(dst []byte, kind column.Kind, cell value) []byte {
	if kind == column.JSON && cell.Kind == codec.String {
		if meant, err := codec.FromJSON[codec.Raw](cell.Data); err == nil {
			return append(dst, meant...)
		}
	}
	return append(dst, cell.raw...)
}

// rewrite appends a cell with each of its scalars passed through a function.
func rewrite(dst []byte, t *column.Type, cell value, scalar func([]byte, column.Kind, value) []byte) []byte {
	switch {
	case t.Kind == column.List && cell.Kind == codec.List:
		dst = msgp.AppendArrayHeader(dst, uint32(cell.Len()))
		for _, element := range cell.elements() {
			dst = rewrite(dst, t.Elem, element, scalar)
		}
	case t.Kind == column.Struct && cell.Kind == codec.Map && cell.Len() == len(t.Fields):
		dst = msgp.AppendMapHeader(dst, uint32(cell.Len()))
		fields := t.Fields
		for name, element := range cell.entries() {
			dst, fields = rewrite(append(dst, name.raw...), &fields[0].Type, element, scalar), fields[1:]
		}
	default:
		dst = scalar(dst, t.Kind, cell)
	}
	return dst
}
