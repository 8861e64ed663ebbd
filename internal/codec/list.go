package codec

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

// trustedBytes is the most that is allocated for a list on the word of its length prefix alone.
const trustedBytes = 8 << 10

// A sliceHeader is the layout of every slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// A list moves the elements of a slice or array.
type list struct {
	typ  reflect.Type
	elem *plan
	size int // of an element
}

func slicePlan(t reflect.Type, elem *plan) plan {
	l := &list{t, elem, int(t.Elem().Size())}
	return plan{l.encodeSlice, l.decodeSlice}
}

func arrayPlan(t reflect.Type, elem *plan) plan {
	l := &list{t, elem, int(t.Elem().Size())}
	return plan{l.encodeArray, l.decodeArray}
}

func (l *list) encodeSlice(dst []byte, p unsafe.Pointer, s scope) ([]byte, error) {
	h := (*sliceHeader)(p)
	if h.data == nil {
		return msgp.AppendNil(dst), nil
	}
	return l.encode(dst, h.data, h.len, s)
}

func (l *list) encodeArray(dst []byte, p unsafe.Pointer, s scope) ([]byte, error) {
	return l.encode(dst, p, l.typ.Len(), s)
}

func (l *list) encode(dst []byte, first unsafe.Pointer, n int, s scope) (_ []byte, err error) {
	if !s.enter() {
		return nil, errTooDeep
	}
	dst = msgp.AppendArrayHeader(dst, uint32(n))
	for i := range n {
		if dst, err = l.elem.encode(dst, unsafe.Add(first, i*l.size), s); err != nil {
			return nil, inElement(i, err)
		}
	}
	return dst, nil
}

func (l *list) decodeSlice(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	t, rest, err := s.open(src, List)
	if err != nil || t.Kind == Nil {
		return rest, err
	}
	h := (*sliceHeader)(p)
	*h = sliceHeader{data: unsafe.Pointer(new(struct{}))} // empty, but not nil
	for h.len < t.Len() {
		done := h.len
		more := min(t.Len()-done, max(3*done, trustedBytes/max(l.size, 1), 1))
		valueAt(l.typ, p).Grow(more)
		h.len += more
		if rest, err = l.decode(rest, h.data, done, h.len, s); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

func (l *list) decodeArray(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	t, rest, err := s.open(src, List)
	switch {
	case err != nil:
		return nil, err
	case t.Kind == Nil:
		return rest, s.refuse(t, "a list")
	case t.Len() != l.typ.Len():
		return nil, fmt.Errorf("expected a list of %d, got a list of %d", l.typ.Len(), t.Len())
	}
	return l.decode(rest, p, 0, t.Len(), s)
}

func (l *list) decode(src []byte, first unsafe.Pointer, from, to int, s scope) (_ []byte, err error) {
	for i := from; i < to; i++ {
		if src, err = l.elem.decode(src, unsafe.Add(first, i*l.size), s); err != nil {
			return nil, inElement(i, err)
		}
	}
	return src, nil
}

// open reads nil, or else the header of a list or map, which it enters.
func (s *scope) open(src []byte, kind Kind) (t Token, rest []byte, err error) {
	switch rest, err = t.Read(src); {
	case err != nil || t.Kind == Nil:
	case t.Kind != kind:
		err = s.refuse(t, Token{Kind: kind}.describe())
	case !s.enter():
		err = errTooDeep
	}
	return t, rest, err
}
