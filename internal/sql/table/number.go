package table

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

const (
	maxWidth  = 38 // of a DECIMAL
	maxDigits = 39 // of a HUGEINT
)

// wholeRange returns the part of a kind's range that an int64 can hold.
func wholeRange(kind column.Kind) (least, most int64) {
	switch kind {
	case column.BigInt, column.HugeInt:
		return math.MinInt64, math.MaxInt64
	case column.Integer:
		return math.MinInt32, math.MaxInt32
	case column.SmallInt:
		return math.MinInt16, math.MaxInt16
	case column.TinyInt:
		return math.MinInt8, math.MaxInt8
	case column.UBigInt:
		return 0, math.MaxInt64
	case column.UInteger:
		return 0, math.MaxUint32
	case column.USmallInt:
		return 0, math.MaxUint16
	case column.UTinyInt:
		return 0, math.MaxUint8
	}
	return 0, -1
}

func appendInt(dst []byte, kind column.Kind, n int64) (out []byte, ok bool) {
	least, most := wholeRange(kind)
	return codec.AppendInt(dst, n), least <= n && n <= most
}

func appendWhole(dst []byte, kind column.Kind, v *value) (out []byte, ok bool) {
	if v.Kind == codec.Int {
		return appendInt(dst, kind, v.Int())
	}
	d, ok := decimalOf(v)
	if f := v.Float(); ok && (v.Kind == codec.Float32 || v.Kind == codec.Float64) && f == math.Trunc(f) {
		d, ok = parseDecimal(strconv.AppendFloat(make([]byte, 0, 48), f, 'f', 0, 64)) // its shortest digits may be rounded
	}
	if !ok || d.scale() > 0 || !d.fitsHugeInt() {
		return dst, false
	}
	start := len(dst)
	dst = d.appendCell(dst, 0)
	switch cell, _ := parse(dst[start:]); cell.Kind {
	case codec.Int:
		return appendInt(dst[:start], kind, cell.Int())
	case codec.Uint:
		return dst, kind == column.HugeInt || kind == column.UBigInt
	}
	return dst, kind == column.HugeInt
}

// fitsFloat reports whether a float of 32 or 64 bits holds an integer exactly, or another number by its digits.
func fitsFloat(v *value, size int) bool {
	switch v.Kind {
	case codec.Float32:
		return true
	case codec.Float64:
		return size == 64 || narrows(v.Float())
	case codec.Int:
		return fitsMantissa(uint64(max(v.Int(), -v.Int())), size)
	case codec.Uint:
		return fitsMantissa(v.Uint(), size)
	case codec.Decimal:
		return v.FitsFloat(size)
	}
	return false
}

func fitsMantissa(n uint64, size int) bool {
	span := bits.Len64(n) - bits.TrailingZeros64(n)
	return span <= 24 || size == 64 && span <= 53
}

// narrows reports whether f is a float32, or prints as one does.
func narrows(f float64) bool {
	narrow := float64(float32(f))
	var a, b [32]byte
	return narrow == f || bytes.Equal(strconv.AppendFloat(a[:0], f, 'e', -1, 64), strconv.AppendFloat(b[:0], narrow, 'e', -1, 32))
}

func appendDecimal(dst []byte, t *column.Type, v *value) (out []byte, ok bool) {
	d, ok := decimalOf(v)
	if !ok || d.scale() > t.Scale || d.whole() > t.Width-t.Scale {
		return dst, false
	}
	return d.appendCell(dst, t.Scale), true
}
