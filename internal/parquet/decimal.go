package parquet

import (
	"bytes"
	"math/big"
	"strconv"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/grid/grid/internal/codec"
)

// maxDecimalDigits bounds the work for one value, and is the most that PostgreSQL lets a column declare.
const maxDecimalDigits = 1000

// fromDecimal reads an unscaled number, which is an integer or else big-endian bytes. It keeps every digit.
func fromDecimal(scale int, integer bool) converter {
	var digits, text []byte
	return func(dst []byte, v pq.Value) ([]byte, error) {
		if integer {
			digits = strconv.AppendInt(digits[:0], signed(v), 10)
		} else if cell := v.ByteArray(); len(cell) > 0 && len(cell) <= maxDecimalDigits/2 {
			digits = appendTwosComplement(digits[:0], cell)
		} else {
			return nil, damaged("a decimal has %d bytes", len(cell))
		}
		text = appendScaled(text[:0], digits, scale)
		return codec.AppendDecimal(dst, text), nil
	}
}

func appendTwosComplement(dst, cell []byte) []byte {
	n, fits := int64(int8(cell[0])), true
	for _, b := range cell[1:] {
		n, fits = n<<8|int64(b), fits && n<<8>>8 == n
	}
	if fits {
		return strconv.AppendInt(dst, n, 10)
	}
	wide := new(big.Int).SetBytes(cell)
	if cell[0] >= 0x80 {
		wide.Sub(wide, modulus(len(cell)))
	}
	return wide.Append(dst, 10)
}

func modulus(width int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*width)) }

// appendScaled appends an integer with a point before its last scale digits.
func appendScaled(dst, digits []byte, scale int) []byte {
	if scale == 0 {
		return append(dst, digits...)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	if whole := len(digits) - scale; whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// measure returns how many digits a number with no exponent has before its point and after it.
func measure(text []byte) (whole, scale int) {
	before, after, _ := bytes.Cut(text, []byte("."))
	return len(bytes.TrimLeft(before, "-0")), len(after)
}

// toDecimal writes an integer or a decimal, unscaled, as width big-endian bytes.
func toDecimal(precision, scale, width int) encoder {
	var n big.Int
	wrap := modulus(width)
	return func(t *codec.Token) (pq.Value, bool) {
		text := t.Data
		switch t.Kind {
		case codec.Int:
			text = strconv.AppendInt(nil, t.Int(), 10)
		case codec.Uint:
			text = strconv.AppendUint(nil, t.Uint(), 10)
		}
		whole, own := measure(text)
		if own > scale || whole+scale > precision {
			return pq.Value{}, false
		}
		before, after, _ := bytes.Cut(text, []byte("."))
		if _, ok := n.SetString(string(before)+string(after)+strings.Repeat("0", scale-own), 10); !ok {
			return pq.Value{}, false
		}
		if n.Sign() < 0 {
			n.Add(&n, wrap)
		}
		return pq.FixedLenByteArrayValue(n.FillBytes(make([]byte, width))), true
	}
}
