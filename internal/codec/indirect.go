package codec

import (
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

func pointerPlan(t reflect.Type, elem *plan) plan {
	target := t.Elem()
	encode := func(dst []byte, p unsafe.Pointer, s scope) ([]byte, error) {
		if p = *(*unsafe.Pointer)(p); p == nil {
			return msgp.AppendNil(dst), nil
		}
		if !s.follow() {
			return nil, errTooDeep
		}
		return elem.encode(dst, p, s)
	}
	decode := func(src []byte, p unsafe.Pointer, s scope) ([]byte, error) {
		if msgp.IsNil(src) {
			return src[1:], nil
		}
		if !s.follow() {
			return nil, errTooDeep
		}
		fresh := reflect.New(target).UnsafePointer()
		*(*unsafe.Pointer)(p) = fresh
		return elem.decode(src, fresh, s)
	}
	return plan{encode, decode}
}

func encodeAny(dst []byte, p unsafe.Pointer, s scope) ([]byte, error) {
	switch v := (*(*any)(p)).(type) {
	case nil:
		return msgp.AppendNil(dst), nil
	case bool:
		return msgp.AppendBool(dst, v), nil
	case string:
		return msgp.AppendString(dst, v), nil
	case int:
		return encodeInteger[int](dst, unsafe.Pointer(&v), s)
	case int64:
		return encodeInteger[int64](dst, unsafe.Pointer(&v), s)
	case float64:
		return msgp.AppendFloat64(dst, v), nil
	case time.Time:
		return encodeAnyTime(dst, v)
	default:
		return encodeDynamic(dst, reflect.ValueOf(v), s)
	}
}

func encodeDynamic(dst []byte, v reflect.Value, s scope) ([]byte, error) {
	p, err := planOf(v.Type())
	if err != nil {
		return nil, err
	}
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	return p.encode(dst, addressable.UnsafePointer(), s)
}

func decodeAny(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	v := (*any)(p)
	switch t.Kind {
	case List:
		*v, rest, err = decodeAs[[]any](src, s)
	case Map:
		*v, rest, err = decodeAs[map[string]any](src, s)
	case Decimal:
		*v, err = decimalValue(t, s)
	default:
		*v = t.value()
	}
	return rest, err
}

func decodeAs[T any](src []byte, s scope) (v T, rest []byte, err error) {
	p, err := planOf(reflect.TypeFor[T]())
	if err == nil {
		rest, err = p.decode(src, unsafe.Pointer(&v), s)
	}
	return v, rest, err
}

func decimalValue(t Token, s scope) (any, error) {
	if kind, bits := t.whole(); kind != invalid {
		return (&Token{Kind: kind, bits: bits}).value(), nil
	}
	if f := t.Float(); !math.IsInf(f, 0) {
		return f, nil
	}
	return nil, s.refuse(t, "a number that fits a float64")
}

// value returns a scalar token as the widest Go type of its kind.
func (t *Token) value() any {
	switch t.Kind {
	case Bool:
		return t.bits != 0
	case Int:
		return int64(t.bits)
	case Uint:
		return t.bits
	case Float32, Float64:
		return t.Float()
	case String:
		return alias(t.Data)
	case Bytes:
		return t.Data
	case Time:
		when, _ := t.time() // Read checked it
		return when
	}
	return nil
}
