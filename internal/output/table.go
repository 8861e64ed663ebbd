package output

import (
	"bufio"
	"slices"

	"github.com/rivo/uniseg"

	"github.com/grid/grid/internal/terminal"
)

const (
	gap = 2 // spaces between columns

	// maxWidth is the widest that a column is padded to outside a window. A longer cell is printed
	// whole and pushes the rest of its row aside, so that one huge cell does not bloat every row.
	maxWidth = 200

	// minWrap is the narrowest that a column is wrapped to. Below it, rows are easier to read stacked.
	minWrap = 20
)

var null, quotedNull = []byte("NULL"), []byte(`"NULL"`)

// An extent is the room that a column needs.
type extent struct {
	width int
	text  bool // it holds something other than numbers, and so is aligned left
}

// A layout says where the cells of a row go.
type layout struct {
	extents []extent
	wraps   bool // a cell that is wider than its column goes on in the next line
}

// writeTable fits the rows into a window of some columns, unless that is zero.
func writeTable(out *bufio.Writer, rows Rows, headings []string, window int) error {
	extents := map[*column]extent{}
	s, err := survey(rows, headings, func(c *column) {
		e := extents[c]
		extents[c] = extent{max(e.width, widthOf(show(c.cell))), e.text || !c.cell.numeric}
	})
	if err != nil || len(s.columns) == 0 {
		return err
	}
	var l layout
	var names [][]byte
	for _, c := range s.columns {
		name, e := escape(heading(c).text), extents[c]
		if c.nullable() {
			e.width = max(e.width, len(null))
		}
		names, l.extents = append(names, name), append(l.extents, extent{max(e.width, widthOf(name)), e.text || !c.filled})
	}
	if !l.fit(window) && s.row > 0 {
		return writeStacked(out, s, names, window)
	}
	if err := l.write(out, names); err != nil {
		return err
	}
	cells := make([][]byte, len(s.columns))
	return s.each(func() error {
		for i, c := range s.columns {
			cells[i] = s.shown(c)
		}
		return l.write(out, cells)
	})
}

// writeStacked gives each cell a line of its own, after its heading, and sets the rows apart.
func writeStacked(out *bufio.Writer, s *sheet, names [][]byte, window int) error {
	var left int
	for _, name := range names {
		left = min(max(left, widthOf(name)), window/2)
	}
	l := layout{[]extent{{left, true}, {window - left - gap, true}}, true}
	var before string
	return s.each(func() error {
		_, err := out.WriteString(before)
		for i, c := range s.columns {
			err = l.write(out, [][]byte{names[i], s.shown(c)})
		}
		before = "\n"
		return err
	})
}

// fit narrows the widest columns of text until a line fits the window, and reports whether it does.
// A lone column is left for the terminal to wrap, so that its values can be copied.
func (l *layout) fit(window int) bool {
	l.wraps = window > 0 && len(l.extents) > 1
	if !l.wraps {
		l.narrow(maxWidth)
		return true
	}
	for widest := max(window, minWrap); widest >= minWrap; widest-- {
		if l.narrow(widest) <= window {
			return true
		}
	}
	return false
}

// narrow limits the columns of text to a width, and returns that of a line.
func (l *layout) narrow(widest int) int {
	line := -gap
	for i, e := range l.extents {
		if e.text {
			l.extents[i].width = min(e.width, widest)
		}
		line += gap + l.extents[i].width
	}
	return line
}

// write writes a row, and uses up its cells.
func (l *layout) write(out *bufio.Writer, cells [][]byte) error {
	for {
		_, err := out.Write(l.appendLine(out.AvailableBuffer(), cells))
		if err != nil || !slices.ContainsFunc(cells, func(left []byte) bool { return len(left) > 0 }) {
			return err
		}
	}
}

// appendLine takes a line from the front of each cell. It holds padding back until something
// follows it, so that no line ends in it.
func (l *layout) appendLine(dst []byte, cells [][]byte) []byte {
	owed := 0
	for i, e := range l.extents {
		line := cells[i]
		if cells[i] = nil; l.wraps {
			if line, cells[i] = terminal.Cut(line, e.width); len(cells[i]) > 0 {
				line = append(slices.Clip(line), terminal.Continued...)
			}
		}
		padding := max(e.width-widthOf(line), 0)
		if !e.text {
			owed, padding = owed+padding, 0
		}
		if len(line) > 0 {
			for ; owed > 0; owed-- {
				dst = append(dst, ' ')
			}
			dst = append(dst, line...)
		}
		owed += padding + gap
	}
	return append(dst, '\n')
}

// shown returns a column's cell in the current row, as a table has it.
func (s *sheet) shown(c *column) []byte {
	if s.isNil(c) {
		return null
	}
	return show(c.cell)
}

func show(c cell) []byte {
	if string(c.text) == string(null) {
		return quotedNull
	}
	return escape(c.text)
}

func escape(text []byte) []byte {
	if isPlain(text) {
		return text
	}
	return terminal.Cell.Append(nil, text)
}

func widthOf(shown []byte) int {
	if isPlain(shown) {
		return len(shown)
	}
	return uniseg.StringWidth(string(shown))
}

func isPlain(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' })
}
