package view

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/viewfile"
)

var (
	firsts = []string{"", "a", "ab", "b", "c"}
	rests  = []string{"", ".", ".1", ".2", ".3", ".1.1"}

	anyTime   = rapid.Int64Range(0, 9)
	anyChange = rapid.Custom(func(t *rapid.T) Change {
		// The largest value crosses the floor for compaction within a few writes.
		size := rapid.SampledFrom([]int{0, 1, 10, 100, markGap, wasteFloor / 4}).Draw(t, "size")
		return Change{
			Record: viewfile.Record{
				Key:     rapid.SampledFrom(firsts).Draw(t, "first") + rapid.SampledFrom(rests).Draw(t, "rest"),
				Value:   bytes.Repeat([]byte{rapid.Byte().Draw(t, "filler")}, size),
				Expires: anyTime.Draw(t, "expires"),
			},
			Deleted: rapid.IntRange(0, 2).Draw(t, "kind") == 2,
		}
	})
)

// A model is the plain version of a table.
type model map[string]viewfile.Record

func (m model) where(keep func(viewfile.Record) bool) model {
	kept := maps.Clone(m)
	maps.DeleteFunc(kept, func(_ string, r viewfile.Record) bool { return !keep(r) })
	return kept
}

// expect fails unless records yields each of the model's records exactly once.
func (m model) expect(t *rapid.T, what string, records iter.Seq[viewfile.Record]) {
	left := maps.Clone(m)
	for r := range records {
		if want, ok := left[r.Key]; !ok || !same(r, want) {
			t.Fatalf("%s: %q at generation %d is wrong or repeated", what, r.Key, r.Generation)
		}
		delete(left, r.Key)
	}
	if len(left) > 0 {
		t.Fatalf("%s: %q are missing", what, slices.Sorted(maps.Keys(left)))
	}
}

func same(a, b viewfile.Record) bool {
	return a.Key == b.Key && a.Generation == b.Generation && a.Expires == b.Expires && bytes.Equal(a.Value, b.Value)
}

// A machine does the same to a table and to its model.
type machine struct {
	table     *Table
	model     model
	sequence  uint64
	snapshots map[viewfile.Snapshot]model

	follower model // built from deltas alone
	version  Version
}

func TestTableAgainstAMap(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		table, err := NewTable(dir)
		must(t, err)
		m := machine{table: table, model: model{}, snapshots: map[viewfile.Snapshot]model{}}
		t.Repeat(map[string]func(*rapid.T){"apply": m.apply, "snapshot": m.snapshot, "expired": m.expired, "follow": m.follow, "": m.check})

		must(t, table.Close())
		for snapshot, want := range m.snapshots {
			var got []viewfile.Record
			must(t, scan(snapshot, func(r *viewfile.Record) { got = append(got, *r) }))
			want.expect(t, "snapshot", slices.Values(got))
		}
		if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
			t.Fatalf("left on disk: %v, %v", left, err)
		}
	})
}

func (m *machine) apply(t *rapid.T) {
	changes := rapid.SliceOfN(anyChange, 0, 40).Draw(t, "changes")
	for i := range changes {
		c := &changes[i]
		m.sequence++
		c.Generation = m.sequence
		if m.model[c.Key] = c.Record; c.Deleted {
			delete(m.model, c.Key)
		}
	}
	must(t, m.table.Apply(changes))
}

func (m *machine) snapshot(t *rapid.T) {
	m.sequence += rapid.Uint64Range(0, 300).Draw(t, "writes to other caches")
	now := anyTime.Draw(t, "now")
	snapshot, err := m.table.Snapshot(m.sequence, now)
	must(t, err)
	m.snapshots[snapshot] = m.model.where(func(r viewfile.Record) bool { return !r.Expired(now) })
}

// follow takes a delta, and reads it only after further changes.
func (m *machine) follow(t *rapid.T) {
	want := maps.Clone(m.model)
	d, err := m.table.Since(m.version)
	must(t, err)
	defer d.Close()
	if m.apply(t); d != nil {
		if m.version = d.To; d.Anew {
			m.follower = model{}
		}
		for r := new(viewfile.Record); d.Gone.Next(r); delete(m.follower, r.Key) {
			if !same(m.follower[r.Key], *r) {
				t.Fatalf("%q is gone at generation %d, which the follower never had", r.Key, r.Generation)
			}
		}
		must(t, d.EachAdded(func(r *viewfile.Record) error {
			if _, twice := m.follower[r.Key]; twice {
				t.Fatalf("%q is added, and was not gone", r.Key)
			}
			m.follower[r.Key] = *r
			return nil
		}))
	}
	want.expect(t, "follower", maps.Values(m.follower))
}

func (m *machine) expired(t *rapid.T) {
	now, most := anyTime.Draw(t, "now"), rapid.IntRange(0, 20).Draw(t, "most")
	due := m.model.where(func(r viewfile.Record) bool { return r.Expired(now) })
	byExpiry := func(a, b viewfile.Record) int { return cmp.Compare(a.Expires, b.Expires) }
	want := slices.SortedFunc(maps.Values(due), byExpiry)[:min(most, len(due))]
	got := m.table.Expired(now, most)
	if len(got) != len(want) {
		t.Fatalf("%q are due, want %d keys", got, len(want))
	}
	for i, key := range got {
		if due[key].Expires != want[i].Expires {
			t.Fatalf("%q in %q is not due, repeated or out of order", key, got)
		}
		delete(due, key)
	}
}

func (m *machine) check(t *rapid.T) {
	var payload int64
	for _, first := range firsts {
		group := m.model.where(func(r viewfile.Record) bool { return strings.HasPrefix(r.Key+".", first+".") })
		group.expect(t, "group "+first, m.table.Group(first))
		for _, rest := range rests {
			want, exists := m.model[first+rest]
			if got, ok := m.table.Get(first + rest); ok != exists || !same(got, want) {
				t.Fatalf("Get(%q) is at generation %d, want %d", first+rest, got.Generation, want.Generation)
			}
			payload += int64(len(want.Key) + len(want.Value))
		}
	}
	if m.table.Len() != len(m.model) || m.table.Bytes() != payload {
		t.Fatalf("%d records of %d bytes, want %d of %d", m.table.Len(), m.table.Bytes(), len(m.model), payload)
	}
}
