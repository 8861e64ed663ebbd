package table

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// midnight is left off the text of a time in a key, as `cache load` leaves it off.
const midnight = "T00:00:00Z"

// Keyable reports whether a part of a key can have a type: values that SQL holds equal must have one text.
func Keyable(t column.Type) bool {
	switch t.Kind {
	case column.Float, column.Double, column.Interval, column.JSON, column.List, column.Struct:
		return false
	}
	return true
}

// KeyText returns the part of a key that SQL is certain to hold equal to a value, and to no other
// part, in a column of this type. An integer has none in a VARCHAR column, where '05' = 5.
func KeyText(t column.Type, value codec.Raw) (text string, ok bool) {
	switch v, ok := parse(value); {
	case !ok:
		return "", false
	case v.Kind == codec.String && (t.Kind.Whole() || t.Kind == column.Varchar || t.Kind == column.UUID || t.Kind == column.Date),
		t.Kind.Whole() && (v.Kind == codec.Int || v.Kind == codec.Uint || v.Kind == codec.Decimal):
		text = partText(&v)
	default:
		return "", false
	}
	if _, ok := appendPart(nil, &t, text); !ok {
		return "", false
	}
	return text, true
}

// partText returns a scalar as a part of a key.
func partText(v *value) string {
	switch v.Kind {
	case codec.Bytes:
		return string(v.Data)
	case codec.Time:
		when, _ := v.Instant()
		return strings.TrimSuffix(when.Format(time.RFC3339Nano), midnight)
	}
	text, _, _ := codec.AppendText(make([]byte, 0, 48), v.raw)
	return string(text)
}

// appendPart appends a part of a key as a cell, if the part is that cell's text.
func appendPart(dst []byte, t *column.Type, text string) (out []byte, ok bool) {
	if t.Kind == column.Varchar || t.Kind == column.Other {
		return msgp.AppendString(dst, text), utf8.ValidString(text)
	}
	if t.Kind.Whole() {
		if n, ok := parseInt(text); ok {
			return appendInt(dst, t.Kind, n)
		}
	}
	v, ok := parse(appendMeaning(make([]byte, 0, 48), t.Kind, text))
	if !ok || v.null() || !Keyable(*t) {
		return dst, false
	}
	start := len(dst)
	if dst, ok = (fitter{}).appendCell(dst, t, &v); !ok {
		return dst, false
	}
	cell, _ := parse(dst[start:])
	return dst, spells(&cell, text)
}

// spells reports whether text is a scalar's [partText].
func spells(v *value, text string) bool {
	if v.Kind == codec.String {
		return string(v.Data) == text
	}
	return partText(v) == text
}

// appendMeaning appends the value that a part of a key would stand for in a column of this kind.
func appendMeaning(dst []byte, kind column.Kind, text string) []byte {
	switch {
	case kind == column.Blob:
		return msgp.AppendBytes(dst, []byte(text))
	case kind == column.Boolean || kind.Numeric():
		raw, _ := codec.FromJSON[codec.Raw]([]byte(text))
		return append(dst, raw...)
	case len(text) == len(time.DateOnly) && (kind == column.Timestamp || kind == column.TimestampNS || kind == column.TimestampTZ):
		text += midnight
	}
	return msgp.AppendString(dst, text)
}

// parseInt reads an integer in its one canonical spelling.
func parseInt(text string) (n int64, ok bool) {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || digits[0] < '1' || digits[0] > '9' {
		return 0, text == "0"
	}
	if n = natural(text); n > 0 {
		return n, true
	}
	if strings.Trim(digits, "0123456789") != "" { // strconv would allocate an error
		return 0, false
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// agrees reports whether a field repeats the part of a key that has this text and this cell.
// It may do so in another type: the key 5 is also the key "5".
func agrees(field *value, t *column.Type, text string, cell []byte) bool {
	if field.null() || bytes.Equal(field.raw, cell) || spells(field, text) {
		return true
	}
	if field.Kind == codec.Time {
		key, _ := parse(appendMeaning(nil, column.Timestamp, text))
		a, _ := field.Instant()
		if b, ok := key.Instant(); ok {
			return a.Equal(b)
		}
	}
	own, ok := fitter{}.appendCell(nil, t, field)
	return ok && bytes.Equal(own, cell)
}
