// Package record turns blocks into typed records. It runs in task processes.
//
// A block is read with nothing but its span's layout, so the records of a source do not depend on
// how it was cut. Every record is either yielded or the cause of an *Error. Strings point into the
// block where they can, so a block's bytes must never be changed or reused.
package record

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
)

// An Error is a fault in the data.
type Error struct {
	Source string
	Line   int64
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Source, e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// A Reader reads records of type T. It is for one goroutine at a time.
type Reader[T any] struct {
	position
	codec  *codec.Codec[T]
	json   *jsonDecoder
	entry  bool // whether T takes a pair whole, and not just its value
	record T    // decoders take its address, which would put a local one on the heap
}

// A position is the record that is being read.
type position struct {
	source string
	line   int64
}

// Line returns the line on which the latest record starts, or its row number in task output.
// It stays so after yield has failed or panicked.
func (p *position) Line() int64 { return p.line }

func (p *position) fault(err error) error { return &Error{p.source, p.line, err} }

// NewReader returns a reader, or an error if T can hold no record.
func NewReader[T any]() (*Reader[T], error) {
	t := reflect.TypeFor[T]()
	c, err := codec.For[T]()
	if err != nil {
		return nil, fmt.Errorf("%v cannot be a record: %w", t, err)
	}
	return &Reader[T]{codec: c, json: newJSONDecoder(t), entry: isEntry(t)}, nil
}

// IsLine reports whether a Reader[T] reads text of any format as plain lines.
func IsLine[T any]() bool { return reflect.TypeFor[T]().Kind() == reflect.String }

// Read calls yield with each record of data, the bytes of block b, in order.
// It returns yield's first error as it is, and an *Error for a fault in the data.
func (r *Reader[T]) Read(span *block.Span, b block.Block, data []byte, yield func(T) error) error {
	r.position = position{span.Source, b.Line}
	if err := Check(span, b, data); err != nil {
		return err
	}
	layout, text := &span.Layout, alias(data)
	switch {
	case layout.Parquet:
		return r.readParquet(layout, data, yield)
	case !layout.Format.Text():
		return r.readRows(layout.Format, data, yield)
	case IsLine[T]():
		return r.readLines(text, layout.Newline(), yieldString(yield))
	case layout.Format == block.CSV:
		return r.readCSV(layout, text, yield)
	}
	return r.readJSON(layout, text, yield)
}

// fresh returns the address of a zero record that shares nothing with those already yielded.
func (r *Reader[T]) fresh() *T {
	var zero T
	r.record = zero
	return &r.record
}

// alias returns data as a string without copying it.
func alias(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
