package task

import (
	"iter"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// Words yields the words of s: exactly those of [strings.Fields], several
// times faster and without allocating. Each word is a substring of s.
func Words(s string) iter.Seq[string] {
	// Finding the spaces of 64 bytes at once leaves no branch that depends on
	// the length of a word. The func must stay small enough to be inlined.
	return func(yield func(string) bool) {
		start := -1        // of a word whose end is yet to be found
		carry := uint64(1) // whether a space comes just before base
		for base := 0; base <= len(s); base += 64 {
			spaces := spaceBits(s, base)
			afterSpace := spaces<<1 | carry
			carry = spaces >> 63
			starts := afterSpace &^ spaces
			for ends := spaces &^ afterSpace; ends != 0; ends &= ends - 1 {
				if start < 0 {
					start = base + bits.TrailingZeros64(starts)
					starts &= starts - 1
				}
				if !yield(s[start : base+bits.TrailingZeros64(ends)]) {
					return
				}
				start = -1
			}
			if starts != 0 {
				start = base + bits.TrailingZeros64(starts)
			}
		}
	}
}

// Multiplying a byte by eachByte repeats it in all eight lanes of a uint64.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// spaceBits sets bit i if s[base+i] is part of a space or past the end of s.
func spaceBits(s string, base int) uint64 {
	window := s[base:min(base+64, len(s))]
	spaces := ^uint64(0) << len(window)
	var seen uint64
	for i := 0; i < len(window); i += 8 {
		lanes := lanesAt(s, base+i)
		spaces |= asciiSpaceBits(lanes) << (i & 63)
		seen |= lanes
	}
	if seen&highBits != 0 {
		spaces |= wideSpaceBits(s, base)
	}
	return spaces
}

// lanesAt returns the eight bytes from s[i], the first lowest, padded with zeros.
func lanesAt(s string, i int) uint64 {
	var lanes uint64
	if len(s) < 8 {
		for j := range len(s) {
			lanes |= uint64(s[j]) << (8 * j)
		}
		return lanes
	}
	from := min(i, len(s)-8)
	b := s[from : from+8]
	lanes = uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
	return lanes >> (8 * (i - from) & 63)
}

// asciiSpaceBits sets bit i if lane i holds a blank or one of \t \n \v \f \r.
func asciiSpaceBits(lanes uint64) uint64 {
	// Without its high bit no lane carries into the next, and adding 0x80-n
	// sets that bit where the lane holds n or more.
	low := lanes &^ highBits
	blank := ^((low ^ ' '*eachByte) + (0x80-1)*eachByte)
	control := (low + (0x80-'\t')*eachByte) &^ (low + (0x80-'\r'-1)*eachByte)
	const gatherHighBits = 0x0002040810204081
	return ((blank | control) &^ lanes & highBits) * gatherHighBits >> 56
}

// wideSpaceBits is spaceBits for the spaces beyond ASCII, which take two or
// three bytes and so may begin before base.
func wideSpaceBits(s string, base int) uint64 {
	var spaces uint64
	for i := max(base-2, 0); i < min(base+64, len(s)); i++ {
		if lead := s[i]; lead != 0xC2 && (lead < 0xE1 || lead > 0xE3) {
			continue
		}
		if r, size := utf8.DecodeRuneInString(s[i:]); unicode.IsSpace(r) {
			for j := max(i, base); j < i+size; j++ {
				spaces |= 1 << (j - base)
			}
		}
	}
	return spaces
}
