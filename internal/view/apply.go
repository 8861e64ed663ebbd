package view

import (
	"fmt"
	"sync"

	"github.com/grid/grid/internal/viewfile"
)

// A Change is a write or a delete. Its Generation is its stream sequence.
type Change struct {
	viewfile.Record
	Deleted bool
}

// scratch is the working memory of one Apply. It is pooled, because a node has
// thousands of tables and few of them change at once.
type scratch struct {
	data  []byte
	marks []mark
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Apply makes the changes in order. Their generations must rise across all calls,
// and they must not alias the table's records. After an error the table is good
// only for Close.
func (t *Table) Apply(changes []Change) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if err := t.apply(changes, s); err != nil {
		return fmt.Errorf("update view: %w", err)
	}
	if !t.wasteful() {
		return nil
	}
	if err := t.compact(s); err != nil {
		return fmt.Errorf("compact view: %w", err)
	}
	return nil
}

// apply appends before it indexes, so that the index finds every key in the
// file, even one that was written earlier in the same batch.
func (t *Table) apply(changes []Change, s *scratch) error {
	if err := t.advance(changes); err != nil {
		return err
	}
	start := t.file.size
	s.data = appendWrites(s.data[:0], changes)
	if err := t.file.append(s.data); err != nil {
		return err
	}
	s.marks = t.indexChanges(s.marks[:0], changes, start)
	return t.file.supersede(s.marks, s.data)
}

// advance checks the order on which every snapshot depends.
func (t *Table) advance(changes []Change) error {
	for i := range changes {
		c := &changes[i]
		if c.Generation <= t.sequence {
			return fmt.Errorf("key %q has generation %d, but the view is already at %d", c.Key, c.Generation, t.sequence)
		}
		t.sequence = c.Generation
	}
	return nil
}

func appendWrites(data []byte, changes []Change) []byte {
	for i := range changes {
		if c := &changes[i]; !c.Deleted {
			data = viewfile.AppendEntry(data, &c.Record)
		}
	}
	return data
}

// indexChanges indexes changes whose entries start at offset, and appends a mark
// for each entry that they replace.
func (t *Table) indexChanges(marks []mark, changes []Change, offset int64) []mark {
	for i := range changes {
		c := &changes[i]
		var old int64
		var replaced bool
		if c.Deleted {
			old, replaced = t.index.delete(&t.file, c.Key)
		} else {
			old, replaced = t.index.put(&t.file, offset)
			offset += int64(t.file.entry(offset).Size())
		}
		if replaced {
			marks = append(marks, mark{offset: old, sequence: c.Generation})
		}
	}
	return marks
}
