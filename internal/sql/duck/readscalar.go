package duck

import (
	"encoding/binary"
	"fmt"
	"time"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"
	"github.com/google/uuid"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

func scalarReader(l layout, data unsafe.Pointer) reader {
	switch l.id {
	case capi.TypeBoolean:
		return values(data, msgp.AppendBool)
	case capi.TypeTinyInt:
		return integers[int8](data)
	case capi.TypeSmallInt:
		return integers[int16](data)
	case capi.TypeInteger:
		return integers[int32](data)
	case capi.TypeBigInt:
		return integers[int64](data)
	case capi.TypeUTinyInt:
		return integers[uint8](data)
	case capi.TypeUSmallInt:
		return integers[uint16](data)
	case capi.TypeUInteger:
		return integers[uint32](data)
	case capi.TypeUBigInt:
		return values(data, msgp.AppendUint64)
	case capi.TypeHugeInt:
		return decimals(data, hugeDigits, 0)
	case capi.TypeUHugeInt:
		return values(data, appendUHugeInt)
	case capi.TypeBigNum:
		return texts(data, appendBigNum)
	case capi.TypeDecimal:
		return decimals(data, l.Width, l.Scale)
	case capi.TypeFloat:
		return values(data, msgp.AppendFloat32)
	case capi.TypeDouble:
		return values(data, msgp.AppendFloat64)
	case capi.TypeVarchar:
		return texts(data, msgp.AppendStringFromBytes)
	case capi.TypeBlob:
		return texts(data, msgp.AppendBytes)
	case capi.TypeBit:
		return texts(data, appendBits)
	case capi.TypeEnum:
		return enumReader(l, data)
	case capi.TypeUUID:
		return printed(data, printUUID)
	case capi.TypeDate:
		return printed(data, printDate)
	case capi.TypeTime:
		return printed(data, printTime)
	case capi.TypeTimeNS:
		return printed(data, printTimeNS)
	case capi.TypeTimeTZ:
		return printed(data, printTimeTZ)
	case capi.TypeInterval:
		return printed(data, printInterval)
	case capi.TypeTimestampS:
		return timestamps(data, time.Second)
	case capi.TypeTimestampMS:
		return timestamps(data, time.Millisecond)
	case capi.TypeTimestamp, capi.TypeTimestampTZ:
		return timestamps(data, time.Microsecond)
	case capi.TypeTimestampNS, capi.TypeTimestampTZNS:
		return timestamps(data, time.Nanosecond)
	case capi.TypeSQLNull:
		return func(dst []byte, _ int) []byte { return msgp.AppendNil(dst) }
	default:
		panic(fmt.Sprintf("duck: the type %s has a layout but no reader", l.Type))
	}
}

// A narrow is an integer whose every value fits an int64.
type narrow interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32
}

func values[T any](data unsafe.Pointer, cell func([]byte, T) []byte) reader {
	return func(dst []byte, row int) []byte { return cell(dst, *at[T](data, row)) }
}

func integers[T narrow](data unsafe.Pointer) reader {
	return func(dst []byte, row int) []byte { return codec.AppendInt(dst, int64(*at[T](data, row))) }
}

func texts(data unsafe.Pointer, cell func(dst, stored []byte) []byte) reader {
	return func(dst []byte, row int) []byte { return cell(dst, at[text](data, row).bytes()) }
}

func timestamps(data unsafe.Pointer, unit time.Duration) reader {
	return func(dst []byte, row int) []byte { return appendTimestamp(dst, *at[int64](data, row), unit) }
}

// printed reads values as strings.
func printed[T any](data unsafe.Pointer, print func([]byte, T) []byte) reader {
	var scratch []byte
	return func(dst []byte, row int) []byte {
		scratch = print(scratch[:0], *at[T](data, row))
		return msgp.AppendStringFromBytes(dst, scratch)
	}
}

func decimals(data unsafe.Pointer, width, scale int) reader {
	switch {
	case width <= int16Digits:
		return narrowDecimals[int16](data, scale)
	case width <= int32Digits:
		return narrowDecimals[int32](data, scale)
	case width <= int64Digits:
		return narrowDecimals[int64](data, scale)
	default:
		return func(dst []byte, row int) []byte { return appendScaled(dst, *at[int128](data, row), scale) }
	}
}

func narrowDecimals[T narrow](data unsafe.Pointer, scale int) reader {
	return func(dst []byte, row int) []byte { return appendScaled(dst, widen(int64(*at[T](data, row))), scale) }
}

func enumReader(l layout, data unsafe.Pointer) reader {
	switch l.code {
	case capi.TypeUTinyInt:
		return labels[uint8](data, l.labels)
	case capi.TypeUSmallInt:
		return labels[uint16](data, l.labels)
	default:
		return labels[uint32](data, l.labels)
	}
}

func labels[T narrow](data unsafe.Pointer, all []string) reader {
	return func(dst []byte, row int) []byte { return msgp.AppendString(dst, all[*at[T](data, row)]) }
}

// appendBits reads a count of padding bits, those bits, and then the ones that matter.
func appendBits(dst, stored []byte) []byte {
	var digits []byte
	for _, b := range stored[1:] {
		digits = fmt.Appendf(digits, "%08b", b)
	}
	return msgp.AppendStringFromBytes(dst, digits[stored[0]:])
}

// printUUID restores the top bit, which is flipped so that UUIDs sort as signed integers.
func printUUID(dst []byte, n int128) []byte {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], uint64(n.high)^1<<63)
	binary.BigEndian.PutUint64(id[8:], n.low)
	return append(dst, id.String()...)
}
