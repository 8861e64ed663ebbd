package table

import (
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
)

const (
	maxFields       = 1000 // of the records of a table
	maxStructFields = 64
)

// maxWeights bounds the tallies for a field, for each value within it, and so on down.
// What outgrows its bound is JSON, as is a list or map at the last depth.
var maxWeights = [...]int{512, 160, 80, 40, 20, 10, 5, 1}

// A Shape counts what a set of records holds. The zero value is that of no records.
type Shape struct {
	Records tally `json:"records"`

	// Texts counts, for each part of the key, the records in which that is not a canonical int64.
	Texts histogram `json:"texts,omitempty"`
}

// A tally counts the values at one place in records.
type tally struct {
	Classes   histogram `json:"classes,omitempty"`
	Wholes    histogram `json:"wholes,omitempty"`    // numbers, by their digits before the point
	Scales    histogram `json:"scales,omitempty"`    // and after it
	Positions int       `json:"positions,omitempty"` // the sum of a field's, among those of its maps

	Elem   *tally            `json:"elem,omitempty"`
	Fields map[string]*tally `json:"fields,omitempty"`

	// Full says that Elem and Fields outgrew their bounds. They are not counted again until
	// no list or map is left.
	Full bool `json:"full,omitempty"`
}

// Add counts a record.
func (s *Shape) Add(info *cacheop.Info, record *cacheop.State) { s.count(info, record, 1) }

// Remove undoes Add.
func (s *Shape) Remove(info *cacheop.Info, record *cacheop.State) { s.count(info, record, -1) }

// Merge adds the records of another shape, and keeps no part of it.
func (s *Shape) Merge(other *Shape) {
	s.Texts.merge(other.Texts)
	s.Records.merge(&other.Records, 0)
}

func (s *Shape) count(info *cacheop.Info, record *cacheop.State, n int) {
	for part, text := range info.AppendKey(make([]string, 0, 4), record.Key) {
		if _, ok := parseInt(text); !ok {
			s.Texts.add(part, n)
		}
	}
	if v, ok := parse(record.Value); ok {
		s.Records.count(&v, 0, n)
	} else {
		s.Records.Classes.add(int(oddMaps), n)
	}
}

// count adds n of a value, at a depth that is 0 for a record. It reports whether the tally grew heavier.
func (t *tally) count(v *value, depth, n int) (grew bool) {
	grew = len(t.Classes) == 0
	class := classOf(v, depth)
	t.Classes.add(int(class), n)
	switch {
	case v.Kind.Numeric():
		whole, scale := digitsOf(v)
		t.Wholes.add(whole, n)
		t.Scales.add(scale, n)
	case t.Full:
		t.Full = t.Classes.of(lists, maps) > 0
	case depth == len(maxWeights) && (class == lists || class == maps):
		t.Full = true
	case class == lists && depth > 0:
		grew = t.countElements(v, depth, n) || grew
	case class == maps:
		grew = t.countFields(v, depth, n) || grew
	}
	return grew
}

func (t *tally) countElements(list *value, depth, n int) (grew bool) {
	var element value // in the loop, it would escape
	for _, element = range list.elements() {
		if t.Elem == nil {
			t.Elem = new(tally)
		}
		grew = t.Elem.count(&element, depth+1, n) || grew
		if len(t.Elem.Classes) == 0 {
			t.Elem = nil
		}
	}
	if grew {
		t.bound(depth)
	}
	return grew
}

func (t *tally) countFields(m *value, depth, n int) (grew bool) {
	var name, element value
	position := -1
	for name, element = range m.entries() {
		if position++; name.Kind != codec.String {
			continue
		}
		field := t.Fields[string(name.Data)]
		if field == nil {
			if depth == 0 && !Nameable(string(name.Data)) {
				continue
			}
			field = t.field(string(name.Data))
		}
		field.Positions += n * position
		if field.count(&element, depth+1, n) {
			grew = true
			if t.bound(depth); t.Full {
				break
			}
		}
		if len(field.Classes) == 0 {
			delete(t.Fields, string(name.Data))
		}
	}
	return grew
}

// field returns the tally of a field, which it makes if need be.
func (t *tally) field(name string) *tally {
	if t.Fields == nil {
		t.Fields = map[string]*tally{}
	}
	if t.Fields[name] == nil {
		t.Fields[strings.Clone(name)] = new(tally)
	}
	return t.Fields[name]
}

func (t *tally) merge(other *tally, depth int) {
	t.Classes.merge(other.Classes)
	t.Wholes.merge(other.Wholes)
	t.Scales.merge(other.Scales)
	t.Positions += other.Positions
	if t.Full || other.Full {
		t.fill()
		return
	}
	if other.Elem != nil {
		if t.Elem == nil {
			t.Elem = new(tally)
		}
		t.Elem.merge(other.Elem, depth+1)
	}
	for name, field := range other.Fields {
		t.field(name).merge(field, depth+1)
	}
	t.bound(depth)
}

func (t *tally) bound(depth int) {
	if depth == 0 && len(t.Fields) > maxFields ||
		depth > 0 && (len(t.Fields) > maxStructFields || t.weight(depth) > maxWeights[depth-1]) {
		t.fill()
	}
}

func (t *tally) fill() { t.Full, t.Elem, t.Fields = true, nil, nil }

// weight returns the number of tallies in t. A full one weighs all that it ever could, so that
// adding a record never lowers a weight, and the order of records cannot decide what fills up.
func (t *tally) weight(depth int) int {
	if t.Full {
		return maxWeights[depth-1]
	}
	weight := 1
	if t.Elem != nil {
		weight += t.Elem.weight(depth + 1)
	}
	for _, field := range t.Fields {
		weight += field.weight(depth + 1)
	}
	return weight
}
