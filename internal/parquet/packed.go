package parquet

import (
	"encoding/binary"
	"math/bits"
)

// maxDeltaBlock is far above the 128 to 2,048 values that writers put in a block.
const maxDeltaBlock = 1 << 20

// decodeLevels returns count levels, or none if the highest is 0.
func decodeLevels(dst []uint32, src []byte, highest uint32, count int) ([]uint32, error) {
	if highest == 0 {
		return nil, nil
	}
	return decodeRuns(dst, src, uint(bits.Len32(highest)), count)
}

// decodeRuns returns count numbers of the RLE encoding, in which each run is repeated or bit-packed.
func decodeRuns(dst []uint32, src []byte, width uint, count int) ([]uint32, error) {
	if width > 32 {
		return nil, damaged("a page has indices of %d bits", width)
	}
	dst = resize(dst, count)
	in := cursor{rest: src}
	for left := dst; len(left) > 0 && !in.failed; {
		header := in.uvarint()
		n := min(header>>1, uint64(len(left)))
		if header&1 == 1 {
			n = min(8*n, uint64(len(left)))
			unpack(left[:n], &in, width)
		} else {
			repeated := uint32(in.littleEndian(uint64(width+7) / 8))
			for i := range left[:n] {
				left[i] = repeated
			}
		}
		left = left[n:]
	}
	if in.failed {
		return nil, errShortPage
	}
	return dst, nil
}

// unpack fills dst with numbers of width bits each, lowest bit first.
func unpack[N uint32 | uint64](dst []N, in *cursor, width uint) {
	src := in.rest // what follows the numbers is masked off, and lets most of them be loaded whole
	if in.take((uint64(len(dst))*uint64(width) + 7) / 8); in.failed {
		return
	}
	mask := uint64(1)<<width - 1
	for i := range dst {
		bit := uint(i) * width
		from, shift := src[bit/8:], bit%8
		if len(from) < 9 {
			var padded [9]byte
			copy(padded[:], from)
			from = padded[:]
		}
		dst[i] = N((binary.LittleEndian.Uint64(from)>>shift | uint64(from[8])<<(64-shift)) & mask)
	}
}

// decodeDeltas reads count numbers of the DELTA_BINARY_PACKED encoding. Those of 32 bits are in the low half.
func decodeDeltas(in *cursor, count int) ([]uint64, error) {
	perBlock, parts, total, first := in.uvarint(), in.uvarint(), in.uvarint(), in.zigzag()
	if total != uint64(count) || parts == 0 || perBlock == 0 || perBlock > maxDeltaBlock || perBlock%parts != 0 || perBlock/parts%8 != 0 {
		return nil, damaged("the deltas of a page do not fit its header")
	}
	numbers := make([]uint64, count)
	numbers[0] = uint64(first)
	for done := 1; done < count && !in.failed; {
		least := uint64(in.zigzag())
		for _, width := range in.take(parts) {
			if done < count {
				done += addDeltas(numbers[done-1:], in, least, uint(width), perBlock/parts)
			}
		}
	}
	if in.failed {
		return nil, errShortPage
	}
	return numbers, nil
}

// addDeltas continues from numbers[0] with a miniblock of size deltas, and returns how many were needed.
func addDeltas(numbers []uint64, in *cursor, least uint64, width uint, size uint64) int {
	packed := cursor{rest: in.take(min(size*uint64(width)/8, uint64(len(in.rest))))} // the last may lack its padding
	deltas := numbers[1:min(uint64(len(numbers)), 1+size)]
	if unpack(deltas, &packed, width); packed.failed || width > 64 {
		in.fail()
	}
	for i := range deltas {
		deltas[i] += numbers[i] + least
	}
	return len(deltas)
}
