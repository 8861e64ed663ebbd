package record

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record/sheet"
)

// A fitter appends the value at the front of src in the form that its type takes, and returns what follows it.
type fitter func(dst, src []byte) (out, rest []byte, err error)

func hasFields(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !readsItself(t) && !t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// fitterFor returns the fitter for values of type t in the named column.
func fitterFor(t reflect.Type, column string) fitter {
	fit := valueFitter(t, column)
	nullable := holdsNull(t)
	return func(dst, src []byte) ([]byte, []byte, error) {
		switch {
		case !msgp.IsNil(src):
			return fit(dst, src)
		case !nullable:
			return nil, nil, fmt.Errorf("%s is null; to allow that, use *%v in place of %[2]v", describeColumn(column), t)
		}
		return msgp.AppendNil(dst), src[1:], nil
	}
}

func describeColumn(name string) string {
	if name == "" {
		return "the row"
	}
	return fmt.Sprintf("column %q", name)
}

// holdsNull is true of the types that take an empty CSV cell, and of those that read JSON's null themselves.
func holdsNull(t reflect.Type) bool {
	return slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.String, reflect.Slice, reflect.Map}, t.Kind()) ||
		implements[json.Unmarshaler](t) && !implements[encoding.TextUnmarshaler](t)
}

// valueFitter is fitterFor for a value that is not null.
func valueFitter(t reflect.Type, column string) fitter {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[codec.Raw](), t == reflect.TypeFor[json.Number](), t == reflect.TypeFor[time.Time]():
		return copyValue
	case t == reflect.TypeFor[time.Duration]():
		return fitDuration
	case implements[encoding.TextUnmarshaler](t) && implements[encoding.TextMarshaler](t), kind == reflect.String:
		return fitText
	case readsItself(t):
		return copyValue
	case kind == reflect.Pointer:
		return lazily(t.Elem(), column)
	case hasFields(t):
		return newMatcher(t, column, nil).fit
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		return collectionFitter(lazily(t.Elem(), column))
	case kind == reflect.Float32, kind == reflect.Float64, kind == reflect.Interface:
		return exactFitter(t, column)
	}
	return copyValue
}

// lazily is fitterFor where t may contain itself.
func lazily(t reflect.Type, column string) fitter {
	fit := sync.OnceValue(func() fitter { return fitterFor(t, column) })
	return func(dst, src []byte) ([]byte, []byte, error) { return fit()(dst, src) }
}

// copyValue also serves for a value that does not fit its type, which the codec then refuses.
func copyValue(dst, src []byte) (out, rest []byte, err error) {
	rest, err = codec.Skip(src)
	return append(dst, src[:len(src)-len(rest)]...), rest, err
}

// fitText writes a number, bool or time as its text.
func fitText(dst, src []byte) (out, rest []byte, err error) {
	var t codec.Token
	if _, err := t.Read(src); err != nil || !t.Kind.Numeric() && t.Kind != codec.Bool && t.Kind != codec.Time {
		return copyValue(dst, src)
	}
	text, rest, err := codec.AppendText(make([]byte, 0, 64), src)
	return msgp.AppendStringFromBytes(dst, text), rest, err
}

// fitDuration reads text such as a time of day.
func fitDuration(dst, src []byte) (out, rest []byte, err error) {
	if text, rest, err := msgp.ReadStringZC(src); err == nil {
		if d, err := sheet.Duration(alias(text)); err == nil {
			return msgp.AppendInt64(dst, int64(d)), rest, nil
		}
	}
	return copyValue(dst, src)
}

// collectionFitter fits the elements of a list, or the values of a map.
func collectionFitter(element fitter) fitter {
	return func(dst, src []byte) (out, rest []byte, err error) {
		var t codec.Token
		if rest, err = t.Read(src); err != nil || t.Kind != codec.List && t.Kind != codec.Map {
			return copyValue(dst, src)
		}
		dst = append(dst, src[:len(src)-len(rest)]...)
		for i := 0; i < t.Len() && err == nil; i++ {
			if t.Kind == codec.Map {
				dst, rest, err = copyValue(dst, rest)
			}
			if err == nil {
				dst, rest, err = element(dst, rest)
			}
		}
		return dst, rest, err
	}
}

// exactFitter refuses a number that would be rounded in a float, or anywhere within an any.
func exactFitter(into reflect.Type, column string) fitter {
	bits, isFloat := 64, into.Kind() != reflect.Interface
	if isFloat {
		bits = into.Bits()
	}
	return func(dst, src []byte) (out, rest []byte, err error) {
		dst, rest, err = copyValue(dst, src)
		for value := src[:len(src)-len(rest)]; len(value) > 0 && err == nil; {
			var t codec.Token
			number := value
			if value, err = t.Read(value); err == nil && (t.Kind == codec.Decimal || isFloat && t.Kind.Numeric()) && !t.FitsFloat(bits) {
				text, _, _ := codec.AppendText(nil, number) // it has just been read
				err = fmt.Errorf("%s (%v): %s has more digits than a float%d holds; take a string or a json.Number",
					describeColumn(column), into, text, bits)
			}
		}
		return dst, rest, err
	}
}
