package table

import (
	"bytes"
	"math"
	"strconv"

	"github.com/grid/grid/internal/codec"
)

// A decimal is the number 0.digits × 10^point. Unlike a big.Rat it needs no memory,
// whatever its exponent.
type decimal struct {
	digits   [maxDigits]byte
	count    int // of digits, of which neither the first nor the last is 0
	point    int
	negative bool
}

// decimalOf returns a finite number of up to maxDigits significant digits. A float is taken at its shortest.
func decimalOf(v *value) (d decimal, ok bool) {
	var room [32]byte
	switch v.Kind {
	case codec.Decimal:
		return parseDecimal(v.Data)
	case codec.Int:
		return parseDecimal(strconv.AppendInt(room[:0], v.Int(), 10))
	case codec.Uint:
		return parseDecimal(strconv.AppendUint(room[:0], v.Uint(), 10))
	case codec.Float32, codec.Float64:
		size := 64
		if v.Kind == codec.Float32 {
			size = 32
		}
		if f := v.Float(); math.Abs(f) <= math.MaxFloat64 {
			return parseDecimal(strconv.AppendFloat(room[:0], f, 'e', -1, size))
		}
	}
	return d, false
}

// parseDecimal reads text that is known to be a JSON number.
func parseDecimal(text []byte) (d decimal, ok bool) {
	text, d.negative = bytes.CutPrefix(text, []byte("-"))
	zeros, fraction := 0, false // zeros are held back until another digit follows
	for i, c := range text {
		switch {
		case c == '.':
			fraction = true
			continue
		case lower(c) == 'e':
			exponent, err := strconv.ParseInt(string(text[i+1:]), 10, 32)
			d.point += int(exponent)
			return d.normal(), err == nil
		case c == '0' && d.count == 0:
			d.point--
		case c == '0':
			zeros++
		case d.count+zeros >= maxDigits:
			return d, false
		default:
			for ; zeros > 0; zeros-- {
				d.push('0')
			}
			d.push(c)
		}
		if !fraction {
			d.point++
		}
	}
	return d.normal(), true
}

func (d *decimal) push(digit byte) {
	d.digits[d.count] = digit
	d.count++
}

// normal gives zero its one form.
func (d *decimal) normal() decimal {
	if d.count == 0 {
		return decimal{}
	}
	return *d
}

// whole returns how many digits it needs before the point.
func (d *decimal) whole() int { return max(d.point, 0) }

// scale returns how many digits it needs after the point.
func (d *decimal) scale() int { return max(d.count-d.point, 0) }

func (d *decimal) fitsHugeInt() bool {
	const bound = "170141183460469231731687303715884105728" // 2^127
	digits := string(d.digits[:d.count])
	return d.point < maxDigits || d.point == maxDigits && (digits < bound || d.negative && digits == bound)
}

// appendCell appends the number with a scale that is at least its own.
func (d *decimal) appendCell(dst []byte, scale int) []byte {
	text := make([]byte, 0, maxDigits+len("-0."))
	if d.negative {
		text = append(text, '-')
	}
	for at := min(0, d.point-1); at < d.point+scale; at++ {
		if at == d.point {
			text = append(text, '.')
		}
		if 0 <= at && at < d.count {
			text = append(text, d.digits[at])
		} else {
			text = append(text, '0')
		}
	}
	return codec.AppendDecimal(dst, text)
}
