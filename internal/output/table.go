package output

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const (
	gap = 2 // spaces between columns

	// maxWidth is the widest that a column is padded to. A longer cell is printed whole and
	// pushes the rest of its row aside, so that one huge cell does not bloat every row.
	maxWidth = 200
)

// An extent is the room that a column needs.
type extent struct {
	width int
	text  bool // it holds something other than numbers, and so is aligned left
}

type table struct {
	extents map[*column]extent
	shown   []byte // the last cell that was made printable
}

func writeTable(out *bufio.Writer, rows Rows, headings []string) error {
	t := table{extents: map[*column]extent{}}
	s, err := survey(rows, headings, func(c *column) { t.fit(c, c.cell.text, !c.cell.numeric) })
	if err != nil || len(s.columns) == 0 {
		return err
	}
	for _, c := range s.columns {
		t.fit(c, heading(c).text, !c.filled)
	}
	write := func(cellOf func(*column) cell) error {
		_, err := out.Write(t.appendLine(out.AvailableBuffer(), s.columns, cellOf))
		return err
	}
	if err := write(heading); err != nil {
		return err
	}
	return s.each(func() error { return write(current) })
}

func (t *table) fit(c *column, content []byte, text bool) {
	_, width := t.show(content)
	e := t.extents[c]
	t.extents[c] = extent{max(e.width, min(width, maxWidth)), e.text || text}
}

// appendLine holds padding back until something follows it, so that no line ends in it.
func (t *table) appendLine(dst []byte, columns []*column, cellOf func(*column) cell) []byte {
	owed := 0
	for _, c := range columns {
		shown, width := t.show(cellOf(c).text)
		e := t.extents[c]
		padding := max(e.width-width, 0)
		if !e.text {
			owed, padding = owed+padding, 0
		}
		if len(shown) > 0 {
			for ; owed > 0; owed-- {
				dst = append(dst, ' ')
			}
			dst = append(dst, shown...)
		}
		owed += padding + gap
	}
	return append(dst, '\n')
}

// show returns text in a form that cannot drive a terminal, and the width that it takes there.
// The result is valid until the next call.
func (t *table) show(text []byte) (shown []byte, width int) {
	if !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' }) {
		return text, len(text)
	}
	t.shown = appendPrintable(t.shown[:0], text)
	return t.shown, uniseg.StringWidth(string(t.shown))
}

func appendPrintable(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			quoted := strconv.QuoteRuneToASCII(r)
			dst = append(dst, quoted[1:len(quoted)-1]...)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}
