package table

import (
	"bytes"

	"github.com/grid/grid/internal/codec"
)

// A class is a set of values that inference need not tell apart.
type class uint8

const (
	ints     class = iota // that a DOUBLE holds exactly
	longInts              // the other int64s
	texts
	instantTexts // in RFC 3339
	doubles      // including decimals that a DOUBLE keeps
	bools
	times
	nils
	maps
	lists
	floats
	blobs
	hugeInts     // past int64, and held by a DOUBLE
	longHugeInts // the others of a HUGEINT
	decimals     // that a DOUBLE would spoil
	oddMaps      // with a key that cannot name the field of a struct
)

var plainClasses = [...]class{
	codec.Nil: nils, codec.Bool: bools, codec.Float32: floats, codec.Float64: doubles,
	codec.Bytes: blobs, codec.Time: times, codec.List: lists, codec.Map: maps,
}

func classOf(v *value, depth int) class {
	switch v.Kind {
	case codec.Int, codec.Uint, codec.Decimal:
		return numberClass(v)
	case codec.String:
		if _, ok := v.Instant(); ok {
			return instantTexts
		}
		return texts
	case codec.Map:
		if depth > 0 && !structured(v) {
			return oddMaps
		}
	}
	return plainClasses[v.Kind]
}

func numberClass(v *value) class {
	exact, inexact := doubles, decimals
	switch {
	case v.Kind == codec.Int:
		exact, inexact = ints, longInts
	case v.Kind == codec.Uint:
		exact, inexact = hugeInts, longHugeInts
	case !bytes.ContainsAny(v.Data, ".eE"):
		if d, ok := parseDecimal(v.Data); ok && d.count > 0 && d.fitsHugeInt() {
			exact, inexact = hugeInts, longHugeInts
		}
	}
	if fitsFloat(v, 64) {
		return exact
	}
	return inexact
}

func structured(m *value) bool {
	for name := range m.entries() {
		if name.Kind != codec.String || !identifier(string(name.Data)) {
			return false
		}
	}
	return true
}

// digitsOf returns how many a number needs before and after the point, or more than a DECIMAL has.
func digitsOf(v *value) (whole, scale int) {
	if v.Kind == codec.Int {
		for n := v.Int(); n != 0; n /= 10 {
			whole++
		}
		return whole, 0
	}
	d, ok := decimalOf(v)
	if !ok || d.whole()+d.scale() > maxWidth {
		return maxWidth + 1, 0
	}
	return d.whole(), d.scale()
}

// A histogram counts things by a small number. Its last count is never 0.
type histogram []int

func (h *histogram) add(at, n int) {
	for len(*h) <= at {
		*h = append(*h, 0)
	}
	(*h)[at] += n
	for len(*h) > 0 && (*h)[len(*h)-1] == 0 {
		*h = (*h)[:len(*h)-1]
	}
}

func (h *histogram) merge(other histogram) {
	for at, n := range other {
		h.add(at, n)
	}
}

func (h histogram) at(i int) int {
	if i < len(h) {
		return h[i]
	}
	return 0
}

func (h histogram) of(classes ...class) (sum int) {
	for _, c := range classes {
		sum += h.at(int(c))
	}
	return sum
}

func (h histogram) total() (sum int) {
	for _, n := range h {
		sum += n
	}
	return sum
}

// greatest returns the greatest number that is counted.
func (h histogram) greatest() int { return len(h) - 1 }
