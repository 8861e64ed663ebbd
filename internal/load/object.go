package load

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record"
)

var errNotObject = errors.New("the row is not an object with named fields, and each record must be one")

// An object is the fields of a row, in order.
type object []member

type member struct {
	name  string
	value codec.Raw // empty for an empty cell
}

// fromJSON returns the record for a JSON row.
func fromJSON(text []byte, keys *keyer) (Record, error) {
	if text[0] != '{' {
		return Record{}, fmt.Errorf("%s is not a JSON object, and each record must be one", record.Excerpt(string(text)))
	}
	value, err := codec.FromJSON[codec.Raw](text)
	if err != nil {
		return Record{}, err
	}
	return fromObject(value, keys)
}

// fromParquet returns the record for a Parquet row, which Grid may have written from a value of any kind.
func fromParquet(row codec.Raw, keys *keyer) (Record, error) {
	if kindOf(row) != codec.Map {
		return Record{}, errNotObject
	}
	return fromObject(row, keys)
}

func fromObject(value codec.Raw, keys *keyer) (Record, error) {
	row, err := objectOf(value)
	switch {
	case err != nil:
		return Record{}, err
	case row.isExport(keys.wanted):
		return row.exported()
	case len(keys.wanted) == 0:
		return Record{}, errNoKey(row.names())
	}
	key, err := keys.key(row)
	return Record{Key: key, Value: value}, err
}

// objectOf splits a msgpack map, whose keys must be strings. The result aliases it.
func objectOf(value []byte) (object, error) {
	var header, name codec.Token
	rest, err := header.Read(value)
	row := make(object, header.Len())
	for i := 0; i < len(row) && err == nil; i++ {
		if value, err = name.Read(rest); err == nil {
			if name.Kind != codec.String {
				return nil, errNotObject
			}
			rest, err = codec.Skip(value)
			row[i] = member{unsafe.String(unsafe.SliceData(name.Data), len(name.Data)), value[:len(value)-len(rest)]}
		}
	}
	return row, err
}

// get returns the value of the member with exactly this name, or nil.
func (o object) get(name string) codec.Raw {
	if i := o.index(name); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o object) index(name string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.name == name })
}

// find returns the member that the user means by the name of a key field.
func (o object) find(name string) (member, error) {
	if i := o.index(name); i >= 0 {
		return o[i], nil
	}
	var found object
	folded := record.Fold(name)
	for _, m := range o {
		if record.Fold(m.name) == folded {
			found = append(found, m)
		}
	}
	switch len(found) {
	case 0:
		return member{}, fmt.Errorf("the key field %q is missing; the fields are %s", name, record.List(o.names()))
	case 1:
		return found[0], nil
	}
	return member{}, fmt.Errorf("the key field %q may be any of %s; spell it exactly in --key", name, record.List(found.names()))
}

func (o object) names() (all []string) {
	for _, m := range o {
		all = append(all, m.name)
	}
	return all
}

// isExport reports whether the row is a record as a scan prints it. If it has all
// the fields that the user wants for a key, it is rather data that happens to look so.
func (o object) isExport(keyFields []string) bool {
	size := 3
	if o.get("expires") != nil {
		size++
	}
	if len(o) != size || o.get("key") == nil || o.get("value") == nil || !kindOf(o.get("generation")).Numeric() {
		return false
	}
	return len(keyFields) == 0 || slices.ContainsFunc(keyFields, func(field string) bool { return !names(o.names(), field) })
}

// exported returns the record that the row is an export of. Its generation is not kept: the cache counts its own.
func (o object) exported() (r Record, err error) {
	if r.Key, err = exportedKey(o.get("key")); err != nil {
		return Record{}, fmt.Errorf("the key %w", err)
	}
	if expires := o.get("expires"); expires != nil {
		if r.Expires, err = codec.Unmarshal[time.Time](expires); err != nil {
			return Record{}, fmt.Errorf(`field "expires": %w`, err)
		}
	}
	r.Value = o.get("value")
	return r, nil
}

// exportedKey allows an empty part, which in other rows is a gap in the data but here was stored on purpose.
func exportedKey(value codec.Raw) (key []string, err error) {
	parts := []codec.Raw{value}
	if kindOf(value) == codec.List {
		if parts, err = codec.Unmarshal[[]codec.Raw](value); err != nil {
			return nil, err
		}
	}
	if len(parts) == 0 {
		return nil, errEmptyKey
	}
	key = make([]string, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		key[i], err = keyPart(parts[i])
	}
	return key, err
}

// kindOf returns the kind of a value that is known to be sound. An absent one is Nil.
func kindOf(value codec.Raw) codec.Kind {
	var t codec.Token
	if _, err := t.Read(value); err != nil {
		return codec.Nil
	}
	return t.Kind
}
