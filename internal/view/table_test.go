package view

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/viewfile"
)

func must(t interface {
	Helper()
	Fatal(...any)
}, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTable(t testing.TB) *Table {
	table, err := NewTable(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, table.Close()) })
	return table
}

// apply makes the same change to each key, at the table's next sequences.
func apply(t testing.TB, table *Table, c Change, keys ...string) {
	t.Helper()
	for batch := range slices.Chunk(keys, 256) {
		changes := make([]Change, len(batch))
		for i, key := range batch {
			c.Key, c.Generation = key, table.sequence+1+uint64(i)
			changes[i] = c
		}
		must(t, table.Apply(changes))
	}
}

func write(size int) Change {
	return Change{Record: viewfile.Record{Value: make([]byte, size)}}
}

func numbered(format string, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf(format, i)
	}
	return keys
}

func scan(s viewfile.Snapshot, visit func(*viewfile.Record)) error {
	reader, err := s.Open()
	if err != nil {
		return err
	}
	var r viewfile.Record
	for {
		page, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return reader.Close()
		}
		for page.Next(&r) {
			visit(&r)
		}
		if err := errors.Join(err, page.Err()); err != nil {
			return errors.Join(err, reader.Close())
		}
	}
}

func TestReadersRaceAWriter(t *testing.T) {
	table, keys := newTable(t), numbered("k%d", 3000)
	var readers errgroup.Group
	readers.SetLimit(3)
	for range 60 {
		apply(t, table, write(100), keys...)
		s, err := table.Snapshot(table.sequence, 0)
		must(t, err)
		readers.Go(func() error { return expectLastWrites(s, len(keys)) })
	}
	must(t, readers.Wait())
}

// expectLastWrites checks that s holds the n writes before its position, in order.
func expectLastWrites(s viewfile.Snapshot, n int) error {
	var got, want []uint64
	for i := range n {
		want = append(want, s.Position-uint64(n-1-i))
	}
	err := scan(s, func(r *viewfile.Record) { got = append(got, r.Generation) })
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("at position %d: the %d records read are not the last %d written", s.Position, len(got), n)
	}
	return err
}

func TestKeysWithOneHashStayApart(t *testing.T) {
	a, b := collision()
	table := newTable(t)
	apply(t, table, write(1), a, b, a+".x", b+".x")
	apply(t, table, Change{Deleted: true}, b, a+".x")
	for first, want := range map[string]string{a: a, b: b + ".x"} {
		if got := slices.Collect(table.Group(first)); len(got) != 1 || got[0].Key != want {
			t.Errorf("group %s is %v, want only %s", first, got, want)
		}
	}
}

// collision finds two keys with the same hash, in about 80,000 tries.
func collision() (a, b string) {
	seen := map[hash]string{}
	for i := 0; ; i++ {
		key := strconv.Itoa(i)
		if other, ok := seen[hashOf(key)]; ok {
			return other, key
		}
		seen[hashOf(key)] = key
	}
}

func TestGroupStopsWhenAsked(t *testing.T) {
	table := newTable(t)
	apply(t, table, write(1), "a", "a.1", "a.2")
	for want := 1; want <= 3; want++ {
		got := 0
		table.Group("a")(func(viewfile.Record) bool { got++; return got < want })
		if got != want {
			t.Errorf("got %d records, want %d", got, want)
		}
	}
}

func TestGoingBackInTheStreamIsRefused(t *testing.T) {
	table := newTable(t)
	apply(t, table, write(1), "a", "b")
	if _, err := table.Snapshot(1, 0); err == nil {
		t.Error("took a snapshot before the last change")
	}
	if table.Apply([]Change{{Record: viewfile.Record{Key: "c", Generation: 2}}}) == nil {
		t.Error("applied a generation twice")
	}
}

func TestATableThatCannotWriteSaysSoAndCloses(t *testing.T) {
	table := newTable(t)
	must(t, os.Remove(table.file.dir)) // which also shows that an empty table has no file
	err := table.Apply([]Change{{Record: viewfile.Record{Key: "a", Generation: 1}}})
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
