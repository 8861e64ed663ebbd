package sortkey

import (
	"encoding/binary"
	"math"
	"time"
	"unsafe"
)

// integerCoder handles integers of size bytes. Flipping the sign bit, zero if
// there is none, puts the negative ones first.
func integerCoder(size uintptr, sign uint64) *coder {
	flip := func(bits uint64) uint64 { return bits ^ sign }
	return numberCoder(size, flip, flip)
}

func floatCoder(size uintptr) *coder {
	sign, infinity := uint64(1<<63), math.Float64bits(math.Inf(1))
	if size == 4 {
		sign, infinity = 1<<31, uint64(math.Float32bits(float32(math.Inf(1))))
	}
	toRank := func(bits uint64) uint64 {
		switch magnitude := bits &^ sign; {
		case magnitude > infinity:
			return 0 // which fromRank turns into a NaN
		case magnitude == bits, magnitude == 0:
			return bits | sign
		default:
			return ^bits
		}
	}
	fromRank := func(rank uint64) uint64 {
		if rank&sign != 0 {
			return rank &^ sign
		}
		return ^rank
	}
	return numberCoder(size, toRank, fromRank)
}

// numberCoder writes a number as its rank among those of its type, big-endian.
// Only the low size bytes of a rank count.
func numberCoder(size uintptr, toRank, fromRank func(uint64) uint64) *coder {
	unused := 64 - 8*size
	return &coder{
		append: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			return binary.BigEndian.AppendUint64(dst, toRank(load(p, size))<<unused)[:len(dst)+int(size)], nil
		},
		decode: func(src []byte, p unsafe.Pointer) ([]byte, error) {
			if len(src) < int(size) {
				return nil, errMalformed
			}
			var rank uint64
			for _, b := range src[:size] {
				rank = rank<<8 | uint64(b)
			}
			store(p, size, fromRank(rank))
			return src[size:], nil
		},
	}
}

func load(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	default:
		return *(*uint64)(p)
	}
}

func store(p unsafe.Pointer, size uintptr, bits uint64) {
	switch size {
	case 1:
		*(*uint8)(p) = uint8(bits)
	case 2:
		*(*uint16)(p) = uint16(bits)
	case 4:
		*(*uint32)(p) = uint32(bits)
	default:
		*(*uint64)(p) = bits
	}
}

var timeCoder = &coder{
	append: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
		t := (*time.Time)(p)
		dst = binary.BigEndian.AppendUint64(dst, uint64(t.Unix())^1<<63)
		return binary.BigEndian.AppendUint32(dst, uint32(t.Nanosecond())), nil
	},
	decode: func(src []byte, p unsafe.Pointer) ([]byte, error) {
		if len(src) < 12 {
			return nil, errMalformed
		}
		seconds, nanos := binary.BigEndian.Uint64(src)^1<<63, binary.BigEndian.Uint32(src[8:])
		*(*time.Time)(p) = time.Unix(int64(seconds), int64(nanos)).UTC()
		return src[12:], nil
	},
}
