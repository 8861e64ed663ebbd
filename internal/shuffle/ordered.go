package shuffle

import (
	"bytes"
	"container/heap"
	"slices"
	"unsafe"
)

// decodedFactor is what a value with pointers is taken to need, as a multiple of its encoded size.
const decodedFactor = 6

// A valueSorter puts the values of one key in the user's order, spilling sorted runs if they are
// many. Ties go by encoding, so that the order does not depend on which came from which mapper.
type valueSorter[V any] struct {
	*groups[V]
	order func(a, b V) int

	items   []item[V]
	encoded []byte
}

type item[V any] struct {
	value    V
	at, size uint32 // in encoded
}

// each sorts the values of the current group, and hands them over.
func (s *valueSorter[V]) each(yield func(V) bool) {
	s.gather()
	if len(s.overflow.runs()) == 0 {
		s.sort()
		for i := 0; i < len(s.items) && s.err == nil && yield(s.items[i].value); i++ {
			s.countStep()
		}
		return
	}
	s.spill()
	merged := 0
	for most := max(fanIn(s.room()), 4); len(s.overflow.runs())-merged > most; merged += most {
		runs := s.overflow.runs()[merged:][:most]
		s.overflow.add(func(write func([]byte) bool) {
			s.merge(runs, func(h *head[V]) bool { return write(h.encoded) })
		})
	}
	if s.err == nil {
		s.merge(s.overflow.runs()[merged:], func(h *head[V]) bool { return yield(h.value) })
	}
}

func (s *valueSorter[V]) gather() {
	s.reset()
	perItem, perByte := int(unsafe.Sizeof(item[V]{})), 1
	if !s.codec.flat {
		perByte += decodedFactor
	}
	for c := s.nextValue(); c != nil; c = s.nextValue() {
		if len(s.items)*perItem+len(s.encoded)*perByte > s.room() {
			s.spill()
		}
		content := c.content()
		v, _ := s.decode(content) // a failure ends the group
		s.items = append(s.items, item[V]{v, uint32(len(s.encoded)), uint32(len(content))})
		s.encoded = append(s.encoded, content...)
	}
}

func (s *valueSorter[V]) reset() {
	clear(s.items)
	s.items, s.encoded = s.items[:0], s.encoded[:0]
}

func (s *valueSorter[V]) encoding(i item[V]) []byte { return s.encoded[i.at:][:i.size] }

func (s *valueSorter[V]) sort() {
	if s.err != nil {
		return
	}
	slices.SortFunc(s.items, func(a, b item[V]) int {
		if order := s.order(a.value, b.value); order != 0 {
			return order
		}
		return bytes.Compare(s.encoding(a), s.encoding(b))
	})
}

func (s *valueSorter[V]) spill() {
	s.sort()
	s.overflow.add(func(write func([]byte) bool) {
		for _, i := range s.items {
			if !write(s.encoding(i)) {
				return
			}
		}
	})
	s.reset()
}

// A head is the next value of a run.
type head[V any] struct {
	cursor  cursor
	value   V
	encoded []byte
}

// merge hands over the values of sorted runs in order.
func (s *valueSorter[V]) merge(runs []Run, yield func(*head[V]) bool) {
	q := &queue[V]{order: s.order}
	for _, run := range runs {
		h := &head[V]{cursor: s.overflow.in.cursor(run.Offset, run.Size, readSize(s.room(), len(runs)))}
		defer giveBack(h.cursor.buf)
		if s.advance(h) {
			heap.Push(q, h)
		}
	}
	for q.Len() > 0 && s.err == nil && yield(q.heads[0]) {
		if s.countStep(); s.advance(q.heads[0]) {
			heap.Fix(q, 0)
		} else {
			heap.Pop(q)
		}
	}
}

func (s *valueSorter[V]) advance(h *head[V]) (ok bool) {
	if h.cursor.step(); h.cursor.kind == valueItem {
		h.encoded = h.cursor.content()
		h.value, ok = s.decode(h.encoded)
	}
	return ok
}

// A queue is a [heap.Interface] of heads.
type queue[V any] struct {
	heads []*head[V]
	order func(a, b V) int
}

func (q *queue[V]) Len() int      { return len(q.heads) }
func (q *queue[V]) Swap(i, j int) { q.heads[i], q.heads[j] = q.heads[j], q.heads[i] }
func (q *queue[V]) Push(h any)    { q.heads = append(q.heads, h.(*head[V])) }

func (q *queue[V]) Pop() any {
	last := q.heads[len(q.heads)-1]
	q.heads = q.heads[:len(q.heads)-1]
	return last
}

func (q *queue[V]) Less(i, j int) bool {
	a, b := q.heads[i], q.heads[j]
	order := q.order(a.value, b.value)
	return order < 0 || order == 0 && bytes.Compare(a.encoded, b.encoded) < 0
}
