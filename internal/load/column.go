package load

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/record/sheet"
)

// sampleCells is how many cells of a text column are surveyed, to tell whether it was meant to be one.
const sampleCells = 100

// A column is a column of one CSV file. Files may differ in how they write numbers and dates,
// so the readings belong to the column, and only the type to its field.
type column struct {
	field   *field
	source  string
	key     bool
	presume block.Decimal   // what a number means if no cell says otherwise; empty if that is unknown
	order   block.DateOrder // that the user chose, if any

	fits        readings // all cells so far; once settled, the ones to use
	doubt       error    // about the first cell whose value depends on the reading
	misfit      string   // the cell that left only text, and its place
	seen, typed int      // how many cells were surveyed, and how many of them alone would not be text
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

// keepAsText spares the column its survey.
func (c *column) keepAsText() { c.fits, c.seen = 0, sampleCells }

// survey narrows the column's readings to those that fit one more cell.
func (c *column) survey(line int64, cell string) {
	if cell = strings.TrimSpace(cell); cell == "" || c.fits == 0 && c.seen >= sampleCells {
		return
	}
	r, doubt := c.readingsOf(cell)
	if c.seen++; r.typed() {
		c.typed++
	}
	if c.fits == 0 {
		return
	}
	if c.fits &= r; !c.fits.typed() {
		c.fits, c.misfit = 0, fmt.Sprintf("%s at %s:%d", record.Excerpt(cell), c.source, line)
	}
	if doubt != nil && c.doubt == nil {
		c.doubt = at(c.source, line, fmt.Errorf("%w, or keep the column as text with --text %s", c.cellError(cell, doubt), c.field.name))
	}
}

// readingsOf returns the readings of a cell, and why it is in doubt if it is.
func (c *column) readingsOf(cell string) (r readings, doubt error) {
	possible := cmp.Or(c.fits, anyReading)
	// A key with an exponent is a code, or a long number that a spreadsheet has rounded.
	if possible&numbers != 0 && (!c.key || !strings.ContainsAny(cell, "eE")) {
		if r = numberReadings(cell); r.open() && c.doubt == nil && strings.ContainsAny(cell, ".,") {
			_, doubt = sheet.Number(cell, c.presume)
		}
	}
	if r == 0 && possible&times != 0 {
		r, doubt = timeReadings(cell, c.order)
	}
	return r | boolReadings(cell), doubt
}

// borrow settles how the column is written, if its own cells have not, by the readings that fit
// its field in all files. It reports whether the column still leaves a cell in doubt.
func (c *column) borrow(common readings) (inDoubt bool) {
	switch {
	case !c.fits.open():
	case c.doubt == nil: // the mark makes no difference, or a point is presumed
		c.fits &^= comma
	case common == 0 || common.open():
		return true
	default:
		c.fits &= conventionOf(common)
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
