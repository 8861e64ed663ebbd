package duck

import (
	capi "github.com/duckdb/duckdb-go-bindings"
	"github.com/tinylib/msgp/msgp"
)

// A reader appends the cell for a row of one vector. It is good for as long as the vector's chunk.
type reader func(dst []byte, row int) []byte

func newReader(l layout, v capi.Vector) reader {
	read, nulls := valueReader(l, v), validity{capi.VectorGetValidity(v)}
	if nulls.words == nil {
		return read
	}
	return func(dst []byte, row int) []byte {
		if nulls.isNull(row) {
			return msgp.AppendNil(dst)
		}
		return read(dst, row)
	}
}

func newReaders(layouts []layout, vector func(capi.IdxT) capi.Vector) []reader {
	readers := make([]reader, len(layouts))
	for i, l := range layouts {
		readers[i] = newReader(l, vector(capi.IdxT(i)))
	}
	return readers
}

func valueReader(l layout, v capi.Vector) reader {
	switch l.id {
	case capi.TypeList:
		return spanReader(v, msgp.AppendArrayHeader, newReader(l.children[0], capi.ListVectorGetChild(v)))
	case capi.TypeMap:
		return mapReader(l, v)
	case capi.TypeArray:
		return arrayReader(l, v)
	case capi.TypeStruct:
		return structReader(l, v)
	case capi.TypeUnion:
		return unionReader(l, v)
	default:
		return scalarReader(l, capi.VectorGetData(v))
	}
}

// rowReader reads vectors side by side, as an array.
func rowReader(layouts []layout, vector func(capi.IdxT) capi.Vector) reader {
	cells := newReaders(layouts, vector)
	return func(dst []byte, row int) []byte {
		dst = msgp.AppendArrayHeader(dst, uint32(len(cells)))
		for _, cell := range cells {
			dst = cell(dst, row)
		}
		return dst
	}
}

func structReader(l layout, v capi.Vector) reader {
	if len(l.labels) < len(l.children) {
		return rowReader(l.children, fieldsOf(v))
	}
	fields := newReaders(l.children, fieldsOf(v))
	return func(dst []byte, row int) []byte {
		dst = msgp.AppendMapHeader(dst, uint32(len(fields)))
		for i, field := range fields {
			dst = field(msgp.AppendString(dst, l.labels[i]), row)
		}
		return dst
	}
}

func unionReader(l layout, v capi.Vector) reader {
	tags := capi.VectorGetData(capi.StructVectorGetChild(v, 0))
	members := newReaders(l.children, fieldsOf(v))[1:]
	return func(dst []byte, row int) []byte { return members[*at[uint8](tags, row)](dst, row) }
}

func spanReader(v capi.Vector, header func([]byte, uint32) []byte, elem reader) reader {
	return values(capi.VectorGetData(v), func(dst []byte, s span) []byte {
		return elem.appendSpan(header(dst, uint32(s.length)), int(s.offset), int(s.length))
	})
}

func mapReader(l layout, v capi.Vector) reader {
	entry := newReaders(l.children[0].children, fieldsOf(capi.ListVectorGetChild(v)))
	key, value := entry[0], entry[1]
	return spanReader(v, msgp.AppendMapHeader, func(dst []byte, row int) []byte { return value(key(dst, row), row) })
}

func arrayReader(l layout, v capi.Vector) reader {
	elem := newReader(l.children[0], capi.ArrayVectorGetChild(v))
	return func(dst []byte, row int) []byte {
		return elem.appendSpan(msgp.AppendArrayHeader(dst, uint32(l.length)), row*l.length, l.length)
	}
}

func (read reader) appendSpan(dst []byte, offset, length int) []byte {
	for i := range length {
		dst = read(dst, offset+i)
	}
	return dst
}
