package parquet

import (
	"errors"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/tinylib/msgp/msgp"
)

// batchSize is how many entries a column takes from its page at a time.
const batchSize = 128

// A column reads the entries of one leaf of the schema. An entry is a value, or the mark of a null or an empty list.
type column struct {
	*node
	convert converter

	pages  pq.Pages // of the current row group
	page   pq.Page
	values pq.ValueReader // of the page, until it has no more
	batch  []pq.Value     // these point into the page
	next   int            // in the batch
	unread int64          // entries of the row group that follow the batch
}

// open moves to the column's part of a row group.
func (c *column) open(chunk pq.ColumnChunk) {
	if c.pages != nil {
		_ = c.pages.Close() // only recycles buffers
	}
	c.pages, c.values, c.unread = chunk.Pages(), nil, chunk.NumValues()
}

// done reports whether the row group has no more entries.
func (c *column) done() bool { return c.next == len(c.batch) && c.unread == 0 }

// fill replaces the batch by the next one, which may be empty.
func (c *column) fill() (err error) {
	defer recoverDamage(&err)
	if c.values == nil {
		pq.Release(c.page)
		switch c.page, err = c.pages.ReadPage(); {
		case errors.Is(err, io.EOF):
			return damaged("the column ends before its rows do")
		case err != nil:
			return unreadable(err)
		}
		c.values = c.page.Values()
	}
	n, err := c.values.ReadValues(c.batch[:batchSize])
	c.batch, c.next, c.unread = c.batch[:n], 0, c.unread-int64(n)
	switch {
	case errors.Is(err, io.EOF):
		c.values = nil
	case err != nil:
		return unreadable(err)
	}
	return nil
}

// peek returns the levels of the next entry.
func (c *column) peek() (levels, error) {
	for c.next == len(c.batch) {
		if err := c.fill(); err != nil {
			return levels{}, inColumn(c.path, err)
		}
	}
	entry := &c.batch[c.next]
	return levels{entry.RepetitionLevel(), entry.DefinitionLevel()}, nil
}

// skip steps over an entry that has no value, and must have these levels.
func (c *column) skip(want levels) error {
	at, err := c.peek()
	if err == nil && at != want {
		return inColumn(c.path, errLevels)
	}
	c.next++
	return err
}

func (c *column) appendTo(dst []byte, rep int) ([]byte, error) {
	at, err := c.peek()
	if err != nil {
		return nil, err
	}
	c.next++
	switch {
	case at == levels{rep, c.def}:
		if dst, err = c.convert(dst, c.batch[c.next-1]); err != nil {
			return nil, inColumn(c.path, err)
		}
		return dst, nil
	case at == levels{rep, c.def - 1} && c.Optional():
		return msgp.AppendNil(dst), nil
	}
	return nil, inColumn(c.path, errLevels)
}
