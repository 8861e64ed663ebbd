package sqlclient

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

var timeType = reflect.TypeFor[time.Time]()

// fitRow returns the shape in which package codec reads a row as a t.
func fitRow(columns []column.Column, t reflect.Type) (Shape, error) {
	switch t = pointee(t); {
	case t == reflect.TypeFor[[]any]():
		return row(msgp.AppendArrayHeader(nil, uint32(len(columns))), fitCells(columns, t.Elem())), nil
	case t.Kind() == reflect.Map:
		return object(Names(columns), fitCells(columns, t.Elem())), nil
	case hasFields(t):
		shape, err := fitStruct(columns, t)
		if kind := columns[0].Type.Kind; err == nil || len(columns) > 1 || (kind != column.Struct && kind != column.JSON) {
			return shape, err
		}
	case len(columns) > 1:
		return nil, fmt.Errorf("a %s takes one column, but there are %d: %s; use a struct, a map or a []any",
			t, len(columns), strings.Join(Names(columns), ", "))
	}
	return row(nil, fitCells(columns, t)), nil
}

func fitCells(columns []column.Column, t reflect.Type) []Shape {
	cells := make([]Shape, len(columns))
	for i, c := range columns {
		cells[i] = fitCell(c.Type, t)
	}
	return cells
}

func fitStruct(columns []column.Column, t reflect.Type) (Shape, error) {
	names, cells := make([]string, len(columns)), make([]Shape, len(columns))
	for i, c := range columns {
		field, ok := fieldOf(t, c.Name)
		if !ok {
			return nil, fmt.Errorf("%s has no field for the column %q; add one, or name the column with AS", t, c.Name)
		}
		if slices.Contains(names[:i], field.Name) {
			return nil, fmt.Errorf("two columns would fill the field %s of %s; rename one with AS", field.Name, t)
		}
		names[i], cells[i] = field.Name, fitCell(c.Type, field.Type)
	}
	return object(names, cells), nil
}

// fieldOf finds a field as package codec does: by its name, or else by that in another letter case.
func fieldOf(t reflect.Type, name string) (codec.Field, bool) {
	fields, _ := codec.Fields(t) // a type that has a codec has fields
	i := slices.IndexFunc(fields, func(f codec.Field) bool { return f.Name == name })
	if i < 0 {
		i = slices.IndexFunc(fields, func(f codec.Field) bool { return strings.EqualFold(f.Name, name) })
	}
	if i < 0 {
		return codec.Field{}, false
	}
	return fields[i], true
}

// fitCell returns the shape that makes up for what package codec cannot know without a cell's SQL type.
func fitCell(from column.Type, to reflect.Type) Shape {
	switch to = pointee(to); {
	case from.Kind == column.Date && to == timeType:
		return scalar(dateAsTime)
	case from.Kind.Numeric() && takesText(to):
		return numberAsText
	case from.Kind == column.Decimal && from.Scale > 0 && to.Kind() == reflect.Interface:
		return scalar(decimalAsFloat) // or else 1.00 would be an integer among floats
	case from.Kind == column.List:
		return fitList(from, to)
	case from.Kind == column.Struct:
		return fitFields(from, to)
	}
	return unchanged
}

func fitList(from column.Type, to reflect.Type) Shape {
	if to.Kind() == reflect.Slice || to.Kind() == reflect.Array {
		to = to.Elem()
	}
	element := fitCell(*from.Elem, to)
	return container(1, func(int) Shape { return element })
}

func fitFields(from column.Type, to reflect.Type) Shape {
	var parts []Shape // a name, its value, and so on
	for _, f := range from.Fields {
		parts = append(parts, unchanged, fitCell(f.Type, memberType(to, f.Name)))
	}
	return container(2, func(i int) Shape { return parts[i%len(parts)] })
}

func memberType(t reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	if hasFields(t) {
		if field, ok := fieldOf(t, name); ok {
			return field.Type
		}
	}
	return reflect.TypeFor[any]()
}

// container reshapes the parts of a list or a map, which has width of them to an element.
func container(width int, part func(i int) Shape) Shape {
	return func(dst, src []byte) (out, rest []byte, err error) {
		var header codec.Token
		if rest, err = header.Read(src); err != nil || (header.Kind != codec.List && header.Kind != codec.Map) {
			return unchanged(dst, src)
		}
		dst = append(dst, src[:len(src)-len(rest)]...)
		for i := 0; i < width*header.Len() && err == nil; i++ {
			dst, rest, err = part(i)(dst, rest)
		}
		return dst, rest, err
	}
}

// scalar leaves alone NULL and what convert declines, for the decoder to judge.
func scalar(convert func(dst []byte, cell *codec.Token) ([]byte, bool)) Shape {
	return func(dst, src []byte) (out, rest []byte, err error) {
		var cell codec.Token
		if rest, err = cell.Read(src); err != nil {
			return nil, nil, err
		}
		if out, ok := convert(dst, &cell); ok {
			return out, rest, nil
		}
		return unchanged(dst, src)
	}
}

func dateAsTime(dst []byte, cell *codec.Token) ([]byte, bool) {
	midnight, err := time.Parse(time.DateOnly, string(cell.Data))
	return msgp.AppendTimeExt(dst, midnight), err == nil
}

func decimalAsFloat(dst []byte, cell *codec.Token) ([]byte, bool) {
	return msgp.AppendFloat64(dst, cell.Float()), cell.Kind.Numeric()
}

func numberAsText(dst, src []byte) (out, rest []byte, err error) {
	if msgp.IsNil(src) {
		return unchanged(dst, src)
	}
	text, rest, err := codec.AppendText(nil, src)
	return msgp.AppendStringFromBytes(dst, text), rest, err
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// takesText reports whether t is a string, or a number with a spelling of its own such as big.Int.
func takesText(t reflect.Type) bool {
	return (t.Kind() == reflect.String && t != reflect.TypeFor[json.Number]()) ||
		(t.Kind() == reflect.Struct && implements[encoding.TextUnmarshaler](t))
}

func hasFields(t reflect.Type) bool { return t.Kind() == reflect.Struct && !codec.Opaque(t) }
