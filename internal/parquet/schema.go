package parquet

import (
	"slices"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// A node is an element of a file's schema.
type node struct {
	*pq.Column
	element  *format.SchemaElement
	levels   // of a value in which this node is present
	path     string
	omitted  bool // see notes
	children []*node
	columns  []*column // the leaves at or below it; only the root may have none
}

// Levels place a value in its row: rep says which list it continues, and def how much of its path is present.
type levels struct{ rep, def int }

// logicalType returns the node's annotation, or nil if it has none.
// The library translates the old spellings, but drops annotations that it has no type for.
func (n *node) logicalType() format.LogicalTypeValue {
	switch e := n.element; {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.MapKeyValue:
		return &format.MapType{}
	case n.Type().LogicalType() != nil:
		return n.Type().LogicalType().Value
	}
	return nil
}

// A schemaWalk pairs the library's columns with the footer's elements, which lie in depth-first order.
type schemaWalk struct {
	elements []format.SchemaElement
	omitted  []int
	next     int
}

func (w *schemaWalk) visit(c *pq.Column, path string) (*node, error) {
	n := &node{Column: c, element: &w.elements[w.next], levels: levels{c.MaxRepetitionLevel(), c.MaxDefinitionLevel()}, path: path}
	_, n.omitted = slices.BinarySearch(w.omitted, w.next)
	w.next++
	switch {
	case c.Leaf():
		convert, err := converterFor(n)
		n.columns = []*column{{node: n, convert: convert, batch: make([]pq.Value, 0, batchSize)}}
		return n, inColumn(path, err)
	case len(c.Columns()) == 0 && c.Depth() > 0:
		return nil, inColumn(path, unsupported("a group with no fields"))
	}
	for _, below := range c.Columns() {
		child, err := w.visit(below, join(path, below.Name()))
		if err != nil {
			return nil, err
		}
		n.children, n.columns = append(n.children, child), append(n.columns, child.columns...)
	}
	return n, nil
}
