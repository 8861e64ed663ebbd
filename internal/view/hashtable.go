package view

import (
	"hash/maphash"
	"math/bits"
)

// seed differs between processes, so that nobody can choose keys that collide.
var seed = maphash.MakeSeed()

// A hash is never 0, which marks a free slot.
type hash uint32

func hashOf(s string) hash {
	return max(1, hash(maphash.String(seed, s)))
}

// A slot keeps its hash, so that growing the table reads no key from the file,
// and a search rarely reads a wrong one.
type slot struct {
	hash hash
	id   recordID
}

// A hashTable finds record IDs by hash, with linear probing. Different strings
// may share a hash: the caller tells them apart.
type hashTable struct {
	slots []slot // none, or a power of two; at most three quarters are used
	used  int
}

func (t *hashTable) emptyLike() hashTable {
	return hashTable{slots: slotsFor(t.used)}
}

func slotsFor(ids int) []slot {
	if ids == 0 {
		return nil
	}
	return make([]slot, 1<<bits.Len(uint(ids*4/3)))
}

// search returns the place of the slot that has hash h and an ID that matches.
// The place is valid until the next insert or remove.
func (t *hashTable) search(h hash, matches func(recordID) bool) (at int, ok bool) {
	if t.used == 0 {
		return 0, false
	}
	for at = t.wrap(int(h)); t.slots[at].hash != 0; at = t.wrap(at + 1) {
		if s := t.slots[at]; s.hash == h && matches(s.id) {
			return at, true
		}
	}
	return 0, false
}

func (t *hashTable) insert(s slot) {
	if t.used++; t.used*4 > len(t.slots)*3 {
		t.grow()
	}
	t.place(s)
}

// remove frees a slot, and moves back the later slots that a search could no
// longer reach across the gap. Without tombstones, deletes never slow a search.
func (t *hashTable) remove(gap int) {
	for at := t.wrap(gap + 1); t.slots[at].hash != 0; at = t.wrap(at + 1) {
		if fromHome := t.wrap(at - int(t.slots[at].hash)); fromHome >= t.wrap(at-gap) {
			t.slots[gap], gap = t.slots[at], at
		}
	}
	t.slots[gap] = slot{}
	t.used--
}

func (t *hashTable) grow() {
	old := t.slots
	t.slots = slotsFor(t.used)
	for _, s := range old {
		if s.hash != 0 {
			t.place(s)
		}
	}
}

func (t *hashTable) place(s slot) {
	at := t.wrap(int(s.hash))
	for t.slots[at].hash != 0 {
		at = t.wrap(at + 1)
	}
	t.slots[at] = s
}

func (t *hashTable) wrap(at int) int {
	return at & (len(t.slots) - 1)
}
