package parquet

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// maxSchemaDepth allows for all that a [Writer] writes, where a list takes two levels.
const maxSchemaDepth = 2*maxDepth + 2

// A node is an element of a file's schema.
type node struct {
	*format.SchemaElement
	levels   // of a value in which this node is present
	path     string
	omitted  bool // see notes
	children []*node
	columns  []*column // the leaves at or below it; only the root may have none
}

// Levels place a value in its row: rep says which list it continues, and def how much of its path is present.
type levels struct{ rep, def uint32 }

func (n *node) is(r format.FieldRepetitionType) bool { return n.RepetitionType.V == r }

// A schemaParser makes a tree of the elements, which lie in depth-first order.
type schemaParser struct {
	elements []format.SchemaElement
	omitted  []int
	next     int
}

func parseSchema(elements []format.SchemaElement, omitted []int) (*node, error) {
	if len(elements) == 0 {
		return nil, damaged("it has no schema")
	}
	p := schemaParser{elements, omitted, 1}
	root := &node{SchemaElement: &elements[0]}
	if err := p.addChildren(root, 0); err != nil {
		return nil, err
	}
	if p.next < len(elements) {
		return nil, damaged("its schema has columns that belong nowhere")
	}
	return root, nil
}

func (p *schemaParser) addChildren(parent *node, depth int) error {
	if depth > maxSchemaDepth {
		return inColumn(parent.path, fmt.Errorf("it nests more than %d deep; flatten it", maxSchemaDepth))
	}
	for range parent.NumChildren.V {
		if p.next == len(p.elements) {
			return damaged("its schema is cut short")
		}
		child := p.childOf(parent)
		if err := p.fill(child, depth+1); err != nil {
			return err
		}
		parent.children, parent.columns = append(parent.children, child), append(parent.columns, child.columns...)
	}
	return nil
}

func (p *schemaParser) childOf(parent *node) *node {
	n := &node{SchemaElement: &p.elements[p.next], levels: parent.levels}
	n.path = join(parent.path, n.Name)
	_, n.omitted = slices.BinarySearch(p.omitted, p.next)
	if !n.is(format.Required) {
		n.def++
	}
	if n.is(format.Repeated) {
		n.rep++
	}
	p.next++
	return n
}

func (p *schemaParser) fill(n *node, depth int) error {
	switch {
	case n.RepetitionType.V < format.Required || n.RepetitionType.V > format.Repeated:
		return inColumn(n.path, damaged("it is neither required, optional nor repeated"))
	case n.NumChildren.V > 0:
		return p.addChildren(n, depth)
	case !n.Type.Valid:
		return inColumn(n.path, unsupported("a group with no fields"))
	}
	c, err := newColumn(n)
	n.columns = []*column{c}
	return inColumn(n.path, err)
}
