package parquet

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/grid/grid/internal/codec"
)

// An encoder appends a value in the PLAIN encoding, but a boolean as a byte. It is given only
// the kinds that the survey saw, and reports whether the value fits all the same.
type encoder func(dst []byte, t *codec.Token) (_ []byte, fits bool)

// A leafType is how a column is described and stored.
type leafType struct {
	element format.SchemaElement
	encode  encoder
}

func some[T any](v T) thrift.Null[T] { return thrift.Null[T]{V: v, Valid: true} }

func physical(kind format.Type, encode encoder) leafType {
	return leafType{format.SchemaElement{Type: some(kind)}, encode}
}

// as annotates a type. Where the old way has a name for it, that is given too, for old readers.
func (l leafType) as(logical format.LogicalTypeValue, converted ...deprecated.ConvertedType) leafType {
	l.element.LogicalType.Value = logical
	for _, c := range converted {
		l.element.ConvertedType = some(c)
	}
	return l
}

// leafType returns the type that holds all the shape's values exactly.
func (s *shape) leafType() (leafType, error) {
	switch k := s.kinds; {
	case k.within(null):
		return physical(format.Int32, nil).as(&format.NullType{}), nil
	case k.within(numbers):
		return s.numberType()
	case k.has(codec.Time):
		return s.timeType()
	case k.has(codec.Bool):
		return physical(format.Boolean, toBoolean), nil
	case k.has(codec.Bytes) || s.traits.has(notUTF8): // other readers refuse a string that is not UTF-8
		return physical(format.ByteArray, toByteArray), nil
	}
	return stringType(toByteArray), nil
}

func stringType(encode encoder) leafType {
	return physical(format.ByteArray, encode).as(&format.StringType{}, deprecated.UTF8)
}

func (s *shape) numberType() (leafType, error) {
	switch k := s.kinds; {
	case k.within(kindsOf(codec.Int)):
		return physical(format.Int64, toInt64), nil
	case k.within(integers) && !s.traits.has(negative):
		return physical(format.Int64, toInt64).as(&format.IntType{BitWidth: 64}, deprecated.Uint64), nil
	case k.within(kindsOf(codec.Float32)):
		return physical(format.Float, toFloat), nil
	case k&floats == 0 && !s.traits.has(exponent):
		return s.decimalType()
	case !s.traits.has(beyondDouble):
		return physical(format.Double, toDouble), nil
	}
	return leafType{}, s.errorf("it holds both floats and numbers that a float would round; make them alike, or %s", useJSONL)
}

// decimalType chooses between the two sizes that other programs know, of 128 and 256 bits.
func (s *shape) decimalType() (leafType, error) {
	const integerDigits = 20
	whole, scale := s.traits.whole, s.traits.scale
	if s.kinds&integers != 0 {
		whole = max(whole, integerDigits)
	}
	precision, width := 38, 16
	if whole+scale > precision {
		precision, width = 76, 32
	}
	if whole+scale > precision {
		return leafType{}, s.errorf("its numbers need more than %d digits; make them strings, or %s", precision, useJSONL)
	}
	l := physical(format.FixedLenByteArray, toDecimal(precision, scale, width))
	l.element.TypeLength, l.element.Precision, l.element.Scale = some(int32(width)), some(int32(precision)), some(int32(scale))
	return l.as(&format.DecimalType{Scale: int32(scale), Precision: int32(precision)}, deprecated.Decimal), nil
}

// timeType prefers microseconds, which every reader knows. It falls back on text for times such as
// Go's zero time beside time.Now, since nanoseconds reach only from 1678 to 2262.
func (s *shape) timeType() (leafType, error) {
	switch {
	case s.traits.has(notTime):
		return leafType{}, s.conflict(kindsOf(codec.Time), kindsOf(codec.String))
	case !s.traits.has(beyondMicros):
		logical := &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
		return physical(format.Int64, toTimestamp(time.Time.UnixMicro)).as(logical, deprecated.TimestampMicros), nil
	case !s.traits.has(beyondNanos):
		return physical(format.Int64, toTimestamp(time.Time.UnixNano)).as(&format.TimestampType{IsAdjustedToUTC: true, Unit: nanos}), nil
	}
	return stringType(toTimeText), nil
}

func toBoolean(dst []byte, t *codec.Token) ([]byte, bool) { return append(dst, byte(t.Uint())), true }

func toInt64(dst []byte, t *codec.Token) ([]byte, bool) {
	return binary.LittleEndian.AppendUint64(dst, t.Uint()), true
}

func toFloat(dst []byte, t *codec.Token) ([]byte, bool) {
	return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(t.Float()))), true
}

func toDouble(dst []byte, t *codec.Token) ([]byte, bool) {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(t.Float())), true
}

func appendPrefixed(dst, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data))), data...)
}

func toByteArray(dst []byte, t *codec.Token) ([]byte, bool) { return appendPrefixed(dst, t.Data), true }

func toTimestamp(count func(time.Time) int64) encoder {
	return func(dst []byte, t *codec.Token) ([]byte, bool) {
		when, ok := t.Instant()
		return binary.LittleEndian.AppendUint64(dst, uint64(count(when))), ok
	}
}

func toTimeText(dst []byte, t *codec.Token) ([]byte, bool) {
	when, ok := t.Instant()
	return appendPrefixed(dst, when.AppendFormat(make([]byte, 0, len(time.RFC3339Nano)), time.RFC3339Nano)), ok
}
