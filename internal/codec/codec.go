// Package codec turns Go values into msgpack and back, and converts between msgpack and JSON.
//
// A type is examined once, with reflection, to make a plan; the plan then works on pointers.
// Every plan keeps these promises:
//
//   - A value arrives as it was sent, or there is an error that names the field. Unexported
//     fields travel too, and a number never wraps or loses its fraction.
//   - Equal values have equal encodings: map entries are written in key order.
//   - No input can crash the process. Nesting stops at [limit.Depth], and memory is allocated
//     for elements that are there, not for those that a length prefix claims.
//   - Decoded strings and byte slices alias their source, which must therefore never change.
//
// Structs are maps named by json tags; see [Fields]. A type with MarshalText and UnmarshalText
// is a string, and one with only MarshalJSON and UnmarshalJSON is the msgpack form of its JSON.
package codec

import (
	"fmt"
	"math"
	"reflect"
	"sync"
	"unsafe"
)

// A Codec encodes and decodes values of one type. It is safe for concurrent use.
type Codec[T any] struct {
	plan    *plan
	flat    bool
	exposed bool
}

var codecs sync.Map // reflect.Type of T → *Codec[T]

// For returns the codec for T, or an error that names the part of T that cannot travel.
func For[T any]() (*Codec[T], error) {
	t := reflect.TypeFor[T]()
	if c, ok := codecs.Load(t); ok {
		return c.(*Codec[T]), nil
	}
	p, err := planOf(t)
	if err != nil {
		return nil, err
	}
	c, _ := codecs.LoadOrStore(t, &Codec[T]{plan: p, flat: !holds(t, isReference), exposed: holds(t, isExposed)})
	return c.(*Codec[T]), nil
}

// Flat reports whether T holds no pointers, not even strings, so that assignment snapshots it.
func (c *Codec[T]) Flat() bool { return c.flat }

// Append appends the encoding of *v to dst. On error it returns dst as it was.
func (c *Codec[T]) Append(dst []byte, v *T) ([]byte, error) {
	p := hide(unsafe.Pointer(v))
	if c.exposed {
		onHeap := *v
		p = unsafe.Pointer(&onHeap)
	}
	out, err := c.plan.encode(dst, p, scope{})
	if err != nil {
		return dst, err
	}
	if uint64(len(out)-len(dst)) > math.MaxUint32 { // a length prefix may have wrapped
		return dst, errTooLarge
	}
	return out, nil
}

// Decode replaces *v with the value at the front of src and returns what follows it.
// Strings and byte slices in *v alias src, so the caller must never reuse src.
func (c *Codec[T]) Decode(src []byte, v *T) (rest []byte, err error) {
	return c.decode(src, v, scope{})
}

func (c *Codec[T]) decode(src []byte, v *T, s scope) (rest []byte, err error) {
	if c.exposed {
		onHeap := new(T)
		rest, err = c.plan.decode(src, unsafe.Pointer(onHeap), s)
		*v = *onHeap
		return rest, err
	}
	var zero T
	*v = zero
	return c.plan.decode(src, hide(unsafe.Pointer(v)), s)
}

// hide conceals v from escape analysis, which assumes the worst of a pointer passed to a func
// value and would cost callers an allocation for each call. It is sound because a plan keeps no
// pointer to its value, except where isExposed says so, and those values are copied to the heap.
// That copy also tells the compiler that whatever *v points to does escape.
//
// The stack must not move while the address is an integer. The directives keep out the calls that
// could move it, which the race detector's pointer checks would otherwise add.
//
//go:nosplit
//go:nocheckptr
//go:norace
func hide(v unsafe.Pointer) unsafe.Pointer {
	address := uintptr(v)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// Marshal returns the encoding of v.
func Marshal[T any](v T) ([]byte, error) {
	c, err := For[T]()
	if err != nil {
		return nil, err
	}
	out, err := c.Append(make([]byte, 0, 64), &v) // spares most values the steps of growing from nothing
	if err != nil {
		return nil, err
	}
	return out, nil
}

// Unmarshal decodes src, which must hold exactly one value. The result aliases src.
func Unmarshal[T any](src []byte) (T, error) { return unmarshal[T](src, scope{}) }

func unmarshal[T any](src []byte, s scope) (T, error) {
	var v, zero T
	c, err := For[T]()
	if err != nil {
		return zero, err
	}
	rest, err := c.decode(src, &v, s)
	if err != nil {
		return zero, err
	}
	if len(rest) > 0 {
		return zero, fmt.Errorf("%d bytes follow the encoded value", len(rest))
	}
	return v, nil
}

// Raw is one value that is already encoded. It is embedded unchecked, and checked when decoded.
// An empty Raw is sent as msgpack's nil and arrives as that one byte, unless its field is omitempty.
type Raw []byte
