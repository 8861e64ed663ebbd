package parquet

import (
	"reflect"
	"slices"

	pq "github.com/parquet-go/parquet-go"

	"github.com/grid/grid/internal/codec"
)

// A plan is the schema for the shapes of a survey. Every field but a map's key is optional, so
// that the files of two runs have the same schema whether or not they happen to hold a null.
type plan struct {
	root              *slot
	notes             notes
	elements, columns int        // how many the schema has so far
	unbounded         [][]string // the paths of columns whose least and greatest values would swell the footer
}

// A place is where in the schema an element goes.
type place struct {
	path []string
	levels
}

func (p place) required(name string) place { return place{append(slices.Clip(p.path), name), p.levels} }
func (p place) optional(name string) place { p.def++; return p.required(name) }
func (p place) repeated(name string) place { p.rep++; return p.optional(name) }

// An orderedGroup keeps its fields in the order given, where the library's group sorts them by name.
type orderedGroup struct {
	pq.Group
	fields []pq.Field
}

func (g orderedGroup) Fields() []pq.Field { return g.fields }

type namedNode struct {
	pq.Node
	name string
}

func (n namedNode) Name() string { return n.name }

// Value serves only to write Go values, which a [Writer] does not do.
func (namedNode) Value(reflect.Value) reflect.Value { return reflect.Value{} }

func newPlan(root *shape) (p *plan, err error) {
	p = &plan{notes: notes{Bare: len(root.fields) == 0 || root.kinds.has(codec.Nil)}}
	if p.notes.Bare {
		p.elements++
		if p.root, err = p.add(root, place{}.optional(bareName)); err == nil {
			p.root.node = pq.Group{bareName: pq.Optional(p.root.node)}
		}
	} else {
		p.root, err = p.add(root, place{})
	}
	if p.columns > maxColumns {
		return nil, errTooWide
	}
	return p, err
}

func (p *plan) add(s *shape, at place) (_ *slot, err error) {
	added := &slot{shape: s, levels: at.levels, first: p.columns}
	p.elements++
	switch {
	case s.kinds.has(codec.List):
		err = p.addList(added, at)
	case len(s.fields) > 0:
		err = p.addFields(added, at)
	case s.kinds.has(codec.Map): // also for objects that are all empty, since a group cannot be
		err = p.addMap(added, at)
	default:
		err = p.addLeaf(added, at)
	}
	added.end = p.columns
	return added, err
}

func (p *plan) addLeaf(s *slot, at place) error {
	t, err := s.shape.leafType()
	s.node, s.encode = t.node, t.encode
	if err == nil && s.shape.traits.has(long) { // and so has no dictionary either
		s.node, p.unbounded = pq.Leaf(unbounded{t.node.Type()}), append(p.unbounded, at.path)
	}
	p.columns++
	return err
}

func (p *plan) addFields(s *slot, at place) error {
	var group orderedGroup
	for _, field := range s.shape.fields {
		if field.present < s.shape.objects && !field.kinds.has(codec.Nil) {
			p.notes.Omitted = append(p.notes.Omitted, p.elements)
		}
		child, err := p.add(field, at.optional(field.name))
		if err != nil {
			return err
		}
		s.children, group.fields = append(s.children, child), append(group.fields, namedNode{pq.Optional(child.node), field.name})
	}
	s.node = group
	return nil
}

func (p *plan) addList(s *slot, at place) error {
	p.elements++ // the repeated group
	element, err := p.add(s.shape.element, at.repeated("list").optional("element"))
	if err != nil {
		return err
	}
	s.node, s.children = pq.List(pq.Optional(element.node)), []*slot{element}
	return nil
}

func (p *plan) addMap(s *slot, at place) error {
	if err := s.shape.becomeMap(); err != nil {
		return err
	}
	switch key := s.shape.key; {
	case key.kinds.has(codec.Nil):
		return key.errorf("a map has nil for a key, which Parquet does not allow; %s", useJSONL)
	case key.kinds == 0:
		key.kinds = kindsOf(codec.String)
	}
	p.elements++ // the repeated group
	entries := at.repeated("key_value")
	key, err := p.add(s.shape.key, entries.required("key"))
	if err != nil {
		return err
	}
	value, err := p.add(s.shape.element, entries.optional("value"))
	if err != nil {
		return err
	}
	s.node, s.children = pq.Map(key.node, pq.Optional(value.node)), []*slot{key, value}
	return nil
}
