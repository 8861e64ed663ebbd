package output

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
)

// maxPaths keeps memory bounded when the keys of a map are data and differ from row to row.
const maxPaths = 100_000

const useJSONL = "use the jsonl format"

var (
	errTooWide = fmt.Errorf("the rows have more than %d different fields; %s", maxPaths, useJSONL)
	errTooDeep = fmt.Errorf("the row nests more than %d deep", limit.Depth)
	errChanged = errors.New("the rows changed while they were being written")
)

// A column is a path from a row down through its maps. Those that end in a value are printed.
type column struct {
	parent   *column // nil for the row itself
	key      string
	children map[string]*column
	listed   bool // some row ends here, if only with nil or an empty map
	filled   bool // some row ends here with more than that

	row    int // the last one that came this way
	nilRow int // the last one that ended here with nil
	cell   cell
}

// A cell is a column's value in the current row. Nil, and no value at all, are the zero cell.
type cell struct {
	text    []byte
	numeric bool
}

// heading and current give a column's cell in the header and in the current row.
func heading(c *column) cell { return cell{text: []byte(c.name())} }
func current(c *column) cell { return c.cell }

// A sheet lays rows out in columns. It reads them once to find the columns, and again to fill them.
type sheet struct {
	rows    Rows
	root    column
	columns []*column // in the order in which they were first seen
	paths   int
	settled bool // the columns are all known

	row     int
	present []*column // those with a cell in the current row
	text    []byte    // behind those cells
	key     []byte
}

// survey finds the columns, which are the headings if there are no rows.
// Unless it is nil, measure is called for each cell.
func survey(rows Rows, headings []string, measure func(*column)) (*sheet, error) {
	s := &sheet{rows: rows}
	err := eachRow(rows, s.read, func() error {
		if measure != nil {
			for _, c := range s.present {
				measure(c)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if s.row == 0 {
		for _, name := range headings {
			s.columns = append(s.columns, &column{parent: &s.root, key: name})
		}
	}
	// A struct that is nil in some rows needs no column beside those of its fields.
	s.columns = slices.DeleteFunc(s.columns, func(c *column) bool { return !c.filled && len(c.children) > 0 })
	s.settled = true
	return s, s.checkNames()
}

// flatSheet needs no survey, as each row has a value for each of the headings.
func flatSheet(rows Rows, headings []string) *sheet {
	s := &sheet{rows: rows, root: column{children: map[string]*column{}}, settled: true}
	for _, name := range headings {
		c := &column{parent: &s.root, key: name, listed: true, filled: true}
		s.root.children[name], s.columns = c, append(s.columns, c)
	}
	return s
}

func (s *sheet) checkNames() error {
	named := make(map[string]*column, len(s.columns))
	for _, c := range s.columns {
		name := c.name()
		if other := named[name]; other != nil {
			return fmt.Errorf("%s and %s would share the column %q; rename one, or %s", other, c, name, useJSONL)
		}
		named[name] = c
	}
	return nil
}

// each calls write for each row, with its cells in s.columns.
func (s *sheet) each(write func() error) error { return eachRow(s.rows, s.read, write) }

func (s *sheet) read(src []byte) (rest []byte, err error) {
	for _, c := range s.present {
		c.cell = cell{}
	}
	s.row++
	s.present, s.text = s.present[:0], s.text[:0]
	return s.flatten(&s.root, src, 0)
}

func (s *sheet) flatten(c *column, src []byte, depth int) (rest []byte, err error) {
	if c.row == s.row {
		return nil, fmt.Errorf("%s appears twice; %s", c, useJSONL)
	}
	c.row = s.row
	var t codec.Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	if t.Kind != codec.Map || t.Len() == 0 {
		return s.fill(c, t.Kind, src)
	}
	if depth == limit.Depth {
		return nil, errTooDeep
	}
	for range t.Len() {
		if s.key, rest, err = codec.AppendText(s.key[:0], rest); err != nil {
			return nil, err
		}
		child, err := s.child(c, s.key)
		if err != nil {
			return nil, err
		}
		if rest, err = s.flatten(child, rest, depth+1); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

func (s *sheet) child(parent *column, key []byte) (*column, error) {
	if c := parent.children[string(key)]; c != nil {
		return c, nil
	}
	if s.settled {
		return nil, errChanged
	}
	if s.paths++; s.paths > maxPaths {
		return nil, errTooWide
	}
	if parent.children == nil {
		parent.children = map[string]*column{}
	}
	c := &column{parent: parent, key: string(key)}
	parent.children[c.key] = c
	return c, nil
}

// fill makes the value at the front of src the column's cell.
func (s *sheet) fill(c *column, kind codec.Kind, src []byte) (rest []byte, err error) {
	filled := kind != codec.Nil && kind != codec.Map
	if s.settled && (!c.listed || filled && !c.filled) {
		return nil, errChanged
	}
	if !c.listed {
		s.columns = append(s.columns, c)
	}
	c.listed, c.filled = true, c.filled || filled
	if kind == codec.Nil {
		c.nilRow = s.row
	}
	start := len(s.text)
	if s.text, rest, err = codec.AppendText(s.text, src); err != nil || kind == codec.Nil {
		return rest, err
	}
	c.cell = cell{s.text[start:], kind.Numeric()}
	s.present = append(s.present, c)
	return rest, nil
}

// isNil reports whether the current row has nil for a column, or for a struct that it is part of.
func (s *sheet) isNil(c *column) bool {
	return c != nil && (c.nilRow == s.row || s.isNil(c.parent))
}

// nullable reports whether [sheet.isNil] has held in any row.
func (c *column) nullable() bool { return c != nil && (c.nilRow > 0 || c.parent.nullable()) }

func (c *column) path() (keys []string) {
	for ; c.parent != nil; c = c.parent {
		keys = append(keys, c.key)
	}
	slices.Reverse(keys)
	return keys
}

// name returns the column's heading.
func (c *column) name() string {
	if c.parent == nil {
		return "value"
	}
	return strings.Join(c.path(), ".")
}

// String describes the column for a message, in a way that no other column shares.
func (c *column) String() string {
	if c.parent == nil {
		return "a row with no fields"
	}
	keys := c.path()
	for i, key := range keys {
		keys[i] = strconv.Quote(key)
	}
	return "the field " + strings.Join(keys, ".")
}
