package shuffle

import (
	"math/bits"
	"sync"
	"unsafe"
)

// clampBudget keeps a budget above what the smallest buffers take, and offsets
// into the largest within 32 bits.
func clampBudget(budget int64) int {
	return int(min(max(budget, 32<<10), 1<<31-1))
}

// pools keeps buffers between jobs, by the logarithm of their size, because
// faulting in fresh pages costs more than sorting what they hold.
var pools [bits.UintSize + 1]sync.Pool

// borrow returns size bytes of any content.
func borrow(size int) []byte {
	if b, ok := pools[bits.Len(uint(size))].Get().(*[]byte); ok && cap(*b) == size {
		return (*b)[:size]
	}
	b := make([]byte, size)
	preferHugePages(b)
	return b
}

// giveBack takes a borrowed buffer, of which the caller must keep no alias.
func giveBack(b []byte) {
	if cap(b) > 0 {
		pools[bits.Len(uint(cap(b)))].Put(&b)
	}
}

// regrow moves the content of a borrowed buffer to one with room for size bytes.
func regrow(b []byte, size int) []byte {
	grown := append(borrow(size)[:0], b...)
	giveBack(b)
	return grown
}

// powerOfTwo returns the least power of two that is n or more, for n > 0.
func powerOfTwo(n int) int {
	return 1 << bits.Len(uint(n-1))
}

// carve views the start of b, which must be aligned, as n values of a type without pointers.
func carve[T any](b []byte, n int) []T {
	b = b[:n*int(unsafe.Sizeof(*new(T)))]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// asBytes views s as bytes that must not be changed.
func asBytes(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// asString views b as a string, which is valid until b changes.
func asString(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// A keeper makes the copies that user code may keep. It cuts them from chunks
// to save allocations, and the chunks are small because one copy pins them.
type keeper struct {
	chunk []byte
	used  int
}

const keeperChunk = 1 << 10

func (k *keeper) copy(b []byte) []byte {
	if len(b) > keeperChunk/4 {
		return append(make([]byte, 0, len(b)), b...)
	}
	if k.used+len(b) > len(k.chunk) {
		k.chunk, k.used = make([]byte, keeperChunk), 0
	}
	start := k.used
	k.used += copy(k.chunk[start:], b)
	return k.chunk[start:k.used:k.used]
}
