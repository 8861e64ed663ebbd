package table

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// Fit returns a value as a canonical cell of a type, if that loses nothing.
func Fit(t column.Type, value codec.Raw) (cell codec.Raw, ok bool) {
	v, ok := parse(value)
	if ok {
		cell, ok = fitter{}.appendCell(nil, &t, &v)
	}
	if !ok {
		return nil, false
	}
	return cell, true
}

// A fitter turns values into cells. When a value does not fit, it may have appended part of one.
type fitter struct {
	declared bool // so a struct's type may leave out fields on purpose
}

func (f fitter) appendCell(dst []byte, t *column.Type, v *value) (out []byte, ok bool) {
	if v.null() {
		return msgp.AppendNil(dst), true
	}
	switch t.Kind {
	case column.Boolean:
		return msgp.AppendBool(dst, v.Uint() != 0), v.Kind == codec.Bool
	case column.Varchar:
		if v.Kind != codec.String || !utf8.Valid(v.Data) {
			return dst, false
		}
		return msgp.AppendStringFromBytes(dst, v.Data), true
	case column.Blob:
		if v.Kind != codec.Bytes {
			return dst, false
		}
		return msgp.AppendBytes(dst, v.Data), true
	case column.Double:
		return msgp.AppendFloat64(dst, v.Float()), fitsFloat(v, 64)
	case column.Float:
		return msgp.AppendFloat32(dst, float32(v.Float())), fitsFloat(v, 32)
	case column.Decimal:
		return appendDecimal(dst, t, v)
	case column.Timestamp, column.TimestampTZ, column.TimestampNS:
		return appendTimestamp(dst, t.Kind, v)
	case column.Date:
		return appendDate(dst, v)
	case column.Time:
		return appendTime(dst, v)
	case column.Interval:
		return appendInterval(dst, v)
	case column.UUID:
		return appendUUID(dst, v)
	case column.JSON:
		return appendJSON(dst, v)
	case column.List:
		return f.appendList(dst, t.Elem, v)
	case column.Struct:
		return f.appendStruct(dst, t.Fields, v)
	case column.Other:
		return append(dst, v.raw...), true
	}
	return appendWhole(dst, t.Kind, v)
}

func appendUUID(dst []byte, v *value) (out []byte, ok bool) {
	const size = 36 // the form with hyphens, which is one of several that package uuid reads
	if v.Kind != codec.String || len(v.Data) != size {
		return dst, false
	}
	_, err := uuid.ParseBytes(v.Data)
	return msgp.AppendStringFromBytes(dst, appendFolded(make([]byte, 0, size), v.Data)), err == nil
}

func appendJSON(dst []byte, v *value) (out []byte, ok bool) {
	start := len(dst)
	dst, _, err := codec.AppendJSON(dst, v.raw)
	if err != nil {
		return dst, false
	}
	if text := dst[start:]; bytes.Contains(text, strayByte) {
		dst = append(dst[:start], spellStrayBytes(text)...)
	}
	var room [msgp.StringPrefixSize]byte
	return slices.Insert(dst, start, appendStringHeader(room[:0], len(dst)-start)...), true
}

// strayByte begins the escape that package codec writes for a byte that is not UTF-8.
var strayByte = []byte(`\udc`)

// spellStrayBytes turns those escapes, which DuckDB refuses, into plain text.
func spellStrayBytes(text []byte) (spelled []byte) {
	for len(text) > 0 {
		size := 1
		if bytes.HasPrefix(text, strayByte) {
			spelled = append(spelled, '\\')
		} else if text[0] == '\\' {
			size = 2
		}
		spelled, text = append(spelled, text[:size]...), text[size:]
	}
	return spelled
}

// appendStringHeader appends the shortest one, which package msgp writes only along with its string.
func appendStringHeader(dst []byte, size int) []byte {
	if size < 32 {
		return append(dst, 0xa0|byte(size))
	}
	const bin8, str8 = 0xc4, 0xd9
	start := len(dst)
	dst = msgp.AppendBytesHeader(dst, uint32(size))
	dst[start] += str8 - bin8
	return dst
}

func (f fitter) appendList(dst []byte, elem *column.Type, v *value) (out []byte, ok bool) {
	if v.Kind != codec.List {
		return dst, false
	}
	dst = msgp.AppendArrayHeader(dst, uint32(v.Len()))
	var element value // in the loop, it would escape
	for _, element = range v.elements() {
		if dst, ok = f.appendCell(dst, elem, &element); !ok {
			return dst, false
		}
	}
	return dst, true
}

func (f fitter) appendStruct(dst []byte, fields []column.Column, v *value) (out []byte, ok bool) {
	if v.Kind != codec.Map {
		return dst, false
	}
	var room [8]value
	values := slices.Grow(room[:0], len(fields))[:len(fields)]
	for name, element := range v.entries() {
		switch at := slices.IndexFunc(fields, func(c column.Column) bool { return name.named(c.Name) }); {
		case at >= 0 && values[at].raw == nil:
			values[at] = element
		case at >= 0 || !f.declared:
			return dst, false
		}
	}
	dst = msgp.AppendMapHeader(dst, uint32(len(fields)))
	for i := range fields {
		if dst, ok = f.appendCell(msgp.AppendString(dst, fields[i].Name), &fields[i].Type, &values[i]); !ok {
			return dst, false
		}
	}
	return dst, true
}
