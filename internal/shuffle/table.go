package shuffle

import (
	"hash/maphash"
	"math/bits"
	"unsafe"
)

const (
	batchSize = 32
	minSlots  = 256 // leaves a full table room for one more batch

	// A table of fewer bytes than sparseBelow is kept nearly empty, because
	// while it is in the cache a second probe is the main cost.
	sparseBelow = 4 << 20

	// trialKeys is how many keys a table takes before it asks whether any repeat.
	trialKeys = 64 << 10
)

// A table combines values without pointers as they are emitted, by open
// addressing with linear probing. When it is full it drains into the buffer.
// When keys hardly repeat it asks to be bypassed, until told that they do.
type table[V any] struct {
	bypassed bool
	pending  uint // pairs in the batch
	batch    [batchSize]slot[V]

	slots    []slot[V] // a power of two
	memory   []byte    // behind slots
	longKeys []byte
	shift    uint // from a hash to a slot
	keys     int  // slots in use
	maxKeys  int
	pairs    int    // taken since the table was empty
	proven   bool   // keys are known to repeat, so there is no trial
	touched  uint32 // keeps the loads of flush alive

	budget  int
	combine func(V, V) V
	pass    func(key string, v V) // takes the pairs that leave the table
}

func slotSize[V any]() int { return int(unsafe.Sizeof(slot[V]{})) }

// suitsTable reports whether V is small enough that free slots waste little.
func suitsTable[V any](budget int) bool {
	return (minSlots+batchSize)*slotSize[V]() <= min(budget, 256<<10)
}

func newTable[V any](budget int, combine func(V, V) V, pass func(string, V)) *table[V] {
	t := &table[V]{budget: budget, combine: combine, pass: pass}
	t.resize(minSlots)
	return t
}

// flush takes in the batch of pairs with inline keys. Loading all their slots
// before it looks at any lets the cache misses overlap.
func (t *table[V]) flush() {
	batch, slots, shift := t.batch[:t.pending], t.slots, t.shift&63
	var touched uint32
	for i := range batch {
		p := &batch[i]
		p.at = uint32(hashWords(p.lo, p.hi) >> shift)
		touched += slots[p.at].size
	}
	t.touched = touched
	for i := range batch {
		p := &batch[i]
		for at := int(p.at); ; at = (at + 1) & (len(slots) - 1) {
			s := &slots[at]
			if (s.lo^p.lo)|(s.hi^p.hi)|uint64(s.size^p.size) == 0 {
				s.value = t.combine(s.value, p.value)
				break
			}
			if s.size == 0 {
				*s = *p
				t.keys++
				break
			}
		}
	}
	t.pairs += len(batch)
	t.pending = 0
	if t.keys >= t.maxKeys {
		t.makeRoom()
	}
}

// addLong takes a pair whose key is not inline.
func (t *table[V]) addLong(key string, v V) {
	if len(key) > min(t.budget/16, 1<<20) {
		t.pass(key, v)
		return
	}
	t.pairs++
	hash := maphash.String(longSeed, key)
	for at := t.home(hash, 0); ; at = (at + 1) & (len(t.slots) - 1) {
		s := &t.slots[at]
		if s.lo == hash && int(s.size) == len(key)+1 && asString(t.longKey(s)) == key {
			s.value = t.combine(s.value, v)
			return
		}
		if s.size == 0 {
			t.insertLong(s, hash, key, v)
			return
		}
	}
}

func (t *table[V]) insertLong(free *slot[V], hash uint64, key string, v V) {
	if need := len(t.longKeys) + len(key); need > cap(t.longKeys) {
		size := powerOfTwo(max(need, 1<<10))
		if !t.affords(size) {
			t.pass(key, v)
			t.flush()
			t.startOver()
			return
		}
		t.longKeys = regrow(t.longKeys, size)
	}
	*free = slot[V]{value: v, lo: hash, size: uint32(len(key)) + 1, at: uint32(len(t.longKeys))}
	t.longKeys = append(t.longKeys, key...)
	if t.keys++; t.keys >= t.maxKeys {
		t.flush()
	}
}

func (t *table[V]) home(lo, hi uint64) int { return int(hashWords(lo, hi) >> (t.shift & 63)) }

func (t *table[V]) longKey(s *slot[V]) []byte { return t.longKeys[s.at : s.at+s.size-1] }

// affords reports whether size more bytes fit the budget, beside those they replace.
func (t *table[V]) affords(size int) bool {
	return len(t.memory)+cap(t.longKeys)+size <= t.budget
}

// makeRoom expects an empty batch, as do startOver and drain.
func (t *table[V]) makeRoom() {
	crowded := len(t.slots) / 4 * 3
	switch {
	case t.keys >= trialKeys && !t.proven && t.pairs-t.keys < t.keys/64:
		t.startOver()
	case t.affords(2 * len(t.memory)):
		t.resize(2 * len(t.slots))
	case t.keys < crowded:
		t.maxKeys = crowded
	default:
		t.startOver()
	}
}

func (t *table[V]) resize(n int) {
	old, oldMemory := t.slots, t.memory
	t.memory = borrow(n * slotSize[V]())
	clear(t.memory)
	t.slots = carve[slot[V]](t.memory, n)
	t.shift = uint(64 - bits.TrailingZeros(uint(n)))
	t.maxKeys = n / 2
	if len(t.memory) < sparseBelow {
		t.maxKeys = n / 8
	}
	for i := range old {
		if s := &old[i]; s.size != 0 {
			at := t.home(s.lo, s.hi)
			for t.slots[at].size != 0 {
				at = (at + 1) & (n - 1)
			}
			t.slots[at] = *s
		}
	}
	giveBack(oldMemory)
}

// startOver empties the table, which is bypassed unless it halved its pairs.
func (t *table[V]) startOver() {
	t.bypassed = t.pairs < 2*t.keys
	t.drain()
	clear(t.memory)
	t.longKeys, t.keys, t.pairs = t.longKeys[:0], 0, 0
}

// resume tells the table that keys repeat, if further apart than it has seen.
func (t *table[V]) resume() {
	t.bypassed, t.proven = false, true
}

// drain passes on every pair.
func (t *table[V]) drain() {
	inline := make([]byte, maxInlineKey)
	for i := range t.slots {
		switch s := &t.slots[i]; {
		case s.size > maxInlineKey+1:
			t.pass(asString(t.longKey(s)), s.value)
		case s.size > 0:
			key := inline[:s.size-1]
			unpackKey(key, s.lo, s.hi)
			t.pass(asString(key), s.value)
		}
	}
}

func (t *table[V]) release() {
	giveBack(t.memory)
	giveBack(t.longKeys)
	t.slots, t.memory, t.longKeys = nil, nil, nil
}
