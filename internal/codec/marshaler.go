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

// isText reports whether t travels as its text. A wrapper such as struct{ time.Time } inherits
// both pairs of methods, and usually exists to replace the JSON pair, so there that pair wins.
func isText(t reflect.Type) bool {
	wrapper := t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous
	return has[textual](t) && (!wrapper || !has[jsonable](t))
}

func marshals(t reflect.Type) bool { return has[textual](t) || has[jsonable](t) }

func unmarshals(t reflect.Type) bool {
	return has[encoding.TextUnmarshaler](t) || has[json.Unmarshaler](t)
}

func canBeNil(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Map }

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
		if tok.Kind == Nil && canBeNil(t) {
			return rest, nil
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
		null := msgp.IsNil(src)
		text, rest, err := appendJSON(nil, src, s)
		if err != nil || null && canBeNil(t) {
			return rest, err
		}
		v := methodsAt[json.Unmarshaler](t, p)
		if err := v.UnmarshalJSON(text); err != nil {
			return nil, fmt.Errorf("expected a %s, got %s: %w", t, shorten(string(text)), err)
		}
		if null && s.typed && !printsNull(v) {
			return nil, s.refuse(Token{Kind: Nil}, "a "+t.String())
		}
		return rest, nil
	}
}

// printsNull tells a type that can hold null from one that, by convention, ignored it.
func printsNull(v json.Unmarshaler) bool {
	text, err := json.Marshal(v)
	return err == nil && string(text) == "null"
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
	case has[json.Unmarshaler](t) && isText(t):
		typed = orAsPrinted(t, jsonDecoder(t), sent)
	case has[json.Unmarshaler](t):
		typed = jsonDecoder(t)
	case has[encoding.TextUnmarshaler](t):
		typed = textDecoder(t)
	default:
		return sent
	}
	return func(src []byte, p unsafe.Pointer, s scope) ([]byte, error) {
		if s.typed {
			return typed(src, p, s)
		}
		return sent(src, p, s)
	}
}

// orAsPrinted gives a string a second chance, so that whatever is printed can be typed back.
func orAsPrinted(t reflect.Type, typed, printed decoder) decoder {
	return func(src []byte, p unsafe.Pointer, s scope) ([]byte, error) {
		rest, err := typed(src, p, s)
		if err == nil || msgp.NextType(src) != msgp.StrType {
			return rest, err
		}
		valueAt(t, p).SetZero()
		return printed(src, p, s)
	}
}
