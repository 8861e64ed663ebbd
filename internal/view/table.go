// Package view keeps a node's local copy of one cache's records in one partition.
//
// A [Table] is an append-only file in the format of package viewfile, and an
// index over it. It is derived data: never synced, and never reopened.
//
//   - A key has at most one entry that is not superseded, and the index holds
//     exactly those entries.
//   - Keys and values stay in the file. The index holds only numbers, so the
//     garbage collector has nothing to trace.
//   - The file is read through a mapping but written with pwrite, so a full disk
//     is an error and not a SIGBUS.
//   - Compaction is the only way that space comes back, on disk and in memory. It
//     writes a new file and a new index, and leaves the old file to its snapshots.
package view

import (
	"fmt"
	"iter"
	"os"

	"github.com/grid/grid/internal/viewfile"
)

// A Table holds the latest record of each key. Get, Group, Len, Bytes, Since and
// Snapshot may run together; every other method needs the table to itself.
type Table struct {
	file     file
	index    index
	sequence uint64 // of the last change
}

// NewTable returns an empty table that keeps its files in dir, which tables may
// share. It has no file until its first record.
func NewTable(dir string) (*Table, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create view: %w", err)
	}
	return &Table{file: file{dir: dir}}, nil
}

// Get returns the record of key, even if it has expired. The record aliases
// read-only memory that is valid until the next Apply or Close begins.
func (t *Table) Get(key string) (r viewfile.Record, ok bool) {
	offset, ok := t.index.find(&t.file, key)
	if ok {
		t.file.entry(offset).Decode(&r)
	}
	return r, ok
}

// Group yields, in no particular order, the records whose key is first or starts
// with first and a dot. First has no dot. The records are like those of Get.
func (t *Table) Group(first string) iter.Seq[viewfile.Record] {
	return func(yield func(viewfile.Record) bool) {
		r, ok := t.Get(first)
		if ok && !yield(r) {
			return
		}
		for offset := range t.index.groups.members(&t.file, first) {
			t.file.entry(offset).Decode(&r)
			if !yield(r) {
				return
			}
		}
	}
}

// Expired returns copies of up to most keys that are due at now, the longest
// overdue first. A key is reported again until it is deleted or overwritten.
func (t *Table) Expired(now int64, most int) []string {
	return t.index.deadlines.due(&t.file, now, most)
}

// Snapshot captures the table for one reader, whom later changes do not affect.
// Position must be at or past the last change, and before every later one.
func (t *Table) Snapshot(position uint64, now int64) (viewfile.Snapshot, error) {
	if position < t.sequence {
		return viewfile.Snapshot{}, fmt.Errorf("snapshot view at position %d: it is already at %d", position, t.sequence)
	}
	if t.Len() == 0 {
		return viewfile.Snapshot{Position: position, Now: now}, nil
	}
	path, err := t.file.link()
	if err != nil {
		return viewfile.Snapshot{}, fmt.Errorf("snapshot view: %w", err)
	}
	return viewfile.Snapshot{Path: path, Size: t.file.size, Position: position, Now: now}, nil
}

// Len returns the number of records, including those that have expired.
func (t *Table) Len() int {
	return int(t.index.live.entries)
}

// Bytes returns the size of those records' keys and values.
func (t *Table) Bytes() int64 {
	return t.index.payload
}

// Close empties the table and removes its file. Snapshots stay readable.
func (t *Table) Close() error {
	t.index = index{}
	if err := t.file.remove(); err != nil {
		return fmt.Errorf("close view: %w", err)
	}
	return nil
}
