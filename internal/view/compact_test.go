package view

import (
	"fmt"
	"os"
	"testing"
)

func diskUse(t *testing.T, dir string) (size int64) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, e := range entries {
		info, err := e.Info()
		must(t, err)
		size += info.Size()
	}
	return size
}

func (x *index) memory() int {
	const word = 8
	g := &x.groups
	keys := cap(x.plain.ids.slots) + cap(x.plain.offsets) + cap(g.keys.ids.slots) + cap(g.keys.offsets)
	return word * (keys + cap(g.heads.slots) + cap(g.rings) + 2*cap(x.deadlines))
}

func TestEndlessChurnStaysBoundedAndRarelyCompacts(t *testing.T) {
	const rounds, batch = 200, 250
	table, stable := newTable(t), numbered("stable%d", 5000)
	apply(t, table, write(100), stable...)
	limit := 2 * diskUse(t, table.file.dir)
	files := map[*os.File]bool{}
	for round := range rounds {
		passing := numbered(fmt.Sprint(round, ".%d"), batch)
		apply(t, table, write(100), passing...)
		apply(t, table, write(100), stable[round:round+batch]...)
		apply(t, table, Change{Deleted: true}, passing...)
		if size := diskUse(t, table.file.dir); size > limit {
			t.Fatalf("round %d: %d bytes on disk, want at most %d", round, size, limit)
		}
		files[table.file.handle] = true
	}
	if most := 2*rounds*batch/len(stable) + 1; len(files) > most || table.Len() != len(stable) {
		t.Errorf("%d records after %d files, want %d after at most %d", table.Len(), len(files), len(stable), most)
	}
}

func TestTheIndexShrinksAfterMassDeletesBesideLargeRecords(t *testing.T) {
	table, small := newTable(t), numbered("%d.x", 100_000)
	apply(t, table, write(1<<20), numbered("large%d", 4)...)
	apply(t, table, write(0), small...)
	full := table.index.memory()
	if each := full / len(small); each > 64 {
		t.Errorf("the index takes %d bytes a record", each)
	}
	apply(t, table, Change{Deleted: true}, small...)
	if left := table.index.memory(); left > full/8 || table.Len() != 4 {
		t.Errorf("%d of %d bytes are left for %d records", left, full, table.Len())
	}
}

func TestRenewedDeadlinesDoNotPileUp(t *testing.T) {
	table, keys, renewal := newTable(t), numbered("k%d", 250), write(0)
	for range 400 {
		renewal.Expires++
		apply(t, table, renewal, keys...)
	}
	if size := table.index.memory(); size > wasteFloor {
		t.Errorf("the index of %d records takes %d bytes", len(keys), size)
	}
	if due := table.Expired(renewal.Expires-1, 1); len(due) > 0 {
		t.Errorf("%q is due at an old deadline", due)
	}
}
