package shuffle

import (
	"bytes"
	"iter"
	"unsafe"
)

// A buffer holds encoded pairs until they are sorted. They fill one slab from
// the front and leave room behind them for sorting, so that one limit serves
// pairs of any size.
type buffer struct {
	data    []byte // a key item and a value item for each pair
	pairs   int
	used    int // of the slab, counting the room for sorting
	limit   int
	touched byte // keeps the loads of prefetch alive
}

// An entry stands for a pair while it is sorted.
type entry struct {
	prefix   uint64 // of the part of the key that the sort has come to
	at, size uint32 // of the key, which the value item follows
}

const entrySize = int(unsafe.Sizeof(entry{}))

// roomFor returns what a pair takes of a slab: its items, an entry and a spare.
func roomFor(key string, value []byte) int {
	return len(key) + len(value) + 2*maxTagSize + 2*entrySize
}

// add reports whether the pair fitted.
func (b *buffer) add(key string, value []byte) bool {
	used := b.used + roomFor(key, value)
	if used > cap(b.data)&^7 && !b.grow(used) {
		return false
	}
	data := append(appendTag(b.data, keyItem, len(key)), key...)
	data = append(appendTag(data, valueItem, len(value)), value...)
	b.data = b.data[:len(data)]
	b.pairs++
	b.used = used
	return true
}

// grow takes a few small steps, for the sake of tiny jobs, and then the whole limit.
func (b *buffer) grow(used int) bool {
	if used > b.limit {
		return false
	}
	size := powerOfTwo(max(4*used, 16<<10))
	if size > min(b.limit/16, 1<<20) {
		size = (b.limit + 7) &^ 7
	}
	b.data = regrow(b.data, size)
	return true
}

func (b *buffer) reset() {
	b.data, b.pairs, b.used = b.data[:0], 0, 0
}

func (b *buffer) release() {
	giveBack(b.data)
	*b = buffer{}
}

func (b *buffer) key(e entry) []byte {
	return b.data[e.at : e.at+e.size]
}

func (b *buffer) value(e entry) []byte {
	value, _ := cutItem(b.data[e.at+e.size:])
	return value
}

// groups yields the entries of each key, in key order.
func (b *buffer) groups() iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		entries, start := b.sorted(), 0
		for i := range entries {
			if i%prefetchAhead == 0 {
				b.prefetch(entries[i:min(i+prefetchAhead, len(entries))])
			}
			if i+1 < len(entries) && b.sameKey(entries[i], entries[i+1]) {
				continue
			}
			if !yield(entries[start : i+1]) {
				return
			}
			start = i + 1
		}
	}
}

// sameKey relies on the sort leaving equal keys with equal prefixes.
func (b *buffer) sameKey(x, y entry) bool {
	return x.prefix == y.prefix && bytes.Equal(b.key(x), b.key(y))
}

const prefetchAhead = 32

// prefetch loads the ends and the middle of each key, so that the cache misses overlap.
func (b *buffer) prefetch(entries []entry) {
	var sum byte
	for _, e := range entries {
		sum += b.data[e.at] + b.data[e.at+e.size/2] + b.data[e.at+e.size]
	}
	b.touched = sum
}

func (b *buffer) sorted() []entry {
	data := b.data
	room := carve[entry](data[cap(data)&^7-2*b.pairs*entrySize:cap(data)], 2*b.pairs)
	entries, spare := room[:b.pairs], room[b.pairs:]
	at := 0
	for i := range entries {
		_, size, tagSize := parseTag(data[at:])
		at += tagSize
		entries[i] = entry{prefixOf(data[at : at+size]), uint32(at), uint32(size)}
		at += size
		_, size, tagSize = parseTag(data[at:])
		at += tagSize + size
	}
	b.sort(entries, spare, 0)
	return entries
}
