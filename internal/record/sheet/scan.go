// Package sheet understands CSV as people and spreadsheets save it: where rows end,
// which row is the header, and what number or date a cell spells.
//
// The client that cuts a file and the task processes that read it share this one grammar.
// It is RFC 4180, except that spaces around a field do not count, and that a quote is
// ordinary text unless it starts a field. No cell is given a meaning by guessing:
// one that can be read in two ways is an error that names the option to settle it.
package sheet

import (
	"errors"
	"io"
	"strings"

	"github.com/grid/grid/internal/block"
)

// ErrUnclosed means that the text ends inside a quoted field.
var ErrUnclosed = errors.New(`a quoted field is never closed; close it, or write a quote inside a quoted field as ""`)

var errAfterQuote = errors.New(`a quoted field has text after its closing quote; close the field where it ends, and write a quote inside it as ""`)

type syntax struct{ delimiter, newline byte }

func syntaxOf(l *block.Layout) syntax { return syntax{l.Delimiter, l.Newline()} }

func (x syntax) endsField(c byte) bool { return c == x.delimiter || c == x.newline }

func (x syntax) isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\t' || c == '\r') && !x.endsField(c)
}

// startsField reports whether a field starts after before, which does not end inside quotes.
func (x syntax) startsField(before string) bool {
	i := len(before) - 1
	for i >= 0 && x.isSpace(before[i]) {
		i--
	}
	return i < 0 || x.endsField(before[i])
}

// Boundary returns the length of the whole rows in text, which must begin at the start of a row.
// If text ends inside a quoted field, open is the position of its quote, and otherwise -1.
// It visits only the quotes, so it is much faster than a Scanner.
func Boundary(l *block.Layout, text string) (end, open int) {
	x := syntaxOf(l)
	for from := 0; ; {
		quote := x.openingQuote(text, from)
		if i := strings.LastIndexByte(text[from:quote], x.newline); i >= 0 {
			end = from + i + 1
		}
		if quote == len(text) {
			return end, -1
		}
		closing := closingQuote(text, quote)
		if closing < 0 {
			return end, quote
		}
		from = closing + 1
	}
}

// RowSize returns the length of the first row in text, with its line end.
func RowSize(l *block.Layout, text string) int {
	x := syntaxOf(l)
	for from, end := 0, 0; ; {
		if from >= end {
			line, _, _ := strings.Cut(text[from:], string(rune(x.newline)))
			end = min(from+len(line)+1, len(text))
		}
		quote := x.openingQuote(text[:end], from)
		if quote == end {
			return end
		}
		if from = closingQuote(text, quote) + 1; from == 0 {
			return len(text)
		}
	}
}

// openingQuote returns the position of the next quote that starts a field, or else len(text).
func (x syntax) openingQuote(text string, from int) int {
	for {
		i := strings.IndexByte(text[from:], '"')
		if i < 0 {
			return len(text)
		}
		if x.startsField(text[:from+i]) {
			return from + i
		}
		from += i + 1
	}
}

// closingQuote returns the position of the quote that closes the one at open, or else -1.
func closingQuote(text string, open int) int {
	for at := open + 1; ; at += 2 {
		i := strings.IndexByte(text[at:], '"')
		if i < 0 {
			return -1
		}
		at += i
		if at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

// A Scanner splits text into rows. It passes over blank rows, including those of only delimiters.
type Scanner struct {
	Cells []string // of the current row; the slice is reused, and its strings point into the text
	Line  int64    // on which the current row starts

	syntax
	text     string
	at       int
	nextLine int64
	quoted   bool // whether the current row has a quoted field
}

// NewScanner returns a scanner of text, which begins with a row on the given line.
func NewScanner(l *block.Layout, text string, line int64) *Scanner {
	return &Scanner{syntax: syntaxOf(l), text: text, nextLine: line}
}

// Scan moves to the next row. It returns io.EOF when there is none.
func (s *Scanner) Scan() error {
	for s.at < len(s.text) {
		if err := s.row(); err != nil || !s.blank() {
			return err
		}
	}
	return io.EOF
}

// blank reports whether the row holds nothing. A lone "" is how a one-column file writes an empty value.
func (s *Scanner) blank() bool {
	return Extent(s.Cells) == 0 && (len(s.Cells) > 1 || !s.quoted)
}

func (s *Scanner) row() error {
	s.Cells, s.Line, s.quoted = s.Cells[:0], s.nextLine, false
	for {
		if err := s.field(); err != nil {
			return err
		}
		s.at++
		if s.at > len(s.text) || s.text[s.at-1] == s.newline {
			s.nextLine++
			return nil
		}
	}
}

// field appends one cell and stops on the byte that ends it.
func (s *Scanner) field() error {
	start := s.skipSpaces(s.at)
	if start < len(s.text) && s.text[start] == '"' {
		return s.quotedField(start)
	}
	s.bareField(start, start)
	return nil
}

// bareField takes the text from start as it is, up to the first end of a field at or after end.
func (s *Scanner) bareField(start, end int) {
	x, text := s.syntax, s.text
	for end < len(text) && !x.endsField(text[end]) {
		end++
	}
	s.at = end
	for end > start && x.isSpace(text[end-1]) {
		end--
	}
	s.Cells = append(s.Cells, text[start:end])
}

func (s *Scanner) quotedField(open int) error {
	closing := closingQuote(s.text, open)
	if closing < 0 {
		return ErrUnclosed
	}
	cell := s.text[open+1 : closing]
	breaks := strings.IndexByte(cell, s.newline) >= 0
	s.at = s.skipSpaces(closing + 1)
	if s.at < len(s.text) && !s.endsField(s.text[s.at]) {
		// "Weird Al" Yankovic can only be one cell, but a quote that ran over
		// a delimiter or a line end may have swallowed other cells.
		if breaks || strings.IndexByte(cell, s.delimiter) >= 0 {
			return errAfterQuote
		}
		s.bareField(open, s.at)
		return nil
	}
	if breaks {
		s.nextLine += int64(strings.Count(cell, string(rune(s.newline))))
		cell = strings.ReplaceAll(cell, "\r\n", "\n")
	}
	if strings.IndexByte(cell, '"') >= 0 {
		cell = strings.ReplaceAll(cell, `""`, `"`)
	}
	s.Cells, s.quoted = append(s.Cells, cell), true
	return nil
}

func (s *Scanner) skipSpaces(at int) int {
	for at < len(s.text) && s.isSpace(s.text[at]) {
		at++
	}
	return at
}

// Extent returns the number of cells up to the last one that is not empty.
func Extent(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
