package record

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record/sheet"
)

// Bad is for yield to return from [Reader.Sift], if the fault lies with the record.
func (p *position) Bad(err error) error { return p.fault(err) }

// Sift is [Reader.Read], but hands each bad record to reject, as text, and goes on behind it.
// It returns the first error of reject, any other of yield, and a fault in a header.
func (r *Reader[T]) Sift(span *block.Span, b block.Block, data []byte, yield func(T) error, reject func(fault *Error, record string) error) error {
	clean, own := Check(span, b, data) == nil, *span
	span = &own
	span.Layout.Raw = clean // or each bad record would have the rest checked again
	switch layout := &span.Layout; {
	case IsLine[T]() && layout.Format.Text():
		layout.Format, layout.HeaderLine = block.Lines, 0
	case layout.Format == block.Lines:
		layout.HeaderLine = 1 // nothing has said that it is JSON Lines, so its first line must
	}
	for left := (tail{&span.Layout, data, b.Line}); len(left.data) > 0; {
		piece := left.data
		if !clean {
			piece = piece[:left.recordSize()]
		}
		err := r.Read(span, block.Block{Line: left.line}, piece, yield)
		fault, bad := errors.AsType[*Error](err)
		switch {
		case bad && fault.Line > span.Layout.HeaderLine:
			record := left.dropThrough(fault.Line)
			if _, torn := errors.AsType[shapeError](fault); torn && strings.IndexByte(record, span.Layout.Newline()) >= 0 {
				return fault // a stray quote may have swallowed any number of rows
			}
			err = reject(fault, record)
		case clean:
			return err
		default:
			left.drop()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A tail is what is left of a block.
type tail struct {
	layout *block.Layout
	data   []byte
	line   int64
}

func (t *tail) recordSize() int {
	switch format := t.layout.Format; {
	case format == block.CSV:
		return sheet.RowSize(t.layout, alias(t.data))
	case format.Text():
		return cmp.Or(bytes.IndexByte(t.data, t.layout.Newline())+1, len(t.data))
	}
	rest, _ := codec.Skip(t.data) // a block with a good checksum holds whole values
	return len(t.data) - len(rest)
}

// drop takes off the first record.
func (t *tail) drop() (record []byte) {
	record = t.data[:t.recordSize()]
	t.data, t.line = t.data[len(record):], t.line+1
	if t.layout.Format == block.CSV {
		t.line += int64(bytes.Count(record[:len(record)-1], []byte{t.layout.Newline()}))
	}
	return record
}

// dropThrough takes off the records up to the one that holds a line, and returns that one as text.
func (t *tail) dropThrough(line int64) string {
	record := t.drop()
	for t.line <= line && len(t.data) > 0 {
		record = t.drop()
	}
	if !t.layout.Format.Text() {
		return JSON(record)
	}
	return strings.TrimSuffix(strings.TrimSuffix(alias(record), "\n"), "\r")
}

// JSON returns an encoded record as text, or as much of it as is sound.
func JSON(encoded []byte) string {
	text, _, _ := codec.AppendJSON(nil, encoded)
	return string(text)
}
