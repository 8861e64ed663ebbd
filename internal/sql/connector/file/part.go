package file

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record"
)

// The names of the one field of what is not an object.
const (
	lineField  = "line"
	valueField = "value"
)

func (p part) isCSV() bool { return p.Layout.Format == block.CSV }

// eachRow reads a part as a task would, and gives an error of do its file and line.
func eachRow[T any](p part, do func(line int64, row T) error) error {
	reader, err := record.NewReader[T]()
	if err != nil {
		return err
	}
	return p.each(func(b block.Block, data []byte) error {
		return reader.Read(p.Span, b, data, func(row T) error {
			err := do(reader.Line(), row)
			if _, placed := errors.AsType[*record.Error](err); err == nil || placed {
				return err
			}
			return &record.Error{Source: p.Source, Line: reader.Line(), Err: err}
		})
	})
}

// eachRecord reads a part that is not CSV.
func (p part) eachRecord(do func(codec.Raw) error) error {
	switch p.Layout.Format {
	case block.Lines:
		return eachRow(p, func(_ int64, line string) error { return do(msgp.AppendString(only(lineField), line)) })
	case block.JSONL:
		return eachRow(p, func(_ int64, text jsontext.Value) error {
			value, err := codec.FromJSON[codec.Raw](text)
			if err != nil {
				return err
			}
			return do(value)
		})
	}
	whole := *p.Span
	whole.Layout.Format = block.Rows // of a pair, a reader would take only the value
	return eachRow(part{&whole, p.each}, func(_ int64, value codec.Raw) error {
		if msgp.NextType(value) != msgp.MapType {
			value = append(only(valueField), value...)
		}
		return do(value)
	})
}

// only returns a record of one field, up to its value.
func only(name string) []byte { return msgp.AppendString(msgp.AppendMapHeader(nil, 1), name) }

// header returns the names of the columns, if the format has any.
func (p part) header() []string {
	names := make([]string, len(p.Layout.Columns))
	for i, c := range p.Layout.Columns {
		names[i] = record.ColumnName(c, i)
	}
	return names
}
