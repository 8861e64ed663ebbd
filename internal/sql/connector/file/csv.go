package file

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/load"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/record/sheet"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// A csvColumn is a mapping's column in one file.
type csvColumn struct {
	*object.Field
	place    int          // in the header; -1 if the file lacks it
	written  block.Column // as far as is known
	presumed bool         // a point has been taken for the decimal mark, with nothing to show that it is
	value    []byte
}

func (r *reader) readCSV(p part) error {
	places, err := r.locate(p)
	if err != nil {
		return err
	}
	columns := make([]csvColumn, len(places))
	for i, place := range places {
		if columns[i] = (csvColumn{Field: &r.fields[i], place: place}); place >= 0 {
			columns[i].written = p.Layout.Columns[place]
		}
	}
	return eachRow(p, func(_ int64, cells record.Cells) error {
		if err := load.CheckRow(p.Layout.Columns, cells); err != nil {
			return err
		}
		return r.emitRow(func(dst []byte, i int) ([]byte, error) {
			c := &columns[i]
			out, err := c.appendCell(dst, cells)
			if err != nil && r.settle(p, c) {
				return c.appendCell(dst, cells)
			}
			return out, err
		})
	})
}

// settle looks through all the input for how a column is written, since a layout knows only the
// start of one file. It reports whether that gave another reading, which leaves earlier rows right.
func (r *reader) settle(p part, c *csvColumn) bool {
	if r.surveys[c.External] == nil {
		found, err := survey(r.all, func(header string) bool { return record.Fold(header) == record.Fold(c.External) })
		if err != nil {
			return false
		}
		r.surveys[c.External] = found
	}
	surveyed, err := r.surveys[c.External].of(p, r.at)
	if err != nil {
		return false
	}
	written := surveyed.Column(c.place)
	if written == c.written || c.presumed && written.Decimal == block.DecimalComma {
		return false
	}
	c.written = written
	return true
}

func (c *csvColumn) appendCell(dst []byte, cells record.Cells) (out []byte, err error) {
	var cell string
	if c.place >= 0 {
		cell = cells[c.place]
	}
	if c.Type.Kind != column.Varchar && c.Type.Kind != column.Blob {
		cell = strings.TrimSpace(cell)
	}
	if cell == "" {
		return msgp.AppendNil(dst), nil
	}
	if c.value, err = c.appendValue(c.value[:0], cell); err != nil {
		return dst, fmt.Errorf("column %s %s: %s %w", column.Quote(c.Name), c.Type, record.Excerpt(cell), err)
	}
	out, ok := source.AppendCell(dst, &c.Type, c.value)
	if !ok {
		return dst, source.Misfit(&c.Column, record.Excerpt(cell))
	}
	c.presumed = c.presumed || c.written.Decimal == block.DecimalPlain && strings.Contains(cell, ".")
	return out, nil
}

// appendValue appends what a cell spells for the column's type. Its error continues a sentence that starts with the cell.
func (c *csvColumn) appendValue(dst []byte, cell string) ([]byte, error) {
	switch kind := c.Type.Kind; kind {
	case column.Boolean:
		b, err := sheet.Bool(cell)
		return msgp.AppendBool(dst, b), err
	case column.TinyInt, column.SmallInt, column.Integer, column.BigInt, column.UTinyInt, column.USmallInt, column.UInteger:
		n, err := sheet.Int(cell, c.written.Decimal, 64)
		return msgp.AppendInt64(dst, n), err
	case column.UBigInt, column.HugeInt, column.Decimal:
		return appendExact(dst, cell, c.written.Decimal, kind.Whole())
	case column.Float:
		f, err := sheet.Float(cell, c.written.Decimal, 32)
		return msgp.AppendFloat32(dst, float32(f)), err
	case column.Double:
		f, err := sheet.Float(cell, c.written.Decimal, 64)
		return msgp.AppendFloat64(dst, f), err
	case column.Date, column.Timestamp, column.TimestampTZ, column.TimestampNS:
		when, err := sheet.Time(cell, c.written.DateOrder)
		return msgp.AppendTimeExt(dst, when), err
	case column.JSON, column.List, column.Struct:
		value, err := codec.FromJSON[codec.Raw]([]byte(cell))
		if err != nil {
			return dst, fmt.Errorf("is %w", err)
		}
		return append(dst, value...), nil
	}
	return msgp.AppendString(dst, cell), nil
}

// numberParts are the sign, the whole part without leading zeros, the fraction and the exponent.
var numberParts = regexp.MustCompile(`^\+?(-?)0*(\d*)(?:(\.\d+)|\.)?([eE][-+]?\d+)?$`)

// appendExact appends a number with all its digits.
func appendExact(dst []byte, cell string, mark block.Decimal, whole bool) ([]byte, error) {
	number, err := sheet.Number(cell, mark)
	if err != nil {
		return dst, err
	}
	parts := numberParts.FindStringSubmatch(number)
	switch {
	case parts == nil:
		return dst, errors.New("is not a finite number")
	case whole && parts[4] != "":
		return dst, errors.New("has an exponent, which is how a spreadsheet rounds a long number")
	}
	return codec.AppendDecimal(dst, []byte(parts[1]+cmp.Or(parts[2], "0")+parts[3]+parts[4])), nil
}
