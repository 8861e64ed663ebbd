package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tinylib/msgp/msgp"
)

// A converter appends a cell as msgpack, in the form that package codec would give the same value.
type converter func(dst, cell []byte) ([]byte, error)

var physicalConverters = map[format.Type]converter{
	format.Boolean:           func(dst, cell []byte) ([]byte, error) { return msgp.AppendBool(dst, cell[0] != 0), nil },
	format.Int32:             fromSigned,
	format.Int64:             fromSigned,
	format.Int96:             fromInt96,
	format.Float:             fromFloat,
	format.Double:            fromDouble,
	format.ByteArray:         fromBytes,
	format.FixedLenByteArray: fromBytes,
}

func converterFor(e *format.SchemaElement) (converter, error) {
	logical := logicalType(e)
	switch {
	case e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval:
		return nil, unsupported("the type INTERVAL")
	case logical == nil:
		return physicalConverters[e.Type.V], nil
	}
	if convert, fits := logicalConverter(logical, e.Type.V, e.TypeLength.V); fits {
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
	case *format.NullType, *format.BsonType, *format.GeometryType, *format.GeographyType:
		return physicalConverters[kind], true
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

func signed(cell []byte) int64 {
	if len(cell) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(cell)))
	}
	return int64(binary.LittleEndian.Uint64(cell))
}

func appendInteger(dst []byte, n int64) []byte {
	if n < 0 {
		return msgp.AppendInt64(dst, n)
	}
	return msgp.AppendUint64(dst, uint64(n))
}

func fromSigned(dst, cell []byte) ([]byte, error) { return appendInteger(dst, signed(cell)), nil }

func fromUnsigned(dst, cell []byte) ([]byte, error) {
	if len(cell) == 4 {
		return msgp.AppendUint32(dst, binary.LittleEndian.Uint32(cell)), nil
	}
	return msgp.AppendUint64(dst, binary.LittleEndian.Uint64(cell)), nil
}

func fromFloat(dst, cell []byte) ([]byte, error) {
	return msgp.AppendFloat32(dst, math.Float32frombits(binary.LittleEndian.Uint32(cell))), nil
}

func fromDouble(dst, cell []byte) ([]byte, error) {
	return msgp.AppendFloat64(dst, math.Float64frombits(binary.LittleEndian.Uint64(cell))), nil
}

func fromFloat16(dst, cell []byte) ([]byte, error) {
	half := binary.LittleEndian.Uint16(cell)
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

func fromBytes(dst, cell []byte) ([]byte, error)  { return msgp.AppendBytes(dst, cell), nil }
func fromString(dst, cell []byte) ([]byte, error) { return msgp.AppendStringFromBytes(dst, cell), nil }

func fromUUID(dst, cell []byte) ([]byte, error) {
	text := hex.AppendEncode(make([]byte, 0, 36), cell[:4])
	for _, group := range [...][]byte{cell[4:6], cell[6:8], cell[8:10], cell[10:]} {
		text = hex.AppendEncode(append(text, '-'), group)
	}
	return fromString(dst, text)
}
