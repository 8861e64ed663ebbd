package source

import (
	"fmt"
	"strings"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/table"
)

// A Record is a map whose fields can be made into cells. The zero value has no fields.
type Record struct{ members []member }

type member struct {
	name  []byte
	value codec.Raw
}

// Reset makes r the record that value holds, which it aliases.
func (r *Record) Reset(value codec.Raw) (err error) {
	r.members, err = appendMembers(r.members[:0], value)
	return err
}

// AppendCell appends the cell of a column, which is NULL if the record has no field for it.
func (r *Record) AppendCell(dst []byte, f *object.Field) ([]byte, error) {
	value, err := find(r.members, f.External)
	if err != nil {
		return dst, err
	}
	return AppendField(dst, f, value)
}

// AppendField is [AppendCell] with an error that names the column.
func AppendField(dst []byte, f *object.Field, value codec.Raw) ([]byte, error) {
	dst, ok := AppendCell(dst, &f.Type, value)
	if !ok {
		return dst, Misfit(&f.Column, table.Excerpt(value))
	}
	return dst, nil
}

func appendMembers(members []member, record codec.Raw) ([]member, error) {
	var head, name codec.Token
	rest, err := head.Read(record)
	if err != nil || head.Kind != codec.Map {
		return members, fmt.Errorf("%s is not an object with named fields", table.Excerpt(record))
	}
	for range head.Len() {
		var key, value codec.Raw
		if key, rest, err = codec.Cut(rest); err == nil {
			value, rest, err = codec.Cut(rest)
		}
		if err != nil {
			return members, err
		}
		if _, err := name.Read(key); err == nil && name.Kind == codec.String {
			members = append(members, member{name.Data, value})
		}
	}
	return members, nil
}

// find returns the value of the member with a name, or else with that name in another case, or else nil.
func find(members []member, name string) (codec.Raw, error) {
	var exact, alike match
	for _, m := range members {
		switch {
		case len(m.name) != len(name):
		case string(m.name) == name:
			exact = match{m.value, exact.count + 1}
		case strings.EqualFold(string(m.name), name):
			alike = match{m.value, alike.count + 1}
		}
	}
	if exact.count == 0 {
		exact = alike
	}
	if exact.count > 1 {
		return nil, fmt.Errorf("more than one field is named %q, ignoring case", name)
	}
	return exact.value, nil
}

type match struct {
	value codec.Raw
	count int
}
