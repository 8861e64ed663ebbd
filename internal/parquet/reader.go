package parquet

import (
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A Reader reads the rows of a file in order. It must not be used after an error.
type Reader struct {
	root   *node
	row    part
	bare   bool
	groups []pq.RowGroup // those not yet begun
	left   int64         // rows of the current one
}

// NewReader reads the file's footer, and refuses a schema that it cannot convert.
func NewReader(data io.ReaderAt, size int64) (*Reader, error) {
	file, err := openFile(data, size)
	if err != nil {
		return nil, err
	}
	r := &Reader{groups: file.RowGroups()}
	if err := r.readSchema(file); err != nil {
		return nil, err
	}
	return r, r.checkGroups(file.Metadata())
}

func (r *Reader) readSchema(file *pq.File) error {
	notes, err := notesOf(file)
	if err != nil {
		return err
	}
	walk := schemaWalk{elements: file.Metadata().Schema, omitted: notes.Omitted}
	if r.root, err = walk.visit(file.Root(), ""); err != nil {
		return err
	}
	if r.bare = notes.Bare && len(r.root.children) == 1; r.bare {
		r.row, err = r.root.children[0].asField()
	} else {
		r.row, err = r.root.asObject()
	}
	return err
}

// checkGroups compares the footer's counts with each other. Reading holds each column to its row group's.
func (r *Reader) checkGroups(footer *format.FileMetaData) error {
	var rows int64
	for _, g := range footer.RowGroups {
		rows += g.NumRows
		for i, c := range r.root.columns {
			if err := checkChunk(&g.Columns[i], footer.CreatedBy); err != nil {
				return inColumn(c.path, err)
			}
		}
	}
	switch {
	case rows < footer.NumRows: // some writers leave the total at zero
		return damaged("it claims %d rows, but its row groups have %d", footer.NumRows, rows)
	case rows != 0 && len(r.root.columns) == 0:
		return damaged("it has rows but no columns")
	}
	return nil
}

// Columns returns the names of a row's fields. It returns none if Grid wrote the file from rows that were not objects.
func (r *Reader) Columns() (names []string) {
	if r.bare {
		return nil
	}
	for _, child := range r.root.children {
		names = append(names, child.Name())
	}
	return names
}

// Append appends the next row to dst as msgpack. After the last it returns dst as it was, and io.EOF.
// dst must be smaller than block.TargetSize.
func (r *Reader) Append(dst []byte) ([]byte, error) {
	for r.left == 0 {
		if err := r.nextGroup(); err != nil {
			return dst, err
		}
	}
	r.left--
	dst, err := r.row.appendTo(dst, 0)
	if len(dst) > maxBlock {
		return nil, errRowTooLarge
	}
	return dst, err
}

func (r *Reader) nextGroup() error {
	for _, c := range r.root.columns {
		if !c.done() {
			return inColumn(c.path, damaged("the column has more values than rows"))
		}
	}
	if len(r.groups) == 0 {
		return io.EOF
	}
	for i, chunk := range r.groups[0].ColumnChunks() {
		r.root.columns[i].open(chunk)
	}
	r.groups, r.left = r.groups[1:], r.groups[0].NumRows()
	return nil
}
