package fieldop

import (
	"bytes"
	"cmp"
	"math"
	"strconv"

	"github.com/grid/grid/internal/codec"
)

// compareNumbers orders numbers by value, whatever their kinds. NaN is the least.
func compareNumbers(a, b *codec.Token) int {
	if a.Kind == codec.Int && b.Kind == codec.Int {
		return cmp.Compare(a.Int(), b.Int())
	}
	// Rounding can make two numbers equal but never swaps them, so only a tie needs the digits.
	order := cmp.Compare(a.Float(), b.Float())
	switch {
	case order != 0 || isFloat(a) && isFloat(b):
		return order
	case isFloat(a) && math.IsInf(a.Float(), 0): // and b is a Decimal too large for a float
		return cmp.Compare(a.Float(), 0)
	case isFloat(b) && math.IsInf(b.Float(), 0):
		return cmp.Compare(0, b.Float())
	}
	var room [2][32]byte
	return parseDecimal(digitsOf(room[0][:0], a)).compare(parseDecimal(digitsOf(room[1][:0], b)))
}

func isFloat(t *codec.Token) bool { return t.Kind == codec.Float32 || t.Kind == codec.Float64 }

// digitsOf writes a finite number in decimal. A whole float in the range of the
// integers is written exactly. Any other is the shortest text that identifies it, since that is
// the text it came from: JSON's 1.1 is stored as a float and 1.10 as a Decimal, and they are equal.
func digitsOf(room []byte, t *codec.Token) []byte {
	switch f := t.Float(); {
	case t.Kind == codec.Decimal:
		return t.Data
	case t.Kind == codec.Int:
		return strconv.AppendInt(room, t.Int(), 10)
	case t.Kind == codec.Uint:
		return strconv.AppendUint(room, t.Uint(), 10)
	case f == math.Trunc(f) && math.Abs(f) <= 1<<64:
		return strconv.AppendFloat(room, f, 'f', 0, 64)
	default:
		return strconv.AppendFloat(room, f, 'e', -1, 64)
	}
}

// A decimal is the number sign × 0.digits × 10^exponent.
type decimal struct {
	sign     int
	digits   []byte // from the first that is not 0 to the last; a point among them means nothing
	exponent int64
}

// maxExponent keeps exponents from overflowing. Those beyond it count as equal.
const maxExponent = 1e17

// parseDecimal reads a JSON number. It does not use math/big, which allocates,
// and would spend minutes on 1e999999999.
func parseDecimal(text []byte) decimal {
	d := decimal{sign: 1}
	if text[0] == '-' {
		d.sign, text = -1, text[1:]
	}
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		exponent, _ := strconv.ParseInt(string(text[e+1:]), 10, 64) // out of range gives the nearest
		d.exponent, text = min(max(exponent, -maxExponent), maxExponent), text[:e]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if whole = bytes.TrimLeft(whole, "0"); len(whole) > 0 {
		d.exponent += int64(len(whole))
	} else {
		d.exponent -= int64(len(fraction) - len(bytes.TrimLeft(fraction, "0")))
	}
	if d.digits = bytes.Trim(text, "0."); len(d.digits) == 0 {
		return decimal{}
	}
	return d
}

func (d decimal) compare(e decimal) int {
	if d.sign != e.sign {
		return cmp.Compare(d.sign, e.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.exponent, e.exponent), compareDigits(d.digits, e.digits))
}

func compareDigits(a, b []byte) int {
	for len(a) > 0 && len(b) > 0 {
		a, b = bytes.TrimPrefix(a, []byte(".")), bytes.TrimPrefix(b, []byte("."))
		if a[0] != b[0] {
			return cmp.Compare(a[0], b[0])
		}
		a, b = a[1:], b[1:]
	}
	return cmp.Compare(len(a), len(b))
}
