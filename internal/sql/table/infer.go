package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/grid/grid/internal/sql/column"
)

var anyJSON = column.Type{Kind: column.JSON}

func (s *Schema) infer(shape *Shape) {
	records := &shape.Records
	s.Empty, s.Wide = len(records.Classes) == 0, records.Full
	partType := func(part int) column.Type {
		if s.Empty || shape.Texts.at(part) > 0 {
			return varchar
		}
		return column.Type{Kind: column.BigInt}
	}
	for _, f := range records.members(0) {
		name := f.name
		t, _ := f.resolve(1)
		if part := s.partNamed(name); part >= 0 {
			name = s.Cache.Key[part]
			if !t.Kind.Whole() && (t.Kind != column.Varchar || f.Classes.of(texts, instantTexts) == 0) {
				t = partType(part)
			}
		}
		s.Columns = append(s.Columns, newColumn(name, t))
	}
	val := anyJSON
	if !s.Empty && records.Classes.of(lists, maps) == 0 {
		val = records.common(0)
	}
	s.complete(partType, val)
}

// A member is a field under all of its spellings, and named by the most frequent.
type member struct {
	name string
	*tally
}

// members returns the fields of a tally at some depth, by their mean position.
func (t *tally) members(depth int) []member {
	spellings := make([]member, 0, len(t.Fields))
	for name, field := range t.Fields {
		spellings = append(spellings, member{name, field})
	}
	slices.SortFunc(spellings, func(a, b member) int {
		return cmp.Or(cmp.Compare(b.Classes.total(), a.Classes.total()), strings.Compare(a.name, b.name))
	})
	var members []member
	sums := map[string]*tally{}
	for _, m := range spellings {
		folded := fold(m.name)
		if sums[folded] == nil {
			sums[folded] = new(tally)
			members = append(members, member{strings.Clone(m.name), sums[folded]})
		}
		sums[folded].merge(m.tally, depth+1)
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.position(), b.position()) })
	return members
}

func (t *tally) position() float64 { return float64(t.Positions) / float64(t.Classes.total()) }

// A family is the classes that one type can hold together.
type family struct {
	kind    column.Kind // Double stands for all numbers
	classes []class
}

// families is in the order that breaks ties.
var families = []family{
	{column.Varchar, []class{texts, instantTexts}},
	{column.Double, []class{ints, longInts, hugeInts, longHugeInts, floats, doubles, decimals}},
	{column.TimestampTZ, []class{times, instantTexts}},
	{column.Boolean, []class{bools}},
	{column.Blob, []class{blobs}},
	{column.List, []class{lists}},
	{column.Struct, []class{maps, oddMaps}},
}

// common returns a type that holds all of the values, which is JSON if no other does.
func (t *tally) common(depth int) column.Type {
	if t == nil {
		return varchar
	}
	if common, all := t.resolve(depth); all {
		return common
	}
	return anyJSON
}

// resolve returns the type of the most frequent family, and whether it holds all of the values.
func (t *tally) resolve(depth int) (_ column.Type, all bool) {
	best := slices.MaxFunc(families, func(a, b family) int {
		return cmp.Compare(t.Classes.of(a.classes...), t.Classes.of(b.classes...))
	})
	all = t.Classes.of(best.classes...)+t.Classes.of(nils) == t.Classes.total()
	switch best.kind {
	case column.Double:
		number, exact := t.number()
		return number, all && exact
	case column.List:
		if t.Full {
			return anyJSON, true
		}
		elem := t.Elem.common(depth + 1)
		return column.Type{Kind: column.List, Elem: &elem}, all
	case column.Struct:
		return t.structure(depth), all
	}
	return column.Type{Kind: best.kind}, all
}

// number returns a type for the numbers, and whether it holds all of them.
func (t *tally) number() (_ column.Type, all bool) {
	count := t.Classes.of
	switch scale := t.Scales.greatest(); {
	case count(hugeInts, longHugeInts, floats, doubles, decimals) == 0:
		return column.Type{Kind: column.BigInt}, true
	case count(floats, doubles, decimals) == 0:
		return column.Type{Kind: column.HugeInt}, true
	case count(ints, longInts, hugeInts, longHugeInts, doubles, decimals) == 0:
		return column.Type{Kind: column.Float}, true
	case count(longInts, longHugeInts, decimals) == 0:
		return column.Type{Kind: column.Double}, true
	case t.Wholes.greatest()+scale <= maxWidth:
		return column.Type{Kind: column.Decimal, Width: maxWidth, Scale: scale}, true
	case count(ints, hugeInts, floats, doubles) == 0:
		return anyJSON, true
	}
	return column.Type{Kind: column.Double}, false
}

func (t *tally) structure(depth int) column.Type {
	members := t.members(depth)
	if len(members) == 0 || len(members) < len(t.Fields) || t.Classes.of(oddMaps) > 0 {
		return anyJSON
	}
	fields := make([]column.Column, len(members))
	for i, m := range members {
		fields[i] = column.Column{Name: m.name, Type: m.common(depth + 1)}
	}
	return column.Type{Kind: column.Struct, Fields: fields}
}
