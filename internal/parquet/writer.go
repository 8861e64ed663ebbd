package parquet

import (
	"encoding/binary"
	"encoding/json"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// These are sizes before compression.
const (
	targetPageSize  = 256 << 10
	targetGroupSize = 64 << 20
)

// A Writer writes the rows that a survey has seen. It must not be used after an error.
type Writer struct {
	*plan
	out                 io.Writer
	offset              int64
	packer              *packer
	pageSize, groupSize int
	groups              []format.RowGroup

	// The open row group.
	rows     int64
	buffered int
}

// NewWriter starts a file, or writes nothing and names a column that no Parquet type can hold.
// The survey must not be used afterwards.
func NewWriter(out io.Writer, survey *Survey) (_ *Writer, err error) {
	w := &Writer{out: out, pageSize: targetPageSize, groupSize: targetGroupSize}
	if w.plan, err = newPlan(&survey.root); err != nil {
		return nil, err
	}
	if w.packer, err = newPacker(); err != nil {
		return nil, err
	}
	return w, w.write([]byte(magic))
}

// Add buffers the row at the front of src, and returns what follows it. Call [Writer.Spill] after each.
func (w *Writer) Add(src []byte) (rest []byte, err error) {
	w.rows++
	return w.shred(w.root, src, 0)
}

// Spill writes the buffered rows if they fill a row group.
func (w *Writer) Spill() error {
	if w.buffered < w.groupSize {
		return nil
	}
	return w.writeGroup()
}

// Close writes the remaining rows and the footer, without which no reader takes the file for whole.
func (w *Writer) Close() error {
	if w.rows > 0 {
		if err := w.writeGroup(); err != nil {
			return err
		}
	}
	footer, err := w.footer()
	if err != nil {
		return err
	}
	return w.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

func (w *Writer) writeGroup() error {
	group := format.RowGroup{NumRows: w.rows, FileOffset: w.offset, Ordinal: int16(len(w.groups))}
	for _, c := range w.chunks {
		if err := w.packer.closePage(c); err != nil {
			return err
		}
		pages, column := c.take(w.offset)
		if err := w.write(pages...); err != nil {
			return err
		}
		group.Columns = append(group.Columns, column)
		group.TotalByteSize += column.MetaData.TotalUncompressedSize
	}
	group.TotalCompressedSize = w.offset - group.FileOffset
	w.groups, w.rows, w.buffered = append(w.groups, group), 0, 0
	return nil
}

func (w *Writer) footer() ([]byte, error) {
	notes, err := json.Marshal(w.notes)
	if err != nil {
		return nil, err
	}
	footer := &format.FileMetaData{
		Version: 1, CreatedBy: creator, Schema: w.schema, RowGroups: w.groups,
		KeyValueMetadata: []format.KeyValue{{Key: notesKey, Value: string(notes)}},
	}
	for _, group := range w.groups {
		footer.NumRows += group.NumRows
	}
	return marshal(footer)
}

func (w *Writer) write(pieces ...[]byte) error {
	for _, piece := range pieces {
		if _, err := w.out.Write(piece); err != nil {
			return err
		}
		w.offset += int64(len(piece))
	}
	return nil
}
