package duck

import (
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// This file mirrors how duckdb.h lays values out in vectors, so that a cell costs no call into C.

// at returns the address of a row's value in a vector's data.
func at[T any](data unsafe.Pointer, row int) *T {
	var value T
	return (*T)(unsafe.Add(data, uintptr(row)*unsafe.Sizeof(value)))
}

// A validity has a bit for each row, which is clear for NULL.
type validity struct{ words unsafe.Pointer }

func (v validity) isNull(row int) bool { return *at[uint64](v.words, row>>6)&(1<<(row&63)) == 0 }
func (v validity) setNull(row int)     { *at[uint64](v.words, row>>6) &^= 1 << (row & 63) }

// A span is a list: the place of its elements in the child vector.
type span struct{ offset, length uint64 }

type interval struct {
	months, days int32
	micros       int64
}

// A text is a string or a blob. A short one lies in head and runs on over address.
type text struct {
	length  uint32
	head    [4]byte
	address uintptr
}

const maxShortText = 12

// bytes aliases the vector.
func (t *text) bytes() []byte {
	if t.length <= maxShortText {
		return (*[maxShortText]byte)(unsafe.Pointer(&t.head))[:t.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&t.address)), t.length)
}

// A decimal is stored in the narrowest integer that has room for its digits.
const (
	int16Digits   = 4
	int32Digits   = 9
	int64Digits   = 18
	decimalDigits = 38
	hugeDigits    = 39
)

func fieldsOf(v capi.Vector) func(capi.IdxT) capi.Vector {
	return func(i capi.IdxT) capi.Vector { return capi.StructVectorGetChild(v, i) }
}
