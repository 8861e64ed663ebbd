package load

import (
	"strconv"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/record/sheet"
)

// numberReadings returns the ways in which a cell is a number.
func numberReadings(cell string) (r readings) {
	if len(cell) <= floatDigits && strings.Trim(cell, "0123456789") == "" && cell[0] != '0' { // by far the most common
		return numbers
	}
	if number, err := sheet.Number(cell, block.DecimalPoint); err == nil {
		r |= point & (spellings | holders(cell, number))
	}
	if number, err := sheet.Number(cell, block.DecimalComma); err == nil {
		r |= comma & (spellings | holders(cell, number))
	}
	return r
}

// floatDigits is how many decimal digits any float64 of ordinary size keeps.
const floatDigits = 15

// holders returns the types that can hold a cell with nothing lost, given the number that it spells.
// None can hold what is more likely a code than a quantity: 007, +4915112345678, 12E3.
func holders(cell, number string) (r readings) {
	mantissa, exponent := cutExponent(strings.TrimPrefix(number, "-"))
	whole, fraction, _ := strings.Cut(mantissa, ".")
	measured := fraction != "" || strings.ContainsAny(exponent, "+-")
	if len(whole) > 1 && whole[0] == '0' || !measured && (exponent != "" || cell[0] == '+') {
		return 0
	}
	if (measured || len(whole) <= floatDigits) && isExact(number, whole+fraction) {
		r |= floats
	}
	if digits, ok := integerOf(number); ok {
		if _, err := appendInteger(make([]byte, 0, msgp.Int64Size), digits); err == nil {
			r |= integers
		}
	}
	return r
}

// integerOf returns the sign and digits of a number that is whole and has no exponent.
// It also takes 12.0, which is how pandas writes the integers of a column with gaps.
func integerOf(number string) (digits string, ok bool) {
	digits, fraction, _ := strings.Cut(number, ".")
	if strings.Trim(digits, "-0") == "" {
		digits = "0"
	}
	return digits, !strings.ContainsAny(number, "eE") && strings.Trim(fraction, "0") == ""
}

func cutExponent(number string) (mantissa, exponent string) {
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		return number[:i], number[i+1:]
	}
	return number, ""
}

// isExact reports whether a number with these digits prints with the same ones once it is a float.
func isExact(number, digits string) bool {
	f, err := strconv.ParseFloat(number, 64)
	if digits = strings.Trim(digits, "0"); err != nil || digits == "" {
		return err == nil
	}
	if len(digits) <= floatDigits && max(f, -f) > 1e-300 {
		return true
	}
	shortest, _ := cutExponent(strconv.FormatFloat(max(f, -f), 'e', -1, 64))
	return strings.Replace(shortest, ".", "", 1) == digits
}

func appendInteger(dst []byte, number string) ([]byte, error) {
	if number[0] == '-' {
		n, err := strconv.ParseInt(number, 10, 64)
		return msgp.AppendInt64(dst, n), err
	}
	n, err := strconv.ParseUint(number, 10, 64)
	return msgp.AppendUint64(dst, n), err
}
