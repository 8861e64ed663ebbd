package table

import (
	"fmt"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// A Misfit is a value of a record that its column cannot hold.
type Misfit struct {
	Column int // an index of [Schema.Columns]
	Err    error
}

// A flaw is why a record has no cell for a column.
type flaw uint8

const (
	sound     flaw = iota
	notMap         // the record has no fields, or is damaged
	missing        // from a column that is NOT NULL
	ambiguous      // two fields have the column's name
	disagrees      // a field differs from the part of the key that it repeats
	badField
	badKey
	badValue
)

func (f flaw) unless(ok bool) flaw {
	if ok {
		return sound
	}
	return f
}

func (r *Reader) misfit(src *source, f flaw, record *cacheop.State) Misfit {
	instead := Val
	switch f {
	case badKey:
		instead = Entry
	case badValue:
		instead = Record
	}
	key := r.schema.Cache.AppendKey(nil, record.Key)
	return Misfit{src.index, fmt.Errorf("cache %s, key %q: %s; repair the record, or read %s",
		r.schema.Cache.Name, shorten(key.String()), src.explain(f, record.Value), instead)}
}

func (src *source) explain(f flaw, record []byte) string {
	name, field := column.Quote(src.Name), column.Quote(src.Source())
	switch f {
	case notMap:
		return fmt.Sprintf("the record is %s, which has no field for the column %s %s", Excerpt(record), name, src.Type)
	case missing:
		return fmt.Sprintf("the field %s is missing or null, but its column is %s NOT NULL", field, src.Type)
	case ambiguous:
		return fmt.Sprintf("more than one field is named %s, ignoring case, in %s", field, Excerpt(record))
	case disagrees:
		return fmt.Sprintf("the field %s is %s, which is not the %s that the key has", field, Excerpt(src.field.raw), src.Type)
	case badKey:
		return fmt.Sprintf("the key is not how the column %s %s writes any value", name, src.Type)
	case badValue:
		return fmt.Sprintf("the record is %s, which does not fit the column %s %s", Excerpt(record), name, src.Type)
	}
	return fmt.Sprintf("the field %s is %s, which does not fit %s", field, Excerpt(src.field.raw), src.Type)
}

// Covers reports whether an inferred schema has a fitting column for a record's key and each of
// its fields. One that was inferred from no records covers none, and a declared one covers all.
func (s *Schema) Covers(record *cacheop.State) bool {
	if !s.Inferred() {
		return true
	}
	columns := s.columnsIn(fieldRole, partRole, keyRole)
	if val, _ := s.Find(Val); s.Columns[val].Type.Kind != column.JSON {
		columns = append(columns, val)
	}
	r := s.Reader(columns)
	if _, misfits := r.Append(nil, 0, record); s.Empty || len(misfits) > 0 {
		return false
	}
	v, ok := parse(record.Value)
	if !ok || v.Kind != codec.Map || s.Wide {
		return ok
	}
	for name := range v.entries() {
		if r.lookUp(&name) == nil && name.Kind == codec.String && Nameable(string(name.Data)) {
			return false
		}
	}
	return true
}
