package parquet

import (
	"bytes"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/grid/grid/internal/codec"
)

// An encoder makes a column's value of a token, whose bytes it may share. It is given only
// the kinds that the survey saw, and reports whether the value fits all the same.
type encoder func(t *codec.Token) (_ pq.Value, fits bool)

// A leafType is how a column is described and stored.
type leafType struct {
	node   pq.Node
	encode encoder
}

// annotated gives a type an annotation, or none, that the library has no constructor for.
type annotated struct {
	pq.Type
	logical *format.LogicalType
}

func (a annotated) LogicalType() *format.LogicalType       { return a.logical }
func (annotated) ConvertedType() *deprecated.ConvertedType { return nil }

// unbounded is the type of a column that is written without its least and greatest values. The library
// would index each of its pages as holding only empty values, and readers would skip them in a search.
type unbounded struct{ pq.Type }

func (u unbounded) NewColumnIndexer(limit int) pq.ColumnIndexer {
	return wideIndexer{u.Type.NewColumnIndexer(limit), pq.ByteArrayValue(bytes.Repeat([]byte{0xff}, limit))}
}

type wideIndexer struct {
	pq.ColumnIndexer
	greatest pq.Value
}

func (w wideIndexer) IndexPage(values, nulls int64, _, _ pq.Value) {
	w.ColumnIndexer.IndexPage(values, nulls, pq.ByteArrayValue(nil), w.greatest)
}

// leafType returns the type that holds all the shape's values exactly.
func (s *shape) leafType() (leafType, error) {
	switch k := s.kinds; {
	case k.within(null):
		return leafType{node: pq.Leaf(annotated{pq.Int32Type, &format.LogicalType{Value: &format.NullType{}}})}, nil
	case k.within(numbers):
		return s.numberType()
	case k.has(codec.Time):
		return s.timeType()
	case k.has(codec.Bool):
		return leafType{pq.Leaf(pq.BooleanType), toBoolean}, nil
	case k.has(codec.Bytes) || s.traits.has(notUTF8): // other readers refuse a string that is not UTF-8
		return leafType{pq.Leaf(pq.ByteArrayType), toByteArray}, nil
	}
	return leafType{pq.Encoded(pq.String(), &pq.RLEDictionary), toByteArray}, nil
}

func (s *shape) numberType() (leafType, error) {
	switch k := s.kinds; {
	case k.within(kindsOf(codec.Int)):
		return leafType{pq.Leaf(annotated{Type: pq.Int64Type}), toInt64}, nil
	case k.within(integers) && !s.traits.has(negative):
		return leafType{pq.Uint(64), toInt64}, nil
	case k.within(kindsOf(codec.Float32)):
		return leafType{pq.Leaf(pq.FloatType), toFloat}, nil
	case k&floats == 0 && !s.traits.has(exponent):
		return s.decimalType()
	case !s.traits.has(beyondDouble):
		return leafType{pq.Leaf(pq.DoubleType), toDouble}, nil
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
	return leafType{pq.Decimal(scale, precision, pq.FixedLenByteArrayType(width)), toDecimal(precision, scale, width)}, nil
}

// timeType prefers microseconds, which every reader knows. It falls back on text for times such as
// Go's zero time beside time.Now, since nanoseconds reach only from 1678 to 2262.
func (s *shape) timeType() (leafType, error) {
	switch {
	case s.traits.has(notTime):
		return leafType{}, s.conflict(kindsOf(codec.Time), kindsOf(codec.String))
	case !s.traits.has(beyondMicros):
		return leafType{pq.Timestamp(pq.Microsecond), toTimestamp(time.Time.UnixMicro)}, nil
	case !s.traits.has(beyondNanos):
		return leafType{pq.Timestamp(pq.Nanosecond), toTimestamp(time.Time.UnixNano)}, nil
	}
	return leafType{pq.String(), toTimeText}, nil
}

func toBoolean(t *codec.Token) (pq.Value, bool)   { return pq.BooleanValue(t.Uint() != 0), true }
func toInt64(t *codec.Token) (pq.Value, bool)     { return pq.Int64Value(int64(t.Uint())), true }
func toFloat(t *codec.Token) (pq.Value, bool)     { return pq.FloatValue(float32(t.Float())), true }
func toDouble(t *codec.Token) (pq.Value, bool)    { return pq.DoubleValue(t.Float()), true }
func toByteArray(t *codec.Token) (pq.Value, bool) { return pq.ByteArrayValue(t.Data), true }

func toTimestamp(count func(time.Time) int64) encoder {
	return func(t *codec.Token) (pq.Value, bool) {
		when, ok := t.Instant()
		return pq.Int64Value(count(when)), ok
	}
}

func toTimeText(t *codec.Token) (pq.Value, bool) {
	when, ok := t.Instant()
	return pq.ByteArrayValue(when.AppendFormat(make([]byte, 0, len(time.RFC3339Nano)), time.RFC3339Nano)), ok
}
