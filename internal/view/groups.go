package view

import (
	"iter"
	"strings"
)

// A groupIndex is a keyIndex for keys with a dot, which also joins the keys that
// have the same first part in a ring. Rings are made of record IDs, so an
// overwrite leaves them alone.
type groupIndex struct {
	keys  keyIndex
	heads hashTable // from a first part to any one member of its ring
	rings []link    // by recordID
}

type link struct {
	previous, next recordID
}

func (g *groupIndex) emptyLike() groupIndex {
	return groupIndex{keys: g.keys.emptyLike(), heads: g.heads.emptyLike(), rings: make([]link, 0, g.keys.ids.used)}
}

// members yields the offsets of the entries whose keys have the given first part.
func (g *groupIndex) members(f *file, first string) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		head, ok := g.head(f, hashOf(first), first)
		for id := head; ok && yield(g.keys.offsets[id]); ok = id != head {
			id = g.rings[id].next
		}
	}
}

func (g *groupIndex) put(f *file, key string, offset int64) (old int64, replaced bool) {
	id, old, replaced := g.keys.put(f, key, offset)
	if !replaced {
		g.join(f, firstPart(key), id)
	}
	return old, replaced
}

func (g *groupIndex) delete(f *file, key string) (old int64, ok bool) {
	id, old, ok := g.keys.delete(f, key)
	if ok {
		g.leave(firstPart(key), id)
	}
	return old, ok
}

// join adds the newest ID to the end of its ring.
func (g *groupIndex) join(f *file, first string, id recordID) {
	h := hashOf(first)
	head, ok := g.head(f, h, first)
	if !ok {
		g.heads.insert(slot{hash: h, id: id})
		g.rings = append(g.rings, link{previous: id, next: id})
		return
	}
	tail := g.rings[head].previous
	g.rings = append(g.rings, link{previous: tail, next: head})
	g.rings[tail].next, g.rings[head].previous = id, id
}

func (g *groupIndex) leave(first string, id recordID) {
	l := g.rings[id]
	g.rings[l.previous].next, g.rings[l.next].previous = l.next, l.previous
	at, wasHead := g.heads.search(hashOf(first), func(head recordID) bool { return head == id })
	if !wasHead {
		return
	}
	if l.next == id {
		g.heads.remove(at)
	} else {
		g.heads.slots[at].id = l.next
	}
}

func (g *groupIndex) head(f *file, h hash, first string) (recordID, bool) {
	at, ok := g.heads.search(h, func(id recordID) bool { return firstPart(g.keys.key(f, id)) == first })
	if !ok {
		return 0, false
	}
	return g.heads.slots[at].id, true
}

func firstPart(key string) string {
	first, _, _ := strings.Cut(key, ".")
	return first
}
