package codec

import (
	"bytes"
	"math"
	"strconv"
)

// AppendDecimal appends the JSON number text so that no digit is lost: as an integer if it is
// written as one and fits 64 bits, and otherwise as a [Decimal].
func AppendDecimal(dst, text []byte) []byte {
	if bytes.IndexByte(text, '.') >= 0 {
		return appendExtension(dst, extDecimal, text)
	}
	return appendNumber(dst, text)
}

// FitsFloat reports whether t, an integer or a decimal, would print with the same digits as a float
// of 32 or 64 bits. It is true of any float, which makes no claim to be exact.
func (t *Token) FitsFloat(bits int) bool {
	safeDigits, safeInteger := 15, int64(1<<53)
	if bits == 32 {
		safeDigits, safeInteger = 6, 1<<24
	}
	switch {
	case t.Kind == Float32 || t.Kind == Float64,
		t.Kind == Int && -safeInteger <= t.Int() && t.Int() <= safeInteger,
		t.Kind == Decimal && len(t.Data) <= safeDigits && !bytes.ContainsAny(t.Data, "eE"):
		return true
	}
	var exact, rounded [48]byte
	f := t.Float()
	return !math.IsInf(f, 0) && bytes.Equal(significant(t.appendText(exact[:0])), significant(strconv.AppendFloat(rounded[:0], f, 'e', -1, bits)))
}

// significant returns a number's digits from the first to the last that is not zero. It overwrites text.
func significant(text []byte) []byte {
	digits := text[:0]
	for _, c := range text {
		if c == 'e' || c == 'E' {
			break
		}
		if '0' <= c && c <= '9' {
			digits = append(digits, c)
		}
	}
	return bytes.Trim(digits, "0")
}
