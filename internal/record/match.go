package record

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
)

// maxMatches bounds memory when objects keep coming with different names.
const maxMatches = 256

var null = msgp.AppendNil(nil)

// A matcher fits objects to a struct, whose fields take their columns as in CSV.
type matcher struct {
	target  reflect.Type
	column  string         // that holds the objects; empty for rows
	columns []block.Column // that the file has, even if an object leaves them out
	matches map[string]match

	// The current object.
	names  []byte // encoded, back to back
	values [][]byte
}

// A match appends a value made from those of an object, which has the names that the match was made for.
type match func(dst []byte, values [][]byte) ([]byte, error)

func newMatcher(target reflect.Type, column string, columns []block.Column) *matcher {
	return &matcher{target: target, column: column, columns: columns, matches: map[string]match{}}
}

func (m *matcher) fit(dst, src []byte) (out, rest []byte, err error) {
	var header codec.Token
	if rest, err = header.Read(src); err != nil || header.Kind != codec.Map {
		return copyValue(dst, src)
	}
	if rest, err = m.split(rest, header.Len()); err != nil {
		return nil, nil, err
	}
	found := m.matches[string(m.names)]
	if found == nil {
		if found, err = m.match(); err != nil {
			return nil, nil, err
		}
		if len(m.matches) == maxMatches {
			clear(m.matches)
		}
		m.matches[string(m.names)] = found
	}
	dst, err = found(dst, m.values)
	return dst, rest, err
}

func (m *matcher) split(src []byte, count int) (rest []byte, err error) {
	m.names, m.values = m.names[:0], m.values[:0]
	for ; count > 0 && err == nil; count-- {
		if m.names, src, err = copyValue(m.names, src); err == nil {
			rest, err = codec.Skip(src)
			m.values, src = append(m.values, src[:len(src)-len(rest)]), rest
		}
	}
	return src, err
}

// match binds the struct to the names of the current object, which the file's other columns follow.
func (m *matcher) match() (match, error) {
	var columns []block.Column
	for names := m.names; len(names) > 0; {
		name, rest, err := codec.AppendText(nil, names)
		if err != nil {
			return nil, err
		}
		columns, names = append(columns, block.Column{Name: string(name)}), rest
	}
	for _, c := range m.columns {
		if !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	b := objectBinder{newBinder(columns, nil), m.column}
	found, err := b.structOf(m.target, "")
	if err == nil && len(b.used) == 0 && len(m.columns) > 0 {
		return nil, fmt.Errorf("no column matches any field of %v; %s", m.target, b.listing())
	}
	return found, err
}

// An objectBinder is a binder whose cells are msgpack values.
type objectBinder struct {
	*binder
	within string // the column of the object
}

func (b objectBinder) path(name string) string { return strings.TrimPrefix(b.within+"."+name, ".") }

func (b objectBinder) listing() string {
	if b.within == "" {
		return "the file has " + List(b.names())
	}
	return fmt.Sprintf("column %q has %s", b.within, List(b.names()))
}

// structOf binds a struct whose columns' names start with prefix.
func (b objectBinder) structOf(t reflect.Type, prefix string) (match, error) {
	fields, err := codec.Fields(t)
	if err != nil {
		return nil, err
	}
	var keys [][]byte
	var parts []match
	for _, f := range fields {
		part, err := b.field(f.Type, prefix+f.Name, isOptional(t, f))
		switch {
		case err != nil:
			return nil, err
		case part != nil:
			keys, parts = append(keys, msgp.AppendString(nil, f.Name)), append(parts, part)
		case !isOptional(t, f):
			return nil, errNoColumn(b.path(prefix+f.Name), b.listing())
		}
	}
	return func(dst []byte, values [][]byte) (_ []byte, err error) {
		dst = msgp.AppendMapHeader(dst, uint32(len(parts)))
		for i := 0; i < len(parts) && err == nil; i++ {
			dst, err = parts[i](append(dst, keys[i]...), values)
		}
		return dst, err
	}, nil
}

// field binds a field to the column of its name, or a struct to dotted ones. It returns nil if there are none.
// A field that may have no column may also be null, which is how Parquet leaves it out of one row.
func (b objectBinder) field(t reflect.Type, name string, optional bool) (match, error) {
	i, err := b.lookUp(name)
	switch {
	case err == nil && i < 0 && b.isDotted(t, name):
		return b.dotted(t, name+".")
	case err != nil || i < 0:
		return nil, err
	}
	b.used = append(b.used, i)
	fit := fitterFor(t, b.path(b.columns[i].Name))
	return func(dst []byte, values [][]byte) (_ []byte, err error) {
		value := valueAt(values, i)
		if optional && msgp.IsNil(value) {
			return msgp.AppendNil(dst), nil
		}
		dst, _, err = fit(dst, value)
		return dst, err
	}, nil
}

// dotted binds a struct, or a pointer to one that stays nil where all its columns are null.
func (b objectBinder) dotted(t reflect.Type, prefix string) (match, error) {
	before := len(b.used)
	whole, err := b.structOf(deref(t), prefix)
	if err != nil || t.Kind() != reflect.Pointer {
		return whole, err
	}
	own := b.used[before:]
	return func(dst []byte, values [][]byte) ([]byte, error) {
		if !slices.ContainsFunc(own, func(i int) bool { return !msgp.IsNil(valueAt(values, i)) }) {
			return msgp.AppendNil(dst), nil
		}
		return whole(dst, values)
	}, nil
}

// valueAt gives null for a column that the object leaves out.
func valueAt(values [][]byte, i int) []byte {
	if i >= len(values) {
		return null
	}
	return values[i]
}
