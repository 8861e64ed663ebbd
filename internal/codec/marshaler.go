package codec

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

// A type chooses its own encoding only with both methods of a pair; one alone could not come back.
type (
	textual interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
	jsonable interface {
		json.Marshaler
		json.Unmarshaler
	}
)

// has reports whether *t has the methods of I, and they speak for all of t. A struct that embeds
// time.Time beside other fields inherits a MarshalText that would drop those fields.
func has[I any](t reflect.Type) bool {
	methods := reflect.TypeFor[I]()
	if !reflect.PointerTo(t).Implements(methods) {
		return false
	}
	if t.Kind() != reflect.Struct {
		return true
	}
	for f := range t.Fields() {
		if inner := pointee(f.Type); f.Anonymous && reflect.PointerTo(inner).Implements(methods) {
			return t.NumField() == 1 && inner == f.Type && has[I](inner)
		}
	}
	return true
}

func marshals(t reflect.Type) bool { return has[textual](t) || has[jsonable](t) }

func unmarshals(t reflect.Type) bool {
	return has[encoding.TextUnmarshaler](t) || has[json.Unmarshaler](t)
}

// methodsAt returns the t at p as an I.
func methodsAt[I any](t reflect.Type, p unsafe.Pointer) I { return reflect.NewAt(t, p).Interface().(I) }

func textEncoder(t reflect.Type) encoder {
	return func(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
		text, err := methodsAt[encoding.TextMarshaler](t, p).MarshalText()
		if err != nil {
			return nil, fmt.Errorf("%s.MarshalText: %w", t, err)
		}
		return msgp.AppendStringFromBytes(dst, text), nil
	}
}

func textDecoder(t reflect.Type) decoder {
	want := "a string that holds a " + t.String()
	return func(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
		var tok Token
		if rest, err = tok.Read(src); err != nil {
			return nil, err
		}
		if tok.Kind != String && tok.Kind != Bytes {
			return rest, s.refuse(tok, want)
		}
		if err := methodsAt[encoding.TextUnmarshaler](t, p).UnmarshalText(tok.Data); err != nil {
			return nil, fmt.Errorf("%w: %w", s.refuse(tok, want), err)
		}
		return rest, nil
	}
}

func jsonEncoder(t reflect.Type) encoder {
	return func(dst []byte, p unsafe.Pointer, s scope) ([]byte, error) {
		text, err := methodsAt[json.Marshaler](t, p).MarshalJSON()
		if err == nil {
			dst, err = appendFromJSON(dst, text, s)
		}
		if err != nil {
			return nil, fmt.Errorf("%s.MarshalJSON: %w", t, err)
		}
		return dst, nil
	}
}

func jsonDecoder(t reflect.Type) decoder {
	return func(src []byte, p unsafe.Pointer, s scope) ([]byte, error) {
		text, rest, err := appendJSON(nil, src, s)
		if err != nil || msgp.IsNil(src) && !s.typed {
			return rest, err
		}
		if err := methodsAt[json.Unmarshaler](t, p).UnmarshalJSON(text); err != nil {
			return nil, fmt.Errorf("expected a %s, got %s: %w", t, shorten(string(text)), err)
		}
		return rest, nil
	}
}

// withTypedSpelling lets a person write a t in the way that t reads JSON, which need not be the
// way it travels: a big.Int is typed as a number and sent as a string.
func withTypedSpelling(t reflect.Type, sent decoder) decoder {
	var typed decoder
	switch {
	case t == timeType:
		return sent
	case t == reflect.TypeFor[time.Duration]():
		typed = decodeTypedDuration
	case has[json.Unmarshaler](t):
		typed = jsonDecoder(t)
	case has[encoding.TextUnmarshaler](t):
		typed = textDecoder(t)
	default:
		return sent
	}
	if has[textual](t) { // it is printed as a string, and what is printed can be typed
		typed = stringsTo(sent, typed)
	}
	nilable := t.Kind() == reflect.Slice || t.Kind() == reflect.Map
	return func(src []byte, p unsafe.Pointer, s scope) ([]byte, error) {
		if !s.typed {
			return sent(src, p, s)
		}
		if nilable && msgp.IsNil(src) {
			return src[1:], nil
		}
		return typed(src, p, s)
	}
}

// stringsTo hands strings and nil to one decoder, and everything else to another.
func stringsTo(text, other decoder) decoder {
	return func(src []byte, p unsafe.Pointer, s scope) ([]byte, error) {
		if msgp.IsNil(src) || msgp.NextType(src) == msgp.StrType {
			return text(src, p, s)
		}
		return other(src, p, s)
	}
}
