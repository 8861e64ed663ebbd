package duck

import (
	"math"
	"time"
	"unicode/utf8"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// A store puts a writer's token in a row of its vector, and reports whether the token suits the type.
type store func(w *writer, row int) bool

var stores = map[column.Kind]store{
	column.Boolean:     storeBoolean,
	column.TinyInt:     storeInteger[int8],
	column.SmallInt:    storeInteger[int16],
	column.Integer:     storeInteger[int32],
	column.BigInt:      storeInteger[int64],
	column.UTinyInt:    storeInteger[uint8],
	column.USmallInt:   storeInteger[uint16],
	column.UInteger:    storeInteger[uint32],
	column.UBigInt:     storeUBigInt,
	column.HugeInt:     storeWide(0, hugeDigits),
	column.Float:       storeFloat[float32],
	column.Double:      storeFloat[float64],
	column.Varchar:     storeVarchar,
	column.Blob:        storeBlob,
	column.Timestamp:   storeTimestamp(time.Microsecond),
	column.TimestampTZ: storeTimestamp(time.Microsecond),
	column.TimestampNS: storeTimestamp(time.Nanosecond),
}

// storeFor returns nil for a list or a struct.
func storeFor(t column.Type) store {
	switch {
	case t.Kind != column.Decimal:
		return stores[t.Kind]
	case t.Width <= int16Digits:
		return storeDecimal[int16]
	case t.Width <= int32Digits:
		return storeDecimal[int32]
	case t.Width <= int64Digits:
		return storeDecimal[int64]
	default:
		return storeWide(t.Scale, t.Width)
	}
}

func storeBoolean(w *writer, row int) bool {
	*at[bool](w.data, row) = w.token.Uint() == 1
	return w.token.Kind == codec.Bool
}

func storeInteger[T narrow](w *writer, row int) bool {
	n := w.token.Int()
	*at[T](w.data, row) = T(n)
	return w.token.Kind == codec.Int && int64(T(n)) == n
}

func storeUBigInt(w *writer, row int) bool {
	*at[uint64](w.data, row) = w.token.Uint()
	return w.token.Kind == codec.Uint || (w.token.Kind == codec.Int && w.token.Int() >= 0)
}

func storeDecimal[T narrow](w *writer, row int) bool {
	n, ok := unscaled(&w.token, w.Type.Scale, w.Type.Width)
	*at[T](w.data, row) = T(n.low)
	return ok
}

func storeWide(scale, width int) store {
	return func(w *writer, row int) (ok bool) {
		*at[int128](w.data, row), ok = unscaled(&w.token, scale, width)
		return ok
	}
}

func storeFloat[T float32 | float64](w *writer, row int) bool {
	f := w.token.Float()
	*at[T](w.data, row) = T(f)
	return w.token.Kind.Numeric() && math.IsInf(float64(T(f)), 0) == math.IsInf(f, 0)
}

func storeVarchar(w *writer, row int) bool {
	ok := w.token.Kind == codec.String && utf8.Valid(w.token.Data)
	if ok {
		w.writeText(row, w.token.Data)
	}
	return ok
}

func storeBlob(w *writer, row int) bool {
	ok := w.token.Kind == codec.Bytes
	if ok {
		w.writeText(row, w.token.Data)
	}
	return ok
}

func storeTimestamp(unit time.Duration) store {
	return func(w *writer, row int) (ok bool) {
		*at[int64](w.data, row), ok = ticks(&w.token, unit)
		return ok
	}
}
