package view

import (
	"strings"

	"github.com/grid/grid/internal/viewfile"
)

// An index finds the live entries of one file by key, by group and by deadline.
// It holds no keys, so its methods take the file.
type index struct {
	plain     keyIndex   // keys without a dot
	groups    groupIndex // keys with one
	deadlines deadlines

	live, dead tally
	payload    int64 // bytes of the live keys and values
}

// A tally counts entries and the bytes that they take in the file.
type tally struct {
	entries, bytes int64
}

// emptyLike returns an empty index with room for the live entries of x.
func (x *index) emptyLike() index {
	return index{plain: x.plain.emptyLike(), groups: x.groups.emptyLike()}
}

func (x *index) find(f *file, key string) (offset int64, ok bool) {
	if dotted(key) {
		return x.groups.keys.find(f, key)
	}
	return x.plain.find(f, key)
}

// put indexes the entry at offset, and returns the offset of any that it replaces.
func (x *index) put(f *file, offset int64) (old int64, replaced bool) {
	var r viewfile.Record
	e := f.entry(offset)
	e.Decode(&r)
	if dotted(r.Key) {
		old, replaced = x.groups.put(f, r.Key, offset)
	} else {
		_, old, replaced = x.plain.put(f, r.Key, offset)
	}
	if r.Expires != 0 {
		x.deadlines.push(deadline{expires: r.Expires, offset: offset})
	}
	x.live.entries++
	x.live.bytes += int64(e.Size())
	x.payload += int64(len(r.Key) + len(r.Value))
	if replaced {
		x.bury(f.entry(old))
	}
	return old, replaced
}

// delete forgets key, and returns the offset of its entry if it had one.
func (x *index) delete(f *file, key string) (old int64, ok bool) {
	if dotted(key) {
		old, ok = x.groups.delete(f, key)
	} else {
		_, old, ok = x.plain.delete(f, key)
	}
	if ok {
		x.bury(f.entry(old))
	}
	return old, ok
}

// bury counts a live entry as dead.
func (x *index) bury(e viewfile.Entry) {
	var r viewfile.Record
	e.Decode(&r)
	size := int64(e.Size())
	x.live.entries--
	x.live.bytes -= size
	x.payload -= int64(len(r.Key) + len(r.Value))
	x.dead.entries++
	x.dead.bytes += size
}

func dotted(key string) bool {
	return strings.IndexByte(key, '.') >= 0
}
