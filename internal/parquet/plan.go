package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/grid/grid/internal/codec"
)

// A plan is the schema for the shapes of a survey. Every field but a map's key is optional, so
// that the files of two runs have the same schema whether or not they happen to hold a null.
type plan struct {
	schema []format.SchemaElement
	notes  notes
	chunks []*chunk
	root   *slot
}

// A place is where in the schema an element goes.
type place struct {
	path       []string
	repetition format.FieldRepetitionType
	levels
}

func (p place) child(name string, repetition format.FieldRepetitionType) place {
	p.path, p.repetition = append(slices.Clip(p.path), name), repetition
	if repetition != format.Required {
		p.def++
	}
	if repetition == format.Repeated {
		p.rep++
	}
	return p
}

func newPlan(root *shape) (p *plan, err error) {
	p = &plan{notes: notes{Bare: len(root.fields) == 0 || root.kinds.has(codec.Nil)}}
	p.schema = []format.SchemaElement{{Name: "schema", NumChildren: some(int32(1))}}
	if p.notes.Bare {
		p.root, err = p.add(root, place{}.child(bareName, format.Optional))
		return p, err
	}
	p.schema[0].NumChildren.V = int32(len(root.fields))
	p.root = &slot{shape: root}
	return p, p.addFields(p.root, place{})
}

func (p *plan) describe(e format.SchemaElement, at place) {
	e.Name, e.RepetitionType = at.path[len(at.path)-1], some(at.repetition)
	p.schema = append(p.schema, e)
}

func group(children int) format.SchemaElement {
	return format.SchemaElement{NumChildren: some(int32(children))}
}

func wrapper(logical format.LogicalTypeValue, converted deprecated.ConvertedType) format.SchemaElement {
	e := group(1)
	e.LogicalType.Value, e.ConvertedType = logical, some(converted)
	return e
}

func (p *plan) add(s *shape, at place) (_ *slot, err error) {
	added, first := &slot{shape: s, levels: at.levels}, len(p.chunks)
	switch {
	case s.kinds.has(codec.List):
		err = p.addList(added, at)
	case len(s.fields) > 0:
		p.describe(group(len(s.fields)), at)
		err = p.addFields(added, at)
	case s.kinds.has(codec.Map): // also for objects that are all empty, since a group cannot be
		err = p.addMap(added, at)
	default:
		err = p.addLeaf(added, at)
	}
	added.chunks = p.chunks[first:]
	return added, err
}

func (p *plan) addLeaf(s *slot, at place) error {
	t, err := s.shape.leafType()
	s.encode = t.encode
	p.describe(t.element, at)
	p.chunks = append(p.chunks, &chunk{place: at, kind: t.element.Type.V})
	return err
}

func (p *plan) addChild(parent *slot, s *shape, at place) error {
	child, err := p.add(s, at)
	parent.children = append(parent.children, child)
	return err
}

func (p *plan) addFields(s *slot, at place) error {
	for _, field := range s.shape.fields {
		if field.present < s.shape.objects && !field.kinds.has(codec.Nil) {
			p.notes.Omitted = append(p.notes.Omitted, len(p.schema))
		}
		if err := p.addChild(s, field, at.child(field.name, format.Optional)); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) addList(s *slot, at place) error {
	repeated := at.child("list", format.Repeated)
	p.describe(wrapper(&format.ListType{}, deprecated.List), at)
	p.describe(group(1), repeated)
	return p.addChild(s, s.shape.element, repeated.child("element", format.Optional))
}

func (p *plan) addMap(s *slot, at place) error {
	if err := s.shape.becomeMap(); err != nil {
		return err
	}
	key, repeated := s.shape.key, at.child("key_value", format.Repeated)
	if key.kinds.has(codec.Nil) {
		return key.errorf("a map has nil for a key, which Parquet does not allow; %s", useJSONL)
	}
	if key.kinds == 0 {
		key.kinds = kindsOf(codec.String)
	}
	p.describe(wrapper(&format.MapType{}, deprecated.Map), at)
	p.describe(group(2), repeated)
	if err := p.addChild(s, key, repeated.child("key", format.Required)); err != nil {
		return err
	}
	return p.addChild(s, s.shape.element, repeated.child("value", format.Optional))
}
