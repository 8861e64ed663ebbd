package shuffle

import (
	"bytes"
	"context"

	"github.com/grid/grid/internal/jobfile"
	"github.com/grid/grid/internal/limit"
)

// overflow takes a pair for which the buffer has no room.
func (s *Sorter[K, V]) overflow(key string, value []byte) {
	if roomFor(key, value) > s.buffer.limit {
		s.out.key(asBytes(key))
		s.out.value(value)
		s.fail(s.out.endRun())
		return
	}
	value = bytes.Clone(value) // fold encodes over it
	s.spill()
	s.buffer.add(key, value)
}

// spill empties the buffer into a run.
func (s *Sorter[K, V]) spill() {
	b := &s.buffer
	defer b.reset()
	if s.err != nil || b.pairs == 0 {
		return
	}
	keys := 0
	for group := range b.groups() {
		keys++
		s.out.key(b.key(group[0]))
		for len(group) > 1 && s.combine != nil && s.err == nil {
			group = s.fold(group)
		}
		for _, e := range group {
			s.out.value(b.value(e))
		}
	}
	s.fail(s.out.endRun())
	if s.table != nil && keys <= b.pairs/2 {
		s.table.resume()
	}
}

// maxFold bounds the values that are combined into one. It is enough to make
// the output negligible, and keeps a combiner that copies what it has gathered,
// such as one that joins strings, from taking quadratic time.
const maxFold = 1024

// fold writes the first values of a group as one, and returns the others.
func (s *Sorter[K, V]) fold(group []entry) []entry {
	// Decoded values take several times their encoded size.
	room := min(s.budget/64, limit.Value/2) - len(s.buffer.value(group[0]))
	n := 1
	for ; n < min(len(group), maxFold); n++ {
		if room -= len(s.buffer.value(group[n])); room < 0 {
			break
		}
	}
	value, err := s.combined(group[:n])
	s.fail(err)
	s.out.value(value)
	return group[n:]
}

func (s *Sorter[K, V]) combined(group []entry) ([]byte, error) {
	if len(group) == 1 {
		return s.buffer.value(group[0]), nil
	}
	var total V
	for i, e := range group {
		v, err := s.values.decode(s.buffer.value(e))
		if err != nil {
			return nil, err
		}
		if i > 0 {
			v = s.combine(total, v)
		}
		total = v
	}
	return s.values.encode(total)
}

// maxRuns keeps an Output small, however much was emitted.
const maxRuns = 64

// mergeRuns replaces the file at path with one of a single run.
func mergeRuns(path string, runs []Run, budget int) (Output, error) {
	extents, err := Locate(path, runs, Range{})
	if err != nil {
		return Output{}, err
	}
	plan := mergePlan{extents: extents, budget: budget, prefix: path + "."}
	defer plan.removeTemps()
	if err := plan.narrow(context.Background(), 1); err != nil {
		return Output{}, err
	}
	return plan.last, jobfile.Rename(plan.extents[0].Path, path)
}
