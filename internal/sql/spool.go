package sql

import (
	"fmt"
	"iter"
	"os"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/tempfile"
)

const (
	pageBytes = 256 << 10

	// spoolMemory is how much of one node's rows for one exchange stays in memory.
	spoolMemory = 8 << 20
)

// A spool holds the rows of an exchange, which can be read any number of times.
type spool struct {
	columns []column.Column
	rows    int64 // about how many
	bytes   int64

	pages  [][]byte
	file   *os.File                 // with the pages after those; it has no name
	sizes  []int                    // of the file's pages
	source iter.Seq2[[]byte, error] // in place of all those, rows that are read anew each time
	more   []*spool                 // other nodes' rows
}

func (sp *spool) add(page []byte, cfg *Config) (err error) {
	if rest, err := codec.Skip(page); err == nil {
		sp.rows += int64(len(page) / (len(page) - len(rest)))
	}
	if sp.bytes += int64(len(page)); sp.bytes <= spoolMemory {
		sp.pages = append(sp.pages, page)
		return nil
	}
	if err := cfg.DiskFull(); err != nil {
		return err
	}
	if sp.file == nil {
		if sp.file, err = tempfile.Unnamed(cfg.Dir, "rows"); err != nil {
			return err
		}
	}
	sp.sizes = append(sp.sizes, len(page))
	_, err = sp.file.Write(page)
	return err
}

// adopt adds another spool's rows, and closes it with this one.
func (sp *spool) adopt(other *spool) {
	sp.more, sp.rows, sp.bytes = append(sp.more, other), sp.rows+other.rows, sp.bytes+other.bytes
}

// hold reads the source, if there is one, so that each later reading has the same rows.
func (sp *spool) hold(cfg *Config) error {
	source := sp.source
	if source == nil {
		return nil
	}
	sp.source, sp.rows = nil, 0
	for page, err := range source {
		if err == nil {
			err = sp.add(page, cfg)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (sp *spool) all() iter.Seq2[[]byte, error] {
	if sp.source != nil {
		return sp.source
	}
	return func(yield func([]byte, error) bool) { sp.each(yield) }
}

func (sp *spool) each(yield func([]byte, error) bool) bool {
	for _, page := range sp.pages {
		if !yield(page, nil) {
			return false
		}
	}
	offset := int64(0)
	for _, size := range sp.sizes {
		page := make([]byte, size)
		if _, err := sp.file.ReadAt(page, offset); err != nil {
			yield(nil, fmt.Errorf("read gathered rows: %w", err))
			return false
		}
		if offset += int64(size); !yield(page, nil) {
			return false
		}
	}
	for _, other := range sp.more {
		if !other.each(yield) {
			return false
		}
	}
	return true
}

func (sp *spool) close() {
	if sp.file != nil {
		_ = sp.file.Close() // nothing in it is needed
	}
	for _, other := range sp.more {
		other.close()
	}
}

func countRows(page []byte) (n int) {
	for ; len(page) > 0; n++ {
		page, _ = codec.Skip(page) // an error leaves nothing
	}
	return n
}
