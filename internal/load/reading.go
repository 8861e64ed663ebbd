package load

import (
	"strconv"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record/sheet"
)

// readings is a set of ways to read cells. The empty set leaves only text, which fits any cell.
type readings uint8

const (
	pointInteger readings = 1 << iota // 1,234
	commaInteger                      // 1.234
	pointFloat                        // 1,234.5
	commaFloat                        // 1.234,5
	boolean
	dayFirst
	monthFirst

	// The types.
	integers = pointInteger | commaInteger
	floats   = pointFloat | commaFloat
	times    = dayFirst | monthFirst

	// The decimal marks.
	point   = pointInteger | pointFloat
	comma   = commaInteger | commaFloat
	numbers = point | comma

	anyReading = numbers | boolean | times
)

// types are the types of a field other than text, narrowest first.
var types = []readings{integers, floats, boolean, times}

// open reports whether the readings disagree on the decimal mark, or on the order of day and month.
func (r readings) open() bool { return r&point != 0 && r&comma != 0 || r&times == times }

// numberReadings returns the ways in which a cell is a number that loses nothing by being stored as one.
func numberReadings(cell string) (r readings) {
	if len(cell) <= floatDigits && strings.Trim(cell, "0123456789") == "" && cell[0] != '0' { // by far the most common
		return numbers
	}
	if number, err := sheet.Number(cell, block.DecimalPoint); err == nil {
		r |= point & holders(cell, number)
	}
	if number, err := sheet.Number(cell, block.DecimalComma); err == nil {
		r |= comma & holders(cell, number)
	}
	return r
}

// floatDigits is how many decimal digits any float64 of ordinary size keeps.
const floatDigits = 15

// holders returns the types that can hold a cell, given the number that it spells.
// None can hold what is more likely a code than a quantity: 007, +4915112345678, 12E3.
func holders(cell, number string) (r readings) {
	mantissa, exponent := cutExponent(strings.TrimPrefix(number, "-"))
	whole, fraction, _ := strings.Cut(mantissa, ".")
	switch {
	case len(whole) > 1 && whole[0] == '0':
		return 0
	case fraction != "", exponent != "" && (exponent[0] == '+' || exponent[0] == '-'):
		if isExact(number, whole+fraction) {
			return floats
		}
		return 0
	case exponent != "", cell[0] == '+':
		return 0
	}
	if len(whole) <= floatDigits {
		r |= floats
	}
	if _, err := appendInteger(make([]byte, 0, msgp.Int64Size), number); err == nil {
		r |= integers
	}
	return r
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

// boolReadings takes only true and false, since NO is also Norway and T a size.
func boolReadings(cell string) readings {
	if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		return boolean
	}
	return 0
}

// timeReadings returns the orders in which a cell may be a time, given the one that the user chose, if any.
// If the cell is one but needs its order settled, doubt says why.
func timeReadings(cell string, chosen block.DateOrder) (r readings, doubt error) {
	isTime := func(order block.DateOrder) bool { _, err := sheet.Time(cell, order); return err == nil }
	if _, err := sheet.Time(cell, chosen); err != nil {
		if chosen == "" && (isTime(block.DayFirst) || isTime(block.MonthFirst)) {
			return times, err
		}
		return 0, nil
	}
	switch sheet.DateOrderOf(cell) {
	case block.DayFirst:
		return dayFirst, nil
	case block.MonthFirst:
		return monthFirst, nil
	}
	return times, nil
}

// appendCell appends the value of a cell that fits the readings, which are of one type.
// If they are open, it must make no difference which is taken.
func (r readings) appendCell(dst []byte, cell string) ([]byte, error) {
	mark, order := block.DecimalPoint, block.DayFirst
	if r&(point|dayFirst) == 0 {
		mark, order = block.DecimalComma, block.MonthFirst
	}
	switch {
	case r&integers != 0:
		number, err := sheet.Number(cell, mark)
		if err != nil {
			return nil, err
		}
		return appendInteger(dst, number)
	case r&floats != 0:
		f, err := sheet.Float(cell, mark, 64)
		return msgp.AppendFloat64(dst, f), err
	case r&times != 0:
		t, err := sheet.Time(cell, order)
		if err != nil {
			return nil, err
		}
		value, err := codec.Marshal[any](t) // as an any, a time with an offset is marked as a time
		return append(dst, value...), err
	case r == boolean:
		return msgp.AppendBool(dst, strings.EqualFold(cell, "true")), nil
	}
	return msgp.AppendString(dst, cell), nil
}

func appendInteger(dst []byte, number string) ([]byte, error) {
	if number[0] == '-' {
		n, err := strconv.ParseInt(number, 10, 64)
		return msgp.AppendInt64(dst, n), err
	}
	n, err := strconv.ParseUint(number, 10, 64)
	return msgp.AppendUint64(dst, n), err
}
