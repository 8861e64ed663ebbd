package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/grid/grid/internal/block"
)

const (
	outlineRows = 50        // how many rows are compared to find the header and the delimiter
	sampleSize  = 128 << 10 // how many bytes of records may settle how columns are written
)

// delimiters are in order of preference. The comma is last, as the most likely to be part of a value.
const delimiters = "\t;|,"

// Describe fills in the CSV part of a layout from head, the start of a file, cut at a line end.
// It keeps a delimiter that is already set, and what preset settles holds for every column.
// A file with no header gets no columns. On an error, l.HeaderLine is the line at fault.
func Describe(l *block.Layout, head string, preset block.Column) error {
	firstLine := int64(1)
	if declared, rest, ok := cutSepLine(head, l.Newline()); ok {
		l.Delimiter, head, firstLine = cmp.Or(l.Delimiter, declared), rest, 2
	}
	if l.Delimiter == 0 {
		l.Delimiter = chooseDelimiter(*l, head)
	}
	rows := NewScanner(l, head, firstLine)
	err := io.EOF
	for range findHeader(outline(l, head)) + 1 {
		err = rows.Scan()
	}
	l.HeaderLine = max(rows.Line, 1)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := nameColumns(l, rows.Cells, preset); err != nil {
		return err
	}
	learn(l, rows)
	return nil
}

// cutSepLine removes a first line such as sep=; by which a file tells Excel its delimiter.
func cutSepLine(head string, newline byte) (delimiter byte, rest string, ok bool) {
	line, rest, _ := strings.Cut(head, string(rune(newline)))
	line = strings.Trim(line, "\"\r")
	const key = "sep="
	if len(line) <= len(key) || !strings.EqualFold(line[:len(key)], key) {
		return 0, "", false
	}
	delimiter = line[len(key)]
	return delimiter, rest, CanDelimit(rune(delimiter)) && strings.Trim(line[len(key):], string(rune(delimiter))) == ""
}

// CanDelimit reports whether r can separate fields.
func CanDelimit(r rune) bool {
	return r > 0 && r < 0x80 && r != '"' && r != '\r' && r != '\n'
}

// chooseDelimiter returns the delimiter under which the most rows are as wide as a header
// of several columns, and among those the one that gives the most columns.
func chooseDelimiter(l block.Layout, head string) byte {
	best, bestScore := byte(','), []int{0, 0}
	for _, l.Delimiter = range []byte(delimiters) {
		rows := outline(&l, head)
		rows = rows[findHeader(rows):]
		if len(rows) == 0 || rows[0].fields < 2 {
			continue
		}
		if score := []int{fitting(rows), rows[0].fields}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = l.Delimiter, score
		}
	}
	return best
}

// A shape is what matters about a row in telling titles, the header and records apart.
type shape struct {
	fields, extent int
	afterBlank     bool
	numeric        bool // some cell starts with a digit
	word           bool // the row is a single word, as the header of a single column would be
}

// outline returns the shapes of the first rows, up to any malformed one.
func outline(l *block.Layout, head string) []shape {
	var shapes []shape
	rows := NewScanner(l, head, 1)
	for next := rows.nextLine; len(shapes) < outlineRows && rows.Scan() == nil; next = rows.nextLine {
		shapes = append(shapes, shape{
			fields:     len(rows.Cells),
			extent:     Extent(rows.Cells),
			afterBlank: rows.Line > next,
			numeric:    slices.ContainsFunc(rows.Cells, func(c string) bool { return c != "" && isDigit(c[0]) }),
			word:       len(rows.Cells) == 1 && !strings.Contains(rows.Cells[0], " "),
		})
	}
	return shapes
}

// findHeader returns the index of the header. That is the first row, unless a later one is wider
// than all above it, set off from them, and fitted by most below it.
func findHeader(rows []shape) (header int) {
	above := 0
	for i, row := range rows {
		if i > 0 && row.extent > above && setOff(rows[i-1], rows[i:], above) && 2*fitting(rows[i:]) > len(rows[i:]) {
			header = i
		}
		above = max(above, row.extent)
	}
	return header
}

// setOff reports whether the table is clearly apart from the rows above, which are up to width cells wide.
// Those rows will be skipped, so when in doubt it says no, and the reader reports the uneven rows.
func setOff(last shape, table []shape, width int) bool {
	header := table[0]
	switch {
	case header.afterBlank:
		return width == 1 || !header.numeric
	case width > 1 || header.numeric || len(table) == 1:
		return false
	}
	return !last.word || table[1].numeric
}

// fitting counts the rows that fit under the first, which counts too.
func fitting(rows []shape) (n int) {
	for _, row := range rows {
		if row.fields >= rows[0].extent && row.extent <= rows[0].extent {
			n++
		}
	}
	return n
}

func nameColumns(l *block.Layout, header []string, preset block.Column) error {
	named := max(Extent(header), 1)
	for _, name := range header[:named] {
		if !l.CR && strings.Contains(name, "\r") {
			return fmt.Errorf("the header %.40q holds a carriage return, so line ends are mixed; save the file with LF or CRLF line ends", name)
		}
		preset.Name = strings.Clone(strings.TrimSpace(name))
		l.Columns = append(l.Columns, preset)
	}
	l.Padding = len(header) - named
	return nil
}

// learn settles what it can from the first records. The first cell of a column that can be read
// in only one way decides, and readers refuse any cell that then disagrees. Columns do not vouch
// for each other, since one may hold versions or addresses that only look like numbers.
func learn(l *block.Layout, rows *Scanner) {
	narrowest, commas := 0, false
	for end := rows.at + sampleSize; rows.at < end && rows.Scan() == nil; {
		narrowest = min(cmp.Or(narrowest, len(rows.Cells)), len(rows.Cells))
		for i, cell := range rows.Cells[:min(len(rows.Cells), len(l.Columns))] {
			column := &l.Columns[i]
			if column.Decimal == "" {
				column.Decimal = decimalOf(cell)
				commas = commas || column.Decimal == block.DecimalComma && strings.Contains(cell, ",")
			}
			if column.DateOrder == "" {
				column.DateOrder = DateOrderOf(cell)
			}
		}
	}
	// Empty fields at the end are padding only if every row has them. In one row they mean shifted cells.
	l.Padding = max(l.Padding, narrowest-len(l.Columns))
	if l.Delimiter == ',' && !commas {
		for i := range l.Columns {
			l.Columns[i].Decimal = cmp.Or(l.Columns[i].Decimal, block.DecimalPlain)
		}
	}
}
