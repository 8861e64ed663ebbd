package parquet

import (
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// A Reader reads the rows of a file in order. It must not be used after an error.
type Reader struct {
	file   *io.SectionReader
	root   *node
	row    part
	bare   bool
	groups []format.RowGroup // those not yet begun
	left   int64             // rows of the current one
}

// NewReader reads the file's footer, and refuses a schema that it cannot convert.
func NewReader(file io.ReaderAt, size int64) (*Reader, error) {
	r := &Reader{file: io.NewSectionReader(file, 0, size)}
	footer, err := readFooter(r.file)
	if err != nil {
		return nil, err
	}
	if err := r.readSchema(footer); err != nil {
		return nil, err
	}
	r.groups = footer.RowGroups
	return r, r.checkGroups(footer.NumRows)
}

func (r *Reader) readSchema(footer *format.FileMetaData) error {
	notes, err := notesOf(footer)
	if err != nil {
		return err
	}
	if r.root, err = parseSchema(footer.Schema, notes.Omitted); err != nil {
		return err
	}
	if r.bare = notes.Bare && len(r.root.children) == 1; r.bare {
		r.row, err = r.root.children[0].asField()
	} else {
		r.row, err = r.root.asObject()
	}
	return err
}

func (r *Reader) checkGroups(claimed int64) error {
	var rows int64
	for _, g := range r.groups {
		if rows += g.NumRows; g.NumRows < 0 || len(g.Columns) != len(r.root.columns) {
			return damaged("a row group does not fit the schema")
		}
	}
	switch {
	case rows < claimed: // some writers leave the total at zero
		return damaged("it claims %d rows, but its row groups have %d", claimed, rows)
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
		names = append(names, child.Name)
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
	group := &r.groups[0]
	r.groups, r.left = r.groups[1:], group.NumRows
	for i, c := range r.root.columns {
		if err := c.open(r.file, &group.Columns[i]); err != nil {
			return inColumn(c.path, err)
		}
	}
	return nil
}
