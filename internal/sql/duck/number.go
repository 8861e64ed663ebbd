package duck

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/grid/grid/internal/codec"
)

// An int128 is a HUGEINT, or the digits of a decimal without their point.
type int128 struct {
	low  uint64
	high int64
}

func widen(n int64) int128 { return int128{uint64(n), n >> 63} }

func (n int128) fitsInt64() bool { return n == widen(int64(n.low)) }

func (n int128) appendDigits(dst []byte) []byte {
	if n.fitsInt64() {
		return strconv.AppendInt(dst, int64(n.low), 10)
	}
	return join(big.NewInt(n.high), n.low).Append(dst, 10)
}

func join(high *big.Int, low uint64) *big.Int {
	return high.Add(high.Lsh(high, 64), new(big.Int).SetUint64(low))
}

// appendScaled appends the cell for n with a point before its last scale digits.
func appendScaled(dst []byte, n int128, scale int) []byte {
	if scale == 0 && n.fitsInt64() {
		return codec.AppendInt(dst, int64(n.low))
	}
	var room [hugeDigits + 3]byte
	digits := n.appendDigits(room[:0])
	if scale > 0 {
		sign := int(uint64(n.high) >> 63)
		for len(digits)-sign <= scale {
			digits = slices.Insert(digits, sign, '0')
		}
		digits = slices.Insert(digits, len(digits)-scale, '.')
	}
	return codec.AppendDecimal(dst, digits)
}

func appendUHugeInt(dst []byte, n int128) []byte {
	return codec.AppendDecimal(dst, join(new(big.Int).SetUint64(uint64(n.high)), n.low).Append(nil, 10))
}

// appendBigNum reads a header of three bytes and a magnitude, all inverted in a negative number.
func appendBigNum(dst, stored []byte) []byte {
	magnitude := stored[3:]
	n := new(big.Int).SetBytes(magnitude)
	if stored[0]&0x80 == 0 {
		n.Sub(n, new(big.Int).SetBytes(bytes.Repeat([]byte{0xff}, len(magnitude))))
	}
	return codec.AppendDecimal(dst, n.Append(nil, 10))
}

// unscaled returns t times ten to the scale, if that is an integer of at most width digits.
func unscaled(t *codec.Token, scale, width int) (int128, bool) {
	var room [hugeDigits + 3]byte
	switch t.Kind {
	case codec.Int:
		if scale == 0 && width > int64Digits {
			return widen(t.Int()), true
		}
		return parseScaled(strconv.AppendInt(room[:0], t.Int(), 10), scale, width)
	case codec.Uint:
		return parseScaled(strconv.AppendUint(room[:0], t.Uint(), 10), scale, width)
	case codec.Decimal:
		return parseScaled(t.Data, scale, width)
	default:
		return int128{}, false
	}
}

func parseScaled(number []byte, scale, width int) (int128, bool) {
	number, negative := bytes.CutPrefix(number, []byte("-"))
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	whole = bytes.TrimPrefix(whole, []byte("0"))
	if len(fraction) > scale || len(whole)+scale > width {
		return int128{}, false
	}
	digits := append(make([]byte, 0, hugeDigits+2), "+0"...)
	if negative {
		digits[0] = '-'
	}
	digits = append(append(digits, whole...), fraction...)
	for range scale - len(fraction) {
		digits = append(digits, '0')
	}
	if len(whole)+scale > int64Digits {
		return parseInt128(string(digits))
	}
	n, err := strconv.ParseInt(string(digits), 10, 64)
	return widen(n), err == nil
}

func parseInt128(digits string) (int128, bool) {
	n, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		return int128{}, false
	}
	high := new(big.Int).Rsh(n, 64)
	low := n.And(n, new(big.Int).SetUint64(math.MaxUint64))
	return int128{low.Uint64(), high.Int64()}, high.IsInt64()
}
