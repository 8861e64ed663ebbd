package record

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
)

// A filler sets the zero value at p from the cells of a row.
type filler func(p unsafe.Pointer, cells []string) error

// A binder matches the parts of a type with the columns of a file.
type binder struct {
	columns []block.Column
	folded  []string // the columns' names
	used    []int    // the columns bound so far
	json    *jsonDecoder
}

func newBinder(columns []block.Column, json *jsonDecoder) *binder {
	b := &binder{columns: columns, json: json}
	for _, c := range columns {
		b.folded = append(b.folded, Fold(c.Name))
	}
	return b
}

// Fold removes what people vary in a name: letter case, spaces, underscores and hyphens.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// record returns the filler of a whole record.
func (b *binder) record(t reflect.Type) (filler, error) {
	switch {
	case t == reflect.TypeFor[Cells]():
		return func(p unsafe.Pointer, cells []string) error { *(*Cells)(p) = cells[:len(b.columns)]; return nil }, nil
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return b.mapOf(t)
	case deref(t).Kind() != reflect.Struct:
		return nil, fmt.Errorf("a CSV row cannot be read as %v; take a struct or a map, or a string for plain lines", t)
	}
	fill, err := b.structOf(deref(t), "")
	switch {
	case err != nil:
		return nil, err
	case len(b.used) == 0:
		return nil, fmt.Errorf("no column matches any field of %v; %s", t, b.listing())
	case t.Kind() == reflect.Pointer:
		return func(p unsafe.Pointer, cells []string) error { return fill(allocate(t, p), cells) }, nil
	}
	return fill, nil
}

// structOf binds a struct whose columns' names start with prefix.
func (b *binder) structOf(t reflect.Type, prefix string) (filler, error) {
	fields, err := codec.Fields(t)
	if err != nil {
		return nil, err
	}
	var fills []filler
	var bound []codec.Field
	for _, f := range fields {
		fill, err := b.field(f.Type, prefix+f.Name)
		switch {
		case err != nil:
			return nil, err
		case fill != nil:
			fills, bound = append(fills, fill), append(bound, f)
		case !isOptional(t, f):
			return nil, errNoColumn(prefix+f.Name, b.listing())
		}
	}
	return func(p unsafe.Pointer, cells []string) error {
		for i, fill := range fills {
			if err := fill(bound[i].Reach(p), cells); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func errNoColumn(field, listing string) error {
	return fmt.Errorf("no column for field %q; %s; name the column in the field's json tag, "+
		"or make the field a pointer if it may be absent", field, listing)
}

// isOptional reports whether the field f of struct t may have no column.
func isOptional(t reflect.Type, f codec.Field) bool {
	return f.Type.Kind() == reflect.Pointer || f.Indirect() || f.OmitEmpty || f.OmitZero || !t.FieldByIndex(f.Index).IsExported()
}

// field binds a field to the column of its name, or a struct to those under it. It returns nil if there are none.
func (b *binder) field(t reflect.Type, name string) (filler, error) {
	if b.isDotted(t, name) {
		return b.nested(t, name+".")
	}
	i, err := b.lookUp(name)
	if err != nil || i < 0 {
		return nil, err
	}
	return b.column(t, i), nil
}

// isDotted reports whether t is a struct with columns under its name, such as address.city.
func (b *binder) isDotted(t reflect.Type, name string) bool {
	prefix := Fold(name) + "."
	return deref(t).Kind() == reflect.Struct && !readsItself(deref(t)) &&
		slices.ContainsFunc(b.folded, func(column string) bool { return strings.HasPrefix(column, prefix) })
}

// lookUp returns the index of the column that a field's name stands for, or -1.
func (b *binder) lookUp(name string) (int, error) {
	found := b.find(func(i int) bool { return b.columns[i].Name == name })
	if len(found) == 0 {
		found = b.find(func(i int) bool { return b.folded[i] == Fold(name) })
	}
	switch len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	}
	return -1, duplicate(found[0], found[1], name)
}

func (b *binder) find(matches func(int) bool) (found []int) {
	for i := range b.columns {
		if matches(i) {
			found = append(found, i)
		}
	}
	return found
}

// nested binds a struct, or a pointer to one that stays nil where all its cells are empty.
func (b *binder) nested(t reflect.Type, prefix string) (filler, error) {
	before := len(b.used)
	fill, err := b.structOf(deref(t), prefix)
	if err != nil || t.Kind() != reflect.Pointer {
		return fill, err
	}
	own := b.used[before:]
	return func(p unsafe.Pointer, cells []string) error {
		if !slices.ContainsFunc(own, func(i int) bool { return cells[i] != "" }) {
			return nil
		}
		return fill(allocate(t, p), cells)
	}, nil
}

func (b *binder) column(t reflect.Type, i int) filler {
	b.used = append(b.used, i)
	name, set := b.columns[i].Name, setterFor(t, b.columns[i], b.json)
	return func(p unsafe.Pointer, cells []string) error {
		if err := set(p, cells[i]); err != nil {
			return cellError(name, t, cells[i], err)
		}
		return nil
	}
}

// ColumnName returns the name of the column at index i. One with no name is called by its number, as in column3.
func ColumnName(c block.Column, i int) string { return cmp.Or(c.Name, "column"+strconv.Itoa(i+1)) }

// mapOf binds every column.
func (b *binder) mapOf(t reflect.Type) (filler, error) {
	keys, fills, seen := make([]reflect.Value, len(b.columns)), make([]filler, len(b.columns)), map[string]int{}
	for i, c := range b.columns {
		name := ColumnName(c, i)
		if first, ok := seen[name]; ok {
			return nil, duplicate(first, i, name)
		}
		seen[name], keys[i], fills[i] = i, reflect.ValueOf(name).Convert(t.Key()), b.column(t.Elem(), i)
	}
	value := reflect.New(t.Elem())
	return func(p unsafe.Pointer, cells []string) error {
		m := reflect.MakeMapWithSize(t, len(keys))
		for i, key := range keys {
			value.Elem().SetZero()
			if err := fills[i](value.UnsafePointer(), cells); err != nil {
				return err
			}
			m.SetMapIndex(key, value.Elem())
		}
		reflect.NewAt(t, p).Elem().Set(m)
		return nil
	}, nil
}

func duplicate(first, second int, name string) error {
	return fmt.Errorf("columns %d and %d are both %q; rename one of them", first+1, second+1, name)
}

func (b *binder) listing() string { return "the header has " + List(b.names()) }

func (b *binder) names() (names []string) {
	for _, c := range b.columns {
		names = append(names, c.Name)
	}
	return names
}

// List quotes names for a message, or the first of them if they are many.
func List(names []string) string {
	const most = 40
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Excerpt(name))
	}
	if more := len(names) - most; more > 0 {
		quoted = append(quoted, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(quoted, ", ")
}
