package codec

import (
	"encoding/base64"
	"reflect"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

var scalarPlans = map[reflect.Kind]plan{
	reflect.Bool:    {encodeBool, decodeBool},
	reflect.String:  {encodeString, decodeString},
	reflect.Float32: {encodeFloat32, decodeFloat[float32]},
	reflect.Float64: {encodeFloat64, decodeFloat64},
	reflect.Int:     integerPlan[int](),
	reflect.Int8:    integerPlan[int8](),
	reflect.Int16:   integerPlan[int16](),
	reflect.Int32:   integerPlan[int32](),
	reflect.Int64:   integerPlan[int64](),
	reflect.Uint:    integerPlan[uint](),
	reflect.Uint8:   integerPlan[uint8](),
	reflect.Uint16:  integerPlan[uint16](),
	reflect.Uint32:  integerPlan[uint32](),
	reflect.Uint64:  integerPlan[uint64](),
	reflect.Uintptr: integerPlan[uintptr](),
}

func encodeBool(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	return msgp.AppendBool(dst, *(*bool)(p)), nil
}

func decodeBool(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	if t.Kind != Bool {
		return rest, s.refuse(t, "true or false")
	}
	*(*bool)(p) = t.bits != 0
	return rest, nil
}

func encodeString(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	return msgp.AppendString(dst, *(*string)(p)), nil
}

func decodeString(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	if len(src) > 0 {
		if size := int(src[0] - leadShortString); size < 32 && size < len(src) {
			*(*string)(p) = alias(src[1 : 1+size])
			return src[1+size:], nil
		}
	}
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	if t.Kind != String && t.Kind != Bytes {
		return rest, s.refuse(t, "a string")
	}
	*(*string)(p) = alias(t.Data)
	return rest, nil
}

func alias(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func encodeBytes(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	b := *(*[]byte)(p)
	if b == nil {
		return msgp.AppendNil(dst), nil
	}
	return msgp.AppendBytes(dst, b), nil
}

func decodeBytes(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	const want = "binary data (a base64 string in JSON)"
	var t Token
	if rest, err = t.Read(src); err != nil || t.Kind == Nil {
		return rest, err
	}
	if t.Kind != String && t.Kind != Bytes {
		return nil, s.refuse(t, want)
	}
	data := t.Data
	if s.typed {
		if data, err = base64.StdEncoding.AppendDecode([]byte{}, data); err != nil {
			return nil, s.refuse(t, want)
		}
	}
	*(*[]byte)(p) = data
	return rest, nil
}

var rawType = reflect.TypeFor[Raw]()

func encodeRaw(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	raw := *(*Raw)(p)
	if len(raw) == 0 {
		return msgp.AppendNil(dst), nil
	}
	return append(dst, raw...), nil
}

// decodeRaw counts depth afresh, so that a value at the limit can travel inside a message.
func decodeRaw(src []byte, p unsafe.Pointer, _ scope) (rest []byte, err error) {
	if rest, err = Skip(src); err != nil {
		return nil, err
	}
	n := len(src) - len(rest)
	*(*Raw)(p) = src[:n:n]
	return rest, nil
}
