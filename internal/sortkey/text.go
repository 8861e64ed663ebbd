package sortkey

import (
	"bytes"
	"encoding"
	"net/netip"
	"reflect"
	"slices"
	"unsafe"
)

// isBytes reports whether t is a string or a slice of bytes.
func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// bytesAt returns the content of the string or byte slice at p. Both begin
// with a pointer and a length.
func bytesAt(p unsafe.Pointer) []byte {
	s := *(*string)(p)
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// setBytes makes the zero string or byte slice at p an alias of b.
func setBytes(p unsafe.Pointer, kind reflect.Kind, b []byte) {
	switch {
	case len(b) == 0:
	case kind == reflect.String:
		*(*string)(p) = unsafe.String(&b[0], len(b))
	default:
		*(*[]byte)(p) = slices.Clip(b)
	}
}

// rawCoder handles a string or byte slice that is the whole key.
func rawCoder(t reflect.Type) *coder {
	kind := t.Kind()
	return &coder{
		append: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			return append(dst, bytesAt(p)...), nil
		},
		decode: func(src []byte, p unsafe.Pointer) ([]byte, error) {
			setBytes(p, kind, src)
			return nil, nil
		},
	}
}

// escapedCoder handles a string or byte slice that is part of a key.
func escapedCoder(t reflect.Type) *coder {
	kind := t.Kind()
	return &coder{
		append: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			return appendEscaped(dst, bytesAt(p)), nil
		},
		decode: func(src []byte, p unsafe.Pointer) ([]byte, error) {
			b, rest, err := cutEscaped(src)
			setBytes(p, kind, b)
			return rest, err
		},
	}
}

// What follows a zero byte says whether it is content or the end.
const (
	zeroIsEnd     = 0x01
	zeroIsContent = 0xFF
)

func appendEscaped(dst, b []byte) []byte {
	for {
		i := bytes.IndexByte(b, 0)
		if i < 0 {
			return append(append(dst, b...), 0, zeroIsEnd)
		}
		dst = append(append(dst, b[:i]...), 0, zeroIsContent)
		b = b[i+1:]
	}
}

// cutEscaped undoes appendEscaped. Content without zero bytes aliases src.
func cutEscaped(src []byte) (content, rest []byte, err error) {
	for {
		i := bytes.IndexByte(src, 0)
		switch {
		case i < 0 || i+1 == len(src):
			return nil, nil, errMalformed
		case src[i+1] == zeroIsContent:
			content, src = append(content, src[:i+1]...), src[i+2:]
		case src[i+1] != zeroIsEnd:
			return nil, nil, errMalformed
		case content == nil:
			return src[:i], src[i+2:], nil
		default:
			return append(content, src[:i]...), src[i+2:], nil
		}
	}
}

func byteArrayCoder(size int) *coder {
	return &coder{
		append: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			return append(dst, unsafe.Slice((*byte)(p), size)...), nil
		},
		decode: func(src []byte, p unsafe.Pointer) ([]byte, error) {
			if len(src) < size {
				return nil, errMalformed
			}
			return src[copy(unsafe.Slice((*byte)(p), size), src):], nil
		},
	}
}

type text interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// isText reports whether values of t can stand as their text. Methods promoted
// from an embedded field do not count: they would ignore the other fields.
func isText(t reflect.Type) bool {
	if !t.Comparable() || !hasText(t) {
		return false
	}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.Anonymous && hasText(field.Type) {
				return false
			}
		}
	}
	return true
}

func hasText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[text]())
}

func textCoder(t reflect.Type) *coder {
	return &coder{
		append: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			b, err := reflect.NewAt(t, p).Interface().(text).MarshalText()
			return appendEscaped(dst, b), err
		},
		decode: func(src []byte, p unsafe.Pointer) ([]byte, error) {
			b, rest, err := cutEscaped(src)
			if err != nil {
				return nil, err
			}
			return rest, reflect.NewAt(t, p).Interface().(text).UnmarshalText(b)
		},
	}
}

// addrCoder follows netip.Addr.Compare, where text would put 10.0.0.10 before 10.0.0.9.
var addrCoder = &coder{
	append: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
		addr := (*netip.Addr)(p)
		size, wide := addr.BitLen()/8, addr.As16()
		dst = append(append(dst, byte(size)), wide[16-size:]...)
		return appendEscaped(dst, []byte(addr.Zone())), nil
	},
	decode: func(src []byte, p unsafe.Pointer) ([]byte, error) {
		if len(src) == 0 || len(src) <= int(src[0]) {
			return nil, errMalformed
		}
		end := 1 + int(src[0])
		addr, _ := netip.AddrFromSlice(src[1:end]) // no bytes give the zero Addr
		zone, rest, err := cutEscaped(src[end:])
		*(*netip.Addr)(p) = addr.WithZone(string(zone))
		return rest, err
	},
}
