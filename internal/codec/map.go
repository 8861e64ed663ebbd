package codec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

// trustedEntries is the most room that is made in a map on the word of its length prefix alone.
const trustedEntries = 64

var errDuplicate = errors.New("it is given twice")

// A mapping moves the entries of a map.
type mapping struct {
	typ       reflect.Type
	key, elem *plan
	stringKey bool
	cursors   sync.Pool // of *cursor
}

// A cursor is the scratch space for one pass over a map. Its key and elem are zero between passes.
type cursor struct {
	key, elem reflect.Value
	entries   []entry
	unsorted  []byte
}

// An entry locates an encoded key and value, as offsets.
type entry struct{ key, value, end int }

func (b planner) mapPlan(t reflect.Type) (_ plan, err error) {
	m := &mapping{typ: t, stringKey: t.Key().Kind() == reflect.String}
	if m.key, err = b.plan(t.Key()); err != nil {
		return plan{}, err
	}
	if m.elem, err = b.plan(t.Elem()); err != nil {
		return plan{}, err
	}
	m.cursors.New = func() any {
		return &cursor{key: reflect.New(t.Key()).Elem(), elem: reflect.New(t.Elem()).Elem()}
	}
	return plan{m.encode, m.decode}, nil
}

func (m *mapping) release(c *cursor) {
	c.key.SetZero()
	c.elem.SetZero()
	c.entries = c.entries[:0]
	m.cursors.Put(c)
}

func addressOf(v reflect.Value) unsafe.Pointer { return unsafe.Pointer(v.UnsafeAddr()) }

func (m *mapping) encode(dst []byte, p unsafe.Pointer, s scope) (_ []byte, err error) {
	v := valueAt(m.typ, p)
	if v.IsNil() {
		return msgp.AppendNil(dst), nil
	}
	if !s.enter() {
		return nil, errTooDeep
	}
	c := m.cursors.Get().(*cursor)
	defer m.release(c)
	dst = msgp.AppendMapHeader(dst, uint32(v.Len()))
	start := len(dst)
	for it := v.MapRange(); it.Next(); {
		c.key.SetIterKey(it)
		c.elem.SetIterValue(it)
		key := len(dst)
		if dst, err = m.key.encode(dst, addressOf(c.key), s); err != nil {
			return nil, err
		}
		encodedKey, value := dst[key:], len(dst)
		if dst, err = m.elem.encode(dst, addressOf(c.elem), s); err != nil {
			return nil, inEntry(encodedKey, err)
		}
		c.entries = append(c.entries, entry{key - start, value - start, len(dst) - start})
	}
	c.sort(dst[start:])
	return dst, nil
}

// sort rearranges the encoded entries in key order.
func (c *cursor) sort(encoded []byte) {
	if len(c.entries) < 2 {
		return
	}
	slices.SortFunc(c.entries, func(a, b entry) int {
		if order := compareKeys(encoded[a.key:a.value], encoded[b.key:b.value]); order != 0 {
			return order
		}
		return bytes.Compare(encoded[a.key:a.end], encoded[b.key:b.end])
	})
	c.unsorted = append(c.unsorted[:0], encoded...)
	for _, e := range c.entries {
		encoded = encoded[copy(encoded, c.unsorted[e.key:e.end]):]
	}
}

// compareKeys orders numbers by value, strings by bytes, and structs and arrays part by part.
func compareKeys(a, b []byte) (order int) {
	for order == 0 && len(a) > 0 && len(b) > 0 {
		var x, y Token
		a, _ = x.Read(a) // an error leaves nothing to read, which ends the loop
		b, _ = y.Read(b)
		switch {
		case x.Kind != y.Kind:
			order = cmp.Compare(x.Kind, y.Kind)
		case x.Kind == Int:
			order = cmp.Compare(int64(x.bits), int64(y.bits))
		case x.Kind == Float32 || x.Kind == Float64:
			order = cmp.Compare(x.Float(), y.Float())
		case x.Kind == Time:
			order = x.value().(time.Time).Compare(y.value().(time.Time))
		default:
			order = cmp.Or(bytes.Compare(x.Data, y.Data), cmp.Compare(x.bits, y.bits))
		}
	}
	return order
}

func (m *mapping) decode(src []byte, p unsafe.Pointer, s scope) ([]byte, error) {
	t, src, err := s.open(src, Map)
	if err != nil || t.Kind == Nil {
		return src, err
	}
	v := reflect.MakeMapWithSize(m.typ, min(t.Len(), trustedEntries))
	valueAt(m.typ, p).Set(v)
	c := m.cursors.Get().(*cursor)
	defer m.release(c)
	for i := range t.Len() {
		key := src
		if src, err = m.decodeKey(src, c.key, s); err != nil {
			return nil, inEntry(key, fmt.Errorf("as a key: %w", err))
		}
		c.elem.SetZero()
		if src, err = m.elem.decode(src, addressOf(c.elem), s); err != nil {
			return nil, inEntry(key, err)
		}
		if v.SetMapIndex(c.key, c.elem); v.Len() == i {
			return nil, inEntry(key, errDuplicate)
		}
	}
	return src, nil
}

func (m *mapping) decodeKey(src []byte, key reflect.Value, s scope) ([]byte, error) {
	key.SetZero()
	rest, err := m.key.decode(src, addressOf(key), s)
	if err != nil {
		respelled, after, ok := m.respell(src, s)
		if !ok {
			return nil, err
		}
		key.SetZero()
		_, err = m.key.decode(respelled, addressOf(key), s)
		rest = after
	}
	if err == nil && !m.stringKey && !key.Comparable() {
		err = errors.New("a list or object cannot be held in an interface")
	}
	return rest, err
}

// respell converts a key to or from JSON's spelling, in which every key is a string.
func (m *mapping) respell(src []byte, s scope) (key, rest []byte, ok bool) {
	var t Token
	rest, err := t.Read(src)
	switch {
	case err != nil:
		return nil, nil, false
	case t.Kind == String:
		key, err = appendFromJSON(nil, t.Data, s)
		return key, rest, err == nil && !m.stringKey
	}
	key, rest, err = appendText(nil, src, s)
	return msgp.AppendStringFromBytes(nil, key), rest, err == nil && m.stringKey
}
