package load

import (
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record/sheet"
)

// readings is a set of ways to read cells. The empty set leaves only text, which fits any cell.
type readings uint16

const (
	pointInteger readings = 1 << iota // 1,234
	commaInteger                      // 1.234
	pointFloat                        // 1,234.5
	commaFloat                        // 1.234,5
	boolean
	dayFirst
	monthFirst

	// These say that cells spell numbers with a mark, whether or not a type holds them.
	// Without them a 19-digit id, which no float holds, would decide that 1.234 is a thousand.
	pointSpelling
	commaSpelling
	spellings = pointSpelling | commaSpelling

	// The types.
	integers = pointInteger | commaInteger
	floats   = pointFloat | commaFloat
	times    = dayFirst | monthFirst

	// The decimal marks.
	point   = pointSpelling | pointInteger | pointFloat
	comma   = commaSpelling | commaInteger | commaFloat
	numbers = point | comma

	anyReading = numbers | boolean | times
)

// types are the types of a field other than text, narrowest first.
var types = []readings{integers, floats, boolean, times}

// typed reports whether the readings allow a type other than text.
func (r readings) typed() bool { return r&^spellings != 0 }

// open reports whether the readings disagree on the decimal mark, or on the order of day and month.
func (r readings) open() bool { return r&point != 0 && r&comma != 0 || r&times == times }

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

// convention returns how cells that fit the readings write their numbers or dates.
func (r readings) convention() (block.Decimal, block.DateOrder) {
	if r&(point|dayFirst) == 0 {
		return block.DecimalComma, block.MonthFirst
	}
	return block.DecimalPoint, block.DayFirst
}

// appendCell appends the value of a cell that fits the readings, which are of one type.
// If they are open, it must make no difference which is taken.
func (r readings) appendCell(dst []byte, cell string) ([]byte, error) {
	mark, order := r.convention()
	switch {
	case r&integers != 0:
		number, err := sheet.Number(cell, mark)
		if err != nil {
			return nil, err
		}
		digits, _ := integerOf(number)
		return appendInteger(dst, digits)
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
