package duck

import (
	"errors"
	"fmt"
	"unicode/utf8"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

var errNotUTF8 = errors.New("the string is not valid UTF-8")

// A writer puts cells of one type into a vector.
type writer struct {
	column.Column
	store    store     // of a scalar
	children []*writer // a list's element, or a struct's fields
	token    codec.Token

	vector capi.Vector
	data   unsafe.Pointer
	nulls  validity // fetched for the first NULL

	used, room int // of a list's child vector

	// Long texts wait in heap, to go to DuckDB in one call. Until then their addresses are offsets in it.
	heap     []byte
	longRows []int
}

func newWriters(columns []column.Column) []*writer {
	writers := make([]*writer, len(columns))
	for i, c := range columns {
		inner := c.Type.Fields
		if c.Type.Kind == column.List {
			inner = []column.Column{{Type: *c.Type.Elem}}
		}
		writers[i] = &writer{Column: c, store: storeFor(c.Type), children: newWriters(inner)}
	}
	return writers
}

// attach finds a vector's memory. It must be called again when the vector has grown.
func (w *writer) attach(v capi.Vector) {
	w.vector, w.nulls = v, validity{}
	if w.Type.Kind == column.Struct {
		for i, field := range w.children {
			field.attach(capi.StructVectorGetChild(v, capi.IdxT(i)))
		}
		return
	}
	w.data = capi.VectorGetData(v)
	if w.Type.Kind == column.List {
		w.children[0].attach(capi.ListVectorGetChild(v))
	}
}

// write takes the cell at the front of src.
func (w *writer) write(row int, src []byte) (rest []byte, err error) {
	t := &w.token
	switch rest, err = t.Read(src); {
	case err != nil:
		return nil, err
	case t.Kind == codec.Nil:
		w.writeNull(row)
		return rest, nil
	case w.store != nil && w.store(w, row):
		return rest, nil
	case t.Kind == codec.List && w.Type.Kind == column.List:
		return w.writeList(row, t.Len(), rest)
	case t.Kind == codec.Map && w.Type.Kind == column.Struct && t.Len() == len(w.children):
		return w.writeStruct(row, rest)
	case t.Kind == codec.String && !utf8.Valid(t.Data):
		return nil, errNotUTF8
	default:
		shown, _, _ := codec.AppendJSON(nil, src)
		return nil, fmt.Errorf("%.80s is not a value of the type %s", shown, w.Type)
	}
}

func (w *writer) writeNull(row int) {
	if w.nulls.words == nil {
		capi.VectorEnsureValidityWritable(w.vector)
		w.nulls = validity{capi.VectorGetValidity(w.vector)}
	}
	w.nulls.setNull(row)
	switch w.Type.Kind {
	case column.List:
		*at[span](w.data, row) = span{}
	case column.Struct:
		for _, field := range w.children { // DuckDB reads a field without a look at its struct
			field.writeNull(row)
		}
	}
}

func (w *writer) writeList(row, length int, src []byte) (rest []byte, err error) {
	elem, offset := w.children[0], w.used
	if offset+length > w.room {
		w.room = max(2*(offset+length), chunkRows)
		// Growing keeps only the elements that the vector knows of.
		if capi.ListVectorSetSize(w.vector, capi.IdxT(offset)) == capi.StateError ||
			capi.ListVectorReserve(w.vector, capi.IdxT(w.room)) == capi.StateError {
			return nil, fmt.Errorf("no memory for a list of %d elements", length)
		}
		elem.attach(capi.ListVectorGetChild(w.vector))
	}
	*at[span](w.data, row) = span{uint64(offset), uint64(length)}
	w.used += length
	for i := 0; i < length && err == nil; i++ {
		src, err = elem.write(offset+i, src)
	}
	return src, err
}

func (w *writer) writeStruct(row int, src []byte) (rest []byte, err error) {
	for _, field := range w.children {
		var key codec.Token
		if src, err = key.Read(src); err != nil || key.Kind != codec.String || string(key.Data) != field.Name {
			return nil, fmt.Errorf("the field %s is missing or out of order", column.Quote(field.Name))
		}
		if src, err = field.write(row, src); err != nil {
			return nil, err
		}
	}
	return src, nil
}

func (w *writer) writeText(row int, value []byte) {
	t := at[text](w.data, row)
	*t = text{length: uint32(len(value))}
	if len(value) <= maxShortText {
		copy(t.bytes(), value)
		return
	}
	t.head, t.address = [4]byte(value), uintptr(len(w.heap))
	w.heap, w.longRows = append(w.heap, value...), append(w.longRows, row)
}

// finish completes the vector, and readies w for another.
func (w *writer) finish() {
	if len(w.longRows) > 0 {
		w.moveHeap()
	}
	if w.Type.Kind == column.List {
		capi.ListVectorSetSize(w.vector, capi.IdxT(w.used))
		w.used, w.room = 0, 0
	}
	for _, child := range w.children {
		child.finish()
	}
}

// moveHeap has the vector copy the heap as though it were one row's text, and points each row at its part.
func (w *writer) moveHeap() {
	first := at[text](w.data, w.longRows[0])
	own := *first
	capi.UnsafeVectorAssignStringElementLen(w.vector, capi.IdxT(w.longRows[0]), w.heap)
	base := first.address
	*first = own
	for _, row := range w.longRows {
		at[text](w.data, row).address += base
	}
	w.heap, w.longRows = w.heap[:0], w.longRows[:0]
}
