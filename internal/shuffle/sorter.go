package shuffle

import (
	"fmt"

	"github.com/grid/grid/internal/jobfile"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sortkey"
)

// A Sorter writes the pairs of one map job to a file, from one goroutine.
//
// Pairs are encoded into a buffer, which is sorted, combined and spilled as a
// run when it is full. Where values are small and have no pointers, a table in
// front of the buffer combines them without encoding them. Other values can
// grow unseen under a combiner, so they are only ever held encoded.
type Sorter[K, V any] struct {
	state   state
	err     error
	table   *table[V] // or nil
	buffer  buffer
	keys    *sortkey.Codec[K]
	values  *valueCodec[V]
	combine func(V, V) V // or nil
	budget  int
	path    string
	out     *writer // nil once the file is complete or removed
}

// A state catches misuse on a best-effort basis, without the cost of a lock.
type state uint8

const (
	idle state = iota
	busy
	finished
)

func (s *state) enter() {
	switch *s {
	case idle:
		*s = busy
	case busy:
		panic("emit was called from several goroutines at once, or after the combiner panicked")
	default:
		panic("emit was called after its job had ended")
	}
}

// NewSorter creates the file at path. If combine is not nil, it is run zero or
// more times on values of equal keys. The caller must call Close.
func NewSorter[K, V any](path string, budget int64, combine func(V, V) V) (*Sorter[K, V], error) {
	keys, values, err := codecs[K, V]()
	if err != nil {
		return nil, err
	}
	file, err := jobfile.Create(path)
	if err != nil {
		return nil, err
	}
	s := &Sorter[K, V]{keys: keys, values: values, combine: combine, budget: clampBudget(budget), path: path}
	s.out = newWriter(file, s.budget)
	s.buffer.limit = s.budget - s.budget/8 // the rest is for the writer and for fold
	if combine != nil && values.plain() && suitsTable[V](s.budget/2) {
		s.table = newTable(s.budget/2, combine, s.add)
		s.buffer.limit -= s.budget / 2
	}
	return s, nil
}

// Emitter returns the func that takes the pairs. It keeps no alias of its
// arguments, reports faults through Err, and lets a combiner's panic through.
func (s *Sorter[K, V]) Emitter() func(K, V) {
	emit := s.encodedEmitter()
	if direct, ok := any(emit).(func(K, V)); ok {
		return direct // a string is its own encoding
	}
	var key K // outside the func, where it would escape on every call
	var encoded []byte
	return func(k K, v V) {
		key = k
		if encoded = s.encodeKey(encoded, &key); s.err == nil {
			emit(asString(encoded), v)
		}
	}
}

// encodeKey reuses buf.
func (s *Sorter[K, V]) encodeKey(buf []byte, key *K) []byte {
	encoded, err := s.keys.Append(buf[:0], key)
	if err != nil {
		s.fail(fmt.Errorf("%w the key: %w", ErrBadPair, err))
	}
	return encoded
}

func (s *Sorter[K, V]) encodedEmitter() func(string, V) {
	t := s.table
	if t == nil {
		return func(key string, v V) {
			s.state.enter()
			s.add(key, v)
			s.state = idle
		}
	}
	return func(key string, v V) {
		s.state.enter()
		switch {
		case t.bypassed:
			s.add(key, v)
		case len(key) > maxInlineKey:
			t.addLong(key, v)
		default:
			next := &t.batch[t.pending%batchSize]
			next.lo, next.hi = packKey(key)
			next.size, next.value = uint32(len(key))+1, v
			if t.pending++; t.pending == batchSize {
				t.flush()
			}
		}
		s.state = idle
	}
}

// Err returns the first failure. One that wraps ErrBadPair is there as soon as
// the emit that caused it returns.
func (s *Sorter[K, V]) Err() error { return s.err }

func (s *Sorter[K, V]) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Finish completes the file. Nothing may be emitted afterwards.
func (s *Sorter[K, V]) Finish() (Output, error) {
	s.state.enter()
	if s.table != nil {
		s.table.flush()
		s.table.drain()
	}
	s.spill()
	s.release()
	if s.err != nil {
		return Output{}, s.err
	}
	out, err := s.out.finish()
	if err == nil && len(out.Runs) > maxRuns {
		out, err = mergeRuns(s.path, out.Runs, s.budget)
	}
	if err != nil {
		s.err = err
		return Output{}, err
	}
	s.out = nil
	return out, nil
}

// Close releases the buffers, and removes the file unless Finish succeeded.
func (s *Sorter[K, V]) Close() {
	// While busy, a stray goroutine may still be writing to the buffers.
	if s.state == idle {
		s.release()
	}
	if s.out != nil {
		s.out.discard()
		s.out = nil
	}
}

func (s *Sorter[K, V]) release() {
	s.state = finished
	s.buffer.release()
	if s.table != nil {
		s.table.release()
	}
}

// add encodes a pair into the buffer.
func (s *Sorter[K, V]) add(key string, v V) {
	if s.err != nil {
		return
	}
	if len(key) > limit.Key {
		s.err = tooLarge("key", len(key), limit.Key)
		return
	}
	value, err := s.values.encode(v)
	switch {
	case err != nil:
		s.err = err
	case !s.buffer.add(key, value):
		s.overflow(key, value)
	}
}
