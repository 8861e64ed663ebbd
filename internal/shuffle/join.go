package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"slices"
)

// Join is [Reduce] for extents of two sides. reduce gets each key that either side has, and may
// range over the values of both as often as it likes, one loop within another too.
func Join[K, L, R any](ctx context.Context, in Input, reduce func(K, iter.Seq[L], iter.Seq[R]) error) error {
	keys, err := newKeyReader[K]()
	if err != nil {
		return err
	}
	left, err := openSide[L](ctx, in, false)
	if err != nil {
		return err
	}
	defer left.close()
	right, err := openSide[R](ctx, in, true)
	if err != nil {
		return err
	}
	defer right.close()

	failure := func() error { return cmp.Or(left.err, right.err) }
	for left.more || right.more {
		key, inLeft, inRight := left.key, left.more, right.more
		if inLeft && inRight {
			order := bytes.Compare(left.key, right.key)
			inLeft, inRight = order <= 0, order >= 0
		}
		if !inLeft {
			key = right.key
		}
		err := keys.read(key)
		lefts, rights := left.take(inLeft), right.take(inRight)
		if err = cmp.Or(err, failure()); err == nil {
			err = reduce(keys.key, lefts, rights)
		}
		left.endGroup()
		right.endGroup()
		if err := cmp.Or(failure(), err); err != nil {
			return err
		}
	}
	return failure()
}

// A side is one input of a join. It holds the values of the key being reduced, and its merger is
// at the next.
type side[V any] struct {
	*groups[V]
	more bool   // the merger is at a key
	held []byte // value items; the earlier ones are in the overflow
}

func openSide[V any](ctx context.Context, in Input, right bool) (*side[V], error) {
	in.Extents = slices.DeleteFunc(slices.Clone(in.Extents), func(e Extent) bool { return e.Right != right })
	in.Budget /= 2
	g, err := openGroups[V](ctx, in)
	if err != nil {
		return nil, err
	}
	return &side[V]{groups: g, more: g.nextKey()}, nil
}

// take returns the values of the merger's key and moves on, or else returns none.
func (s *side[V]) take(hasKey bool) iter.Seq[V] {
	if !hasKey {
		return none[V]
	}
	s.held = s.held[:0]
	for c := s.nextValue(); c != nil; c = s.nextValue() {
		if len(s.held) > s.room() {
			s.overflow.add(s.eachHeld)
			s.held = s.held[:0]
		}
		content := c.content()
		s.held = append(appendTag(s.held, valueItem, len(content)), content...)
	}
	s.more = s.nextKey()
	serial := s.serial
	return func(yield func(V) bool) {
		s.mustBeAt(serial)
		s.each(func(content []byte) bool {
			s.countStep()
			v, ok := s.decode(content)
			return ok && s.hand(serial, v, yield)
		})
	}
}

func none[V any](func(V) bool) {}

func (s *side[V]) each(yield func([]byte) bool) {
	for _, run := range s.overflow.runs() {
		if !s.eachIn(run, yield) {
			return
		}
	}
	s.eachHeld(yield)
}

func (s *side[V]) eachIn(run Run, yield func([]byte) bool) (goOn bool) {
	c := s.overflow.in.cursor(run.Offset, run.Size, readSize(s.room(), 1))
	defer giveBack(c.buf)
	for c.step(); c.kind == valueItem; c.step() {
		if !yield(c.content()) {
			return false
		}
	}
	return true
}

func (s *side[V]) eachHeld(yield func([]byte) bool) {
	for items := s.held; len(items) > 0; {
		var content []byte
		if content, items = cutItem(items); !yield(content) {
			return
		}
	}
}
