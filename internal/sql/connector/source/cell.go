package source

import (
	"encoding/base64"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record/sheet"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/table"
)

// AppendCell appends a value as a cell of a type. An empty value is NULL. Besides what [table.Fit]
// takes, a struct may leave out fields, and a string may spell what JSON has no other way to write.
func AppendCell(dst []byte, t *column.Type, value codec.Raw) (out []byte, ok bool) {
	if len(value) == 0 {
		return msgp.AppendNil(dst), true
	}
	var v codec.Token
	inside, err := v.Read(value)
	switch {
	case err != nil:
		return dst, false
	case t.Kind == column.Varchar && v.Kind == codec.String:
		return msgp.AppendStringFromBytes(dst, v.Data), utf8.Valid(v.Data)
	case t.Kind == column.List && v.Kind == codec.List:
		return appendList(dst, t.Elem, v.Len(), inside)
	case t.Kind == column.Struct && v.Kind == codec.Map:
		return appendStruct(dst, t.Fields, value)
	}
	cell, ok := table.Fit(*t, value)
	if !ok && v.Kind == codec.String {
		if meant, spelled := unspell(t.Kind, string(v.Data)); spelled {
			cell, ok = table.Fit(*t, meant)
		}
	}
	return append(dst, cell...), ok
}

func appendList(dst []byte, elem *column.Type, count int, elements []byte) (out []byte, ok bool) {
	dst = msgp.AppendArrayHeader(dst, uint32(count))
	for range count {
		element, rest, err := codec.Cut(elements)
		if dst, ok = AppendCell(dst, elem, element); !ok || err != nil {
			return dst, false
		}
		elements = rest
	}
	return dst, true
}

func appendStruct(dst []byte, fields []column.Column, record codec.Raw) (out []byte, ok bool) {
	members, err := appendMembers(make([]member, 0, 8), record)
	if err != nil {
		return dst, false
	}
	dst = msgp.AppendMapHeader(dst, uint32(len(fields)))
	for i := range fields {
		value, err := find(members, fields[i].Name)
		if dst, ok = AppendCell(msgp.AppendString(dst, fields[i].Name), &fields[i].Type, value); !ok || err != nil {
			return dst, false
		}
	}
	return dst, true
}

var oddFloats = map[string]float64{
	"NaN": math.NaN(), "+Inf": math.Inf(1), "-Inf": math.Inf(-1), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1),
}

// unspell returns the value that text stands for in a column of a kind.
func unspell(kind column.Kind, text string) (_ codec.Raw, ok bool) {
	switch kind {
	case column.Blob:
		data, err := base64.StdEncoding.DecodeString(text)
		return msgp.AppendBytes(nil, data), err == nil
	case column.Float, column.Double:
		f, ok := oddFloats[text]
		return msgp.AppendFloat32(nil, float32(f)), ok
	case column.Date, column.Timestamp, column.TimestampTZ, column.TimestampNS:
		when, err := sheet.YearFirstTime(text)
		return msgp.AppendTimeExt(nil, when), err == nil
	}
	return nil, false
}

// Misfit returns the error for a value, given as text, that its column cannot hold.
func Misfit(c *column.Column, text string) error {
	return fmt.Errorf("column %s: %s does not fit %s", column.Quote(c.Name), text, c.Type)
}

// AppendShown appends the value that a cell stands for, which differs where it holds JSON.
func AppendShown(dst []byte, c column.Column, cell codec.Raw) ([]byte, error) {
	if !c.Type.Holds(column.JSON) {
		return append(dst, cell...), nil
	}
	header := msgp.AppendArrayHeader(nil, 1)
	row, err := table.Show(nil, append(header, cell...), []column.Column{c})
	if err != nil {
		return dst, err
	}
	return append(dst, row[len(header):]...), nil
}
