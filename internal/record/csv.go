package record

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"unsafe"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/record/sheet"
)

// Cells is the record type that takes a CSV row as it is, one cell for each column.
// Unlike other records it is valid only until the next one is read.
type Cells []string

// A shapeError is a fault in a row's quoting or number of fields.
type shapeError struct{ error }

func (e shapeError) Unwrap() error { return e.error }

// readCSV yields each row below the header.
func (r *Reader[T]) readCSV(layout *block.Layout, text string, yield func(T) error) error {
	if len(layout.Columns) == 0 {
		return nil // every row is blank
	}
	fill, err := newBinder(layout.Columns, r.json).record(reflect.TypeFor[T]())
	if err != nil {
		r.line = layout.HeaderLine
		return r.fault(err)
	}
	for rows := sheet.NewScanner(layout, text, r.line); ; {
		err := rows.Scan()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && rows.Line <= layout.HeaderLine {
			continue
		}
		r.line = rows.Line
		if err == nil {
			err = checkWidth(layout, rows.Cells)
		}
		if err != nil {
			return r.fault(shapeError{err})
		}
		if err := fill(unsafe.Pointer(r.fresh()), rows.Cells); err != nil {
			return r.fault(err)
		}
		if err := yield(r.record); err != nil {
			return err
		}
	}
}

func checkWidth(layout *block.Layout, cells []string) error {
	got, want := len(cells), len(layout.Columns)
	switch {
	case got == want, got > want && got <= want+layout.Padding && sheet.Extent(cells) <= want:
		return nil
	case got == 1:
		return fmt.Errorf("1 field, but the header has %d; the row is %s", want, Excerpt(cells[0]))
	}
	return fmt.Errorf("%d fields, but the header has %d", got, want)
}
