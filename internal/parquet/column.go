package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/format"
	"github.com/tinylib/msgp/msgp"
)

// A column reads the values of one leaf of the schema, a page at a time.
type column struct {
	*node
	convert converter
	pages   pager
	unread  int64 // entries of the row group that lie in later pages

	// An entry is a value, or the mark of a null or an empty list.
	reps, defs   []uint32 // of the page's entries; empty if the level is always 0
	entry, count int

	values, dictionary cells
	indices            []uint32 // into the dictionary, if the page is indexed
	indexed            bool
	value              int
}

func newColumn(n *node) (*column, error) {
	width, err := widthOf(n.SchemaElement)
	if err != nil {
		return nil, err
	}
	empty := cells{kind: n.Type.V, width: width}
	convert, err := converterFor(n.SchemaElement)
	return &column{node: n, convert: convert, values: empty, dictionary: empty}, err
}

// open moves to the column's part of a row group.
func (c *column) open(file *io.SectionReader, chunk *format.ColumnChunk) error {
	meta := &chunk.MetaData
	switch {
	case chunk.FilePath != "":
		return errors.New("its data is in another file; read the data files, and leave out this summary of them")
	case meta.Type != c.Type.V || meta.NumValues < 0:
		return damaged("a row group does not fit the schema")
	}
	c.unread, c.dictionary.count = meta.NumValues, 0
	return c.pages.open(file, meta)
}

// done reports whether the row group has no more entries.
func (c *column) done() bool { return c.entry == c.count && c.unread == 0 }

// peek returns the levels of the next entry.
func (c *column) peek() (at levels, err error) {
	for c.entry == c.count {
		if err := c.turnPage(); err != nil {
			return at, inColumn(c.path, err)
		}
	}
	if c.rep > 0 {
		at.rep = c.reps[c.entry]
	}
	if c.def > 0 {
		at.def = c.defs[c.entry]
	}
	return at, nil
}

// skip steps over an entry that has no value, and must have these levels.
func (c *column) skip(want levels) error {
	at, err := c.peek()
	if err == nil && at != want {
		return inColumn(c.path, errLevels)
	}
	c.entry++
	return err
}

func (c *column) appendTo(dst []byte, rep uint32) ([]byte, error) {
	at, err := c.peek()
	if err != nil {
		return nil, err
	}
	c.entry++
	switch {
	case at == levels{rep, c.def}:
		if dst, err = c.convert(dst, c.nextValue()); err != nil {
			return nil, inColumn(c.path, err)
		}
		return dst, nil
	case at == levels{rep, c.def - 1} && c.is(format.Optional):
		return msgp.AppendNil(dst), nil
	}
	return nil, inColumn(c.path, errLevels)
}

func (c *column) nextValue() []byte {
	i := c.value
	c.value++
	if c.indexed {
		return c.dictionary.at(int(c.indices[i]))
	}
	return c.values.at(i)
}
