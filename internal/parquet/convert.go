package parquet

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/google/uuid"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

// A converter appends a value as msgpack, in the form that package codec would give it.
type converter func(dst []byte, v pq.Value) ([]byte, error)

var physicalConverters = map[format.Type]converter{
	format.Boolean:           fromBoolean,
	format.Int32:             fromSigned,
	format.Int64:             fromSigned,
	format.Int96:             fromInt96,
	format.Float:             fromFloat,
	format.Double:            fromDouble,
	format.ByteArray:         fromBytes,
	format.FixedLenByteArray: fromBytes,
}

func converterFor(n *node) (converter, error) {
	e, logical := n.element, n.logicalType()
	switch {
	case e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval:
		return nil, unsupported("the type INTERVAL")
	case physicalConverters[e.Type.V] == nil:
		return nil, damaged("the column has no known type")
	case logical == nil:
		return physicalConverters[e.Type.V], nil
	}
	if _, null := logical.(*format.NullType); null {
		return fromNull, nil
	}
	// The library decodes by the logical type, and so would misread one that is stored in an unusual way.
	if convert, fits := logicalConverter(logical, e.Type.V, e.TypeLength.V); fits && *n.Type().PhysicalType() == e.Type.V {
		return convert, nil
	}
	return nil, unsupported(fmt.Sprintf("the type %v stored as %v", logical, e.Type.V))
}

// logicalConverter also reports whether the logical type can be stored as this kind.
func logicalConverter(logical format.LogicalTypeValue, kind format.Type, length int32) (_ converter, fits bool) {
	integer, array := kind == format.Int32 || kind == format.Int64, kind == format.ByteArray || kind == format.FixedLenByteArray
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return fromString, array
	case *format.BsonType, *format.GeometryType, *format.GeographyType:
		return fromBytes, array
	case *format.IntType:
		if t.IsSigned {
			return fromSigned, integer
		}
		return fromUnsigned, integer
	case *format.DecimalType:
		return fromDecimal(int(t.Scale), integer), (integer || array) && t.Scale >= 0 && t.Scale <= maxDecimalDigits
	case *format.DateType:
		return fromDate, kind == format.Int32
	case *format.TimeType:
		return fromTimeOfDay(unitOf(t.Unit)), integer && unitOf(t.Unit) > 0
	case *format.TimestampType:
		return fromTimestamp(unitOf(t.Unit)), kind == format.Int64 && unitOf(t.Unit) > 0
	case *format.UUIDType:
		return fromUUID, kind == format.FixedLenByteArray && length == 16
	case *format.Float16Type:
		return fromFloat16, kind == format.FixedLenByteArray && length == 2
	}
	return nil, false
}

func signed(v pq.Value) int64 {
	if v.Kind() == pq.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func fromSigned(dst []byte, v pq.Value) ([]byte, error) {
	return codec.AppendInt(dst, signed(v)), nil
}

func fromUnsigned(dst []byte, v pq.Value) ([]byte, error) {
	if v.Kind() == pq.Int32 {
		return msgp.AppendUint32(dst, v.Uint32()), nil
	}
	return msgp.AppendUint64(dst, v.Uint64()), nil
}

func fromNull(dst []byte, _ pq.Value) ([]byte, error) { return msgp.AppendNil(dst), nil }
func fromBoolean(dst []byte, v pq.Value) ([]byte, error) {
	return msgp.AppendBool(dst, v.Boolean()), nil
}
func fromFloat(dst []byte, v pq.Value) ([]byte, error) {
	return msgp.AppendFloat32(dst, v.Float()), nil
}
func fromDouble(dst []byte, v pq.Value) ([]byte, error) {
	return msgp.AppendFloat64(dst, v.Double()), nil
}
func fromBytes(dst []byte, v pq.Value) ([]byte, error) {
	return msgp.AppendBytes(dst, v.ByteArray()), nil
}

func fromFloat16(dst []byte, v pq.Value) ([]byte, error) {
	half := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(half>>10&0x1f), float64(half&0x3ff)
	f := math.Ldexp(0x400+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	return msgp.AppendFloat32(dst, float32(math.Copysign(f, float64(int16(half))))), nil
}

func fromString(dst []byte, v pq.Value) ([]byte, error) {
	return msgp.AppendStringFromBytes(dst, v.ByteArray()), nil
}

func fromUUID(dst []byte, v pq.Value) ([]byte, error) {
	return msgp.AppendString(dst, uuid.UUID(v.ByteArray()).String()), nil
}
