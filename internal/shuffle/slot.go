package shuffle

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// maxInlineKey is the size of the longest key that a slot holds by itself.
const maxInlineKey = 16

// A slot is a place for a pair in a table.
type slot[V any] struct {
	value  V      // first, because a last field without size is padded
	lo, hi uint64 // a key as packKey gives it, or the hash of a long key and 0
	size   uint32 // of the key, plus one: 0 marks a free slot
	at     uint32 // where the table keeps a long key
}

// The seeds differ between processes, so that no input collides everywhere.
var (
	longSeed       = maphash.MakeSeed()
	loSeed, hiSeed = rand.Uint64(), rand.Uint64()
)

// hashWords returns a hash whose high bits are the best.
func hashWords(lo, hi uint64) uint64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	upper, lower := bits.Mul64(lo^loSeed, hi^hiSeed)
	return (upper ^ lower) * goldenRatio
}

// packKey returns two words that, with its size, determine an inline key. Its
// loads overlap, so that few branches depend on the size.
func packKey(key string) (lo, hi uint64) {
	b, n := asBytes(key), len(key)
	switch {
	case n >= 4:
		step := n >> 3 << 2
		quarter := func(at int) uint64 { return uint64(binary.LittleEndian.Uint32(b[at : at+4])) }
		return quarter(0) | quarter(step)<<32, quarter(n-4-step) | quarter(n-4)<<32
	case n > 0:
		return uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16, 0
	default:
		return 0, 0
	}
}

// unpackKey undoes packKey into key, which must have the size of the original.
func unpackKey(key []byte, lo, hi uint64) {
	switch n := len(key); {
	case n >= 4:
		step := n >> 3 << 2
		binary.LittleEndian.PutUint32(key, uint32(lo))
		binary.LittleEndian.PutUint32(key[step:], uint32(lo>>32))
		binary.LittleEndian.PutUint32(key[n-4-step:], uint32(hi))
		binary.LittleEndian.PutUint32(key[n-4:], uint32(hi>>32))
	case n > 0:
		key[0], key[n/2], key[n-1] = byte(lo), byte(lo>>8), byte(lo>>16)
	}
}
