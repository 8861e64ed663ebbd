package shuffle

import (
	"bytes"
	"math/bits"
)

const (
	maxDigitBits = 11 // so that the heads of all buckets stay in the cache
	maxInsertion = 24
	maxPrefetch  = 4096 // more keys would evict one another
)

// sort orders entries whose keys agree in their first depth bytes, and whose
// prefixes hold the next eight. It is a radix sort from the most significant
// digit, and reads a key again only when its prefix is used up.
func (b *buffer) sort(entries, spare []entry, depth uint32) {
	var differing uint64
	for _, e := range entries {
		differing |= e.prefix ^ entries[0].prefix
	}
	if differing == 0 {
		b.sortTies(entries, spare, depth)
		return
	}
	shift := 0
	if len(entries) <= maxInsertion {
		insertionSort(entries)
	} else {
		width := min(bits.Len(uint(len(entries))), maxDigitBits)
		shift = max(bits.Len64(differing)-width, 0)
		distribute(entries, spare, shift, 1<<width-1)
	}
	for len(entries) > 1 {
		n := 1
		for n < len(entries) && (entries[n].prefix^entries[0].prefix)>>(shift&63) == 0 {
			n++
		}
		if n > 1 {
			b.sort(entries[:n], spare, depth)
		}
		entries = entries[n:]
	}
}

func insertionSort(entries []entry) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1].prefix > e.prefix; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}

// distribute orders entries by one digit of their prefixes.
func distribute(entries, spare []entry, shift int, mask uint64) {
	var heads [1 << maxDigitBits]uint32
	shift, mask = shift&63, mask&(1<<maxDigitBits-1) // spares the loops their checks
	for _, e := range entries {
		heads[e.prefix>>shift&mask]++
	}
	var total uint32
	for digit, count := range heads[:mask+1] {
		heads[digit] = total
		total += count
	}
	for _, e := range entries {
		head := &heads[e.prefix>>shift&mask]
		spare[*head] = e
		*head++
	}
	copy(entries, spare)
}

// sortTies orders entries with equal prefixes. Keys that end within the prefix
// come first, and differ at most in how many zeros they end with.
func (b *buffer) sortTies(entries, spare []entry, depth uint32) {
	depth += 8
	ended := 0
	for i, e := range entries {
		if e.size <= depth {
			entries[i], entries[ended] = entries[ended], e
			ended++
		}
	}
	sortBySize(entries[:ended], spare)
	if entries = entries[ended:]; len(entries) < 2 {
		return
	}
	b.prefetch(entries[:min(len(entries), maxPrefetch)])
	depth = b.skipShared(entries, depth)
	for i, e := range entries {
		entries[i].prefix = prefixOf(b.key(e)[depth:])
	}
	b.sort(entries, spare, depth)
}

// sortBySize orders entries whose sizes are at most eight apart.
func sortBySize(entries, spare []entry) {
	least, most := ^uint32(0), uint32(0)
	for _, e := range entries {
		least, most = min(least, e.size), max(most, e.size)
	}
	if least >= most {
		return
	}
	for i, e := range entries {
		entries[i].prefix = uint64(e.size - least)
	}
	distribute(entries, spare, 0, 15)
}

// skipShared returns the depth at which the keys first differ, or one ends. It
// looks through a window that doubles, so that what it reads in vain is bounded
// by what it skips.
func (b *buffer) skipShared(entries []entry, depth uint32) uint32 {
	for window := 64; ; window *= 2 {
		shared := b.key(entries[0])[depth:]
		shared = shared[:min(window, len(shared))]
		for _, e := range entries[1:] {
			if key := b.key(e)[depth:]; !bytes.HasPrefix(key, shared) {
				shared = shared[:sharedSize(shared, key)]
			}
			if len(shared) == 0 {
				break
			}
		}
		depth += uint32(len(shared))
		if len(shared) < window {
			return depth
		}
	}
}

// sharedSize returns the size of the longest common prefix of x and y.
func sharedSize(x, y []byte) int {
	n := 0
	for n < len(x) && n < len(y) && x[n] == y[n] {
		n++
	}
	return n
}
