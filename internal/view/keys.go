package view

// A recordID stands for a key in one keyIndex. Unlike the offset of the key's
// entry, it stays the same when the record is overwritten. IDs count up from 0,
// and are not reused.
type recordID uint32

// A keyIndex maps keys to the offsets of their live entries.
type keyIndex struct {
	ids     hashTable
	offsets []int64 // by recordID
}

func (k *keyIndex) emptyLike() keyIndex {
	return keyIndex{ids: k.ids.emptyLike(), offsets: make([]int64, 0, k.ids.used)}
}

func (k *keyIndex) find(f *file, key string) (offset int64, ok bool) {
	at, ok := k.search(f, hashOf(key), key)
	if !ok {
		return 0, false
	}
	return k.offsets[k.ids.slots[at].id], true
}

// put points key at offset, and returns the offset that it had before, if any.
func (k *keyIndex) put(f *file, key string, offset int64) (id recordID, old int64, replaced bool) {
	h := hashOf(key)
	if at, ok := k.search(f, h, key); ok {
		id = k.ids.slots[at].id
		old, k.offsets[id] = k.offsets[id], offset
		return id, old, true
	}
	id = recordID(len(k.offsets))
	k.offsets = append(k.offsets, offset)
	k.ids.insert(slot{hash: h, id: id})
	return id, 0, false
}

func (k *keyIndex) delete(f *file, key string) (id recordID, old int64, ok bool) {
	at, ok := k.search(f, hashOf(key), key)
	if !ok {
		return 0, 0, false
	}
	id = k.ids.slots[at].id
	k.ids.remove(at)
	return id, k.offsets[id], true
}

func (k *keyIndex) search(f *file, h hash, key string) (at int, ok bool) {
	return k.ids.search(h, func(id recordID) bool { return k.key(f, id) == key })
}

func (k *keyIndex) key(f *file, id recordID) string {
	return f.entry(k.offsets[id]).Key()
}
