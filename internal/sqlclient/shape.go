package sqlclient

import (
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// A Shape appends the row or cell at the front of src to dst in another form, and returns what follows it.
type Shape func(dst, src []byte) (out, rest []byte, err error)

// AppendAll reshapes all the rows of a page.
func (s Shape) AppendAll(dst, rows []byte) (_ []byte, err error) {
	for len(rows) > 0 && err == nil {
		dst, rows, err = s(dst, rows)
	}
	return dst, err
}

// Names returns the columns' names, with _1, _2 and so on added to those that repeat.
func Names(columns []column.Column) []string {
	names, taken := make([]string, len(columns)), map[string]bool{}
	for _, c := range columns {
		taken[c.Name] = true
	}
	seen := map[string]bool{}
	for i, c := range columns {
		names[i] = c.Name
		for n := 1; seen[c.Name] && taken[names[i]]; n++ {
			names[i] = c.Name + "_" + strconv.Itoa(n)
		}
		seen[c.Name], taken[names[i]] = true, true
	}
	return names
}

// Objects is the shape of rows as maps by their columns' [Names].
func Objects(columns []column.Column) Shape {
	cells := make([]Shape, len(columns))
	for i := range cells {
		cells[i] = unchanged
	}
	return object(Names(columns), cells)
}

// Bare is the shape of rows of one column as their cells.
func Bare() Shape { return row(nil, []Shape{unchanged}) }

func unchanged(dst, src []byte) (out, rest []byte, err error) {
	if rest, err = codec.Skip(src); err != nil {
		return nil, nil, err
	}
	return append(dst, src[:len(src)-len(rest)]...), rest, nil
}

func object(names []string, cells []Shape) Shape {
	entries := make([]Shape, len(cells))
	for i, cell := range cells {
		entries[i] = func(dst, src []byte) (out, rest []byte, err error) {
			return cell(msgp.AppendString(dst, names[i]), src)
		}
	}
	return row(msgp.AppendMapHeader(nil, uint32(len(cells))), entries)
}

// row puts another header before a row's cells.
func row(header []byte, cells []Shape) Shape {
	return func(dst, src []byte) (out, rest []byte, err error) {
		_, src, err = msgp.ReadArrayHeaderBytes(src)
		dst = append(dst, header...)
		for i := 0; i < len(cells) && err == nil; i++ {
			dst, src, err = cells[i](dst, src)
		}
		return dst, src, err
	}
}
