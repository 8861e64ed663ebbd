package fieldop

import (
	"bytes"
	"cmp"
	"time"

	"github.com/grid/grid/internal/codec"
)

// A class is a set of values that compare with each other. Otherwise classes decide, in this order.
type class uint8

const (
	nilClass class = iota
	boolClass
	numberClass
	timeClass
	stringClass
	bytesClass
	listClass
	mapClass
)

func (c class) String() string {
	return [...]string{"nil", "a boolean", "a number", "a time", "a string", "bytes", "a list", "a map"}[c]
}

func classOf(kind codec.Kind) class {
	return [...]class{
		codec.Bool: boolClass, codec.Time: timeClass, codec.String: stringClass, codec.Bytes: bytesClass,
		codec.Int: numberClass, codec.Uint: numberClass, codec.Decimal: numberClass,
		codec.Float32: numberClass, codec.Float64: numberClass,
		codec.List: listClass, codec.Map: mapClass,
	}[kind]
}

// A term is a value that has been read far enough to be compared.
type term struct {
	codec.Token
	class   class
	body    []byte    // of a list or map
	instant time.Time // of a time
}

// read counts a string in RFC 3339 as a time: JSON has no other way to write one,
// and package codec writes a time with an offset that way too.
func (t *term) read(v value) {
	t.Token, t.body = head(v)
	t.class = classOf(t.Kind)
	if t.class == timeClass || t.class == stringClass {
		if instant, ok := t.Instant(); ok {
			t.class, t.instant = timeClass, instant
		}
	}
}

// compare is the total order of values.
func compare(a, b value) int {
	var x, y term
	x.read(a)
	y.read(b)
	return x.compare(&y)
}

func (t *term) compare(u *term) int {
	if t.class != u.class {
		return cmp.Compare(t.class, u.class)
	}
	switch t.class {
	case boolClass:
		return cmp.Compare(t.Uint(), u.Uint())
	case numberClass:
		return compareNumbers(&t.Token, &u.Token)
	case timeClass:
		return t.instant.Compare(u.instant)
	case stringClass, bytesClass:
		return bytes.Compare(t.Data, u.Data)
	case listClass:
		return compareLists(t.Len(), t.body, u.Len(), u.body)
	case mapClass:
		return compareMaps(t.Len(), t.body, u.Len(), u.body)
	}
	return 0
}

// compareLists goes element by element, and puts a list before those that it begins.
func compareLists(n int, a []byte, m int, b []byte) int {
	for range min(n, m) {
		var x, y value
		x, a = cut(a)
		y, b = cut(b)
		if order := compare(x, y); order != 0 {
			return order
		}
	}
	return cmp.Compare(n, m)
}

// compareMaps goes by size and then entry by entry in key order, so that a struct equals
// the map with the same fields.
func compareMaps(n int, a []byte, m int, b []byte) int {
	if n != m {
		return cmp.Compare(n, m)
	}
	var room [2][16]item
	xs, ys := appendEntries(room[0][:0], n, a), appendEntries(room[1][:0], n, b)
	sortByKey(xs)
	sortByKey(ys)
	for i := range xs {
		if order := compare(xs[i].key, ys[i].key); order != 0 {
			return order
		}
		if order := compare(xs[i].value, ys[i].value); order != 0 {
			return order
		}
	}
	return 0
}
