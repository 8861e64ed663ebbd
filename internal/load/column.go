package load

import (
	"fmt"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/record/sheet"
)

// A column is a column of one CSV file. Files may differ in how they write numbers and dates,
// so the readings belong to the column, and only the type to its field.
type column struct {
	field   *field
	source  string
	key     bool
	presume block.Decimal   // what a number means if no cell says otherwise; empty if that is unknown
	order   block.DateOrder // that the user chose, if any

	fits   readings // all cells so far; once settled, the ones to use
	filled bool     // whether any cell has fitted
	doubt  error    // about the first cell whose value depends on the reading
	misfit error    // about the cell that left only text, if others before it had not
}

func newColumn(f *field, source string, described block.Column, opts input.Options) *column {
	c := &column{field: f, source: source, order: opts.DateOrder, fits: anyReading}
	if described.Decimal == block.DecimalPlain {
		c.presume = block.DecimalPlain
	}
	switch opts.Decimal {
	case block.DecimalPoint:
		c.fits &^= comma
	case block.DecimalComma:
		c.fits &^= point
	}
	switch opts.DateOrder {
	case block.DayFirst:
		c.fits &^= monthFirst
	case block.MonthFirst:
		c.fits &^= dayFirst
	}
	return c
}

// survey narrows the column's readings to those that fit one more cell.
func (c *column) survey(line int64, cell string) {
	if cell = strings.TrimSpace(cell); cell == "" || c.fits == 0 {
		return
	}
	r, doubt := c.readingsOf(cell)
	if c.fits &= r; c.fits == 0 && c.filled {
		c.misfit = at(c.source, line, fmt.Errorf("%s is unlike the cells above it", record.Excerpt(cell)))
	}
	c.filled = c.filled || c.fits != 0
	if doubt != nil && c.doubt == nil {
		c.doubt = at(c.source, line, fmt.Errorf("%w, or keep the column as text with --text %s", c.cellError(cell, doubt), c.field.name))
	}
}

// readingsOf tries only the types that the column may still have. No cell has two of them.
func (c *column) readingsOf(cell string) (r readings, doubt error) {
	// A key with an exponent is a code, or a long number that a spreadsheet has rounded.
	if c.fits&numbers != 0 && (!c.key || !strings.ContainsAny(cell, "eE")) {
		if r = numberReadings(cell); r.open() && c.doubt == nil && strings.ContainsAny(cell, ".,") {
			_, doubt = sheet.Number(cell, c.presume)
		}
	}
	if r == 0 && c.fits&times != 0 {
		r, doubt = timeReadings(cell, c.order)
	}
	return r | boolReadings(cell), doubt
}

// borrow settles how the column is written, if its own cells have not, by the readings that fit
// its field in all files. It reports whether the column still leaves a cell in doubt.
func (c *column) borrow(common readings) (inDoubt bool) {
	if !c.fits.open() {
		return false
	}
	switch {
	case common&(numbers|times) != 0 && !common.open() && c.doubt != nil:
		c.fits &= conventionOf(common)
	case c.doubt != nil:
		return true
	default:
		c.fits &= point | boolean | times
	}
	return false
}

// conventionOf returns all readings that write numbers or dates as r does, which is not open.
func conventionOf(r readings) readings {
	switch {
	case r&point != 0:
		return point
	case r&comma != 0:
		return comma
	}
	return r
}

func (c *column) cellError(cell string, err error) error {
	return fmt.Errorf("column %q: %s %w", c.field.name, record.Excerpt(cell), err)
}
