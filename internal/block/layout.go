package block

import "errors"

// ErrParquetLines means that a Parquet file was given to something that reads lines.
var ErrParquetLines = errors.New("a Parquet file has columns, not lines; read it with a task whose record is a struct or a map")

// A Layout is what a reader must know about a source to read any one of its blocks.
// It is worked out from the start of the source, so it does not depend on where blocks are cut.
type Layout struct {
	Format Format `json:"format"`
	Raw    bool   `json:"raw,omitempty"` // the text need not be UTF-8
	CR     bool   `json:"cr,omitempty"`  // lines end in a carriage return alone

	// Parquet says that Rows were converted from such a file. Columns then has the names of their
	// fields, or none if the rows are not objects.
	Parquet bool `json:"parquet,omitempty"`

	// The rest describes CSV.
	Delimiter  byte     `json:"delimiter,omitempty"`
	HeaderLine int64    `json:"header_line,omitempty"` // rows that start after this line are records
	Columns    []Column `json:"columns,omitempty"`
	Padding    int      `json:"padding,omitempty"` // how many empty fields a row may have after its columns
}

// Newline returns the byte that ends a line.
func (l Layout) Newline() byte {
	if l.CR {
		return '\r'
	}
	return '\n'
}

// A Column is a column of a CSV file. Where its Decimal or DateOrder is empty,
// nothing has settled it, and a cell that can be read in two ways is an error.
type Column struct {
	Name      string    `json:"name"`
	Decimal   Decimal   `json:"decimal,omitempty"`
	DateOrder DateOrder `json:"date_order,omitempty"`
}

// Decimal says which mark starts the fraction of a number.
type Decimal string

// The decimal marks.
const (
	DecimalPoint Decimal = "point" // 1,234.5
	DecimalComma Decimal = "comma" // 1.234,5

	// DecimalPlain is for a comma-separated file that shows neither.
	// There 1.234 is a fraction, as any program would write it, but "1,234" is still open.
	DecimalPlain Decimal = "plain"
)

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder string

// The orders of day and month.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)
