package shuffle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/grid/grid/internal/limit"
)

func newSorter[K, V any](t *testing.T, budget int64, combine func(V, V) V) *Sorter[K, V] {
	t.Helper()
	s, err := NewSorter[K](tempPath(t), budget, combine)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func wantPanic(t *testing.T, message string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !strings.Contains(got, message) {
			t.Errorf("panic %q, want one with %q", got, message)
		}
	}()
	f()
}

func TestCheck(t *testing.T) {
	must(t, Check[[]string, map[string]*int]())
	if err := Check[*int, int](); err == nil || !strings.Contains(err.Error(), "*int cannot be a key") {
		t.Errorf("pointer key: %v", err)
	}
	if err := Check[int, chan int](); err == nil || !strings.Contains(err.Error(), "chan int cannot be a value") {
		t.Errorf("channel value: %v", err)
	}
}

func TestEmitSnapshotsItsArguments(t *testing.T) {
	for _, combine := range []func(x, y []byte) []byte{nil, func(x, y []byte) []byte { return append(x, y...) }} {
		file := runMap(t, tempPath(t), 1<<20, combine, func(emit func([]byte, []byte)) {
			reused := []byte{0}
			for _, reused[0] = range []byte("abab") {
				emit(reused, reused)
			}
		})
		got := ""
		for _, g := range collect[[]byte, []byte](t, file.extents(t, Range{}), 1<<20, "") {
			got += fmt.Sprintf("%s=%s ", g.key, slices.Concat(g.value...))
		}
		if got != "a=aa b=bb " {
			t.Errorf("got %q", got)
		}
	}
}

// A grade has no pointers, yet may fail to encode.
type grade int

func (g grade) MarshalText() ([]byte, error) {
	if g < 0 {
		return nil, errors.New("no such grade")
	}
	return []byte("pass"), nil
}

func (*grade) UnmarshalText([]byte) error { return nil }

func checkBadPair[K, V any](t *testing.T, key K, value V, message string) {
	t.Helper()
	for _, combine := range []func(V, V) V{nil, func(x, _ V) V { return x }} {
		s := newSorter[K](t, 1<<20, combine)
		s.Emitter()(key, value)
		if err := s.Err(); !errors.Is(err, ErrBadPair) || !strings.Contains(err.Error(), message) {
			t.Errorf("Err() = %v, want ErrBadPair with %q", err, message)
		}
		if _, err := s.Finish(); !errors.Is(err, ErrBadPair) {
			t.Errorf("Finish() = %v, want ErrBadPair", err)
		}
		s.Close()
		if _, err := os.Stat(s.path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the file is left: %v", err)
		}
	}
}

func TestBadPairFailsItsOwnEmit(t *testing.T) {
	type tree []tree
	cycle := make(tree, 1)
	cycle[0] = cycle
	checkBadPair(t, cycle, 1, "nest")
	checkBadPair(t, asString(make([]byte, limit.Key+1)), 1, "the limit is 64 MiB")
	checkBadPair(t, "key", struct{ G [1]grade }{[1]grade{-1}}, "no such grade")
	checkBadPair[string, any](t, "key", make(chan int), "chan")
}

func TestDiskErrorIsNotABadPair(t *testing.T) {
	s := newSorter[int, int](t, 64<<10, nil)
	must(t, s.out.file.Close())
	emit := s.Emitter()
	for i := range 10_000 {
		emit(i, i)
	}
	if err := s.Err(); !errors.Is(err, fs.ErrClosed) || errors.Is(err, ErrBadPair) {
		t.Errorf("Err() = %v", err)
	}
}

func TestMisusedEmitPanics(t *testing.T) {
	s := newSorter[string](t, 1<<20, add)
	_, err := s.Finish()
	must(t, err)
	wantPanic(t, "after its job had ended", func() { s.Emitter()("late", 1) })

	var emit func(string, int)
	s = newSorter[string](t, 1<<20, func(x, _ int) int { emit("during another", 1); return x })
	emit = s.Emitter()
	wantPanic(t, "several goroutines", func() {
		for range batchSize {
			emit("key", 1)
		}
	})
	wantPanic(t, "combiner panicked", func() { _, _ = s.Finish() })
}

func TestTableIsBypassedOnlyWhileKeysDoNotRepeat(t *testing.T) {
	s := newSorter[int](t, 20<<20, add)
	emit := s.Emitter()
	const keys, rounds = trialKeys + 1000, 6
	for round := range rounds {
		for key := range keys {
			emit(key, 1)
		}
		if round == 0 && !s.table.bypassed {
			t.Error("the table is still in use after distinct keys")
		}
	}
	if s.table.bypassed {
		t.Error("the table is still bypassed after keys came round again")
	}
	out, err := s.Finish()
	must(t, err)
	groups := collect[int, int](t, mapped{s.path, out}.extents(t, Range{}), 1<<20, "")
	for _, g := range groups {
		if len(g.value) != 2 || g.value[0]+g.value[1] != rounds {
			t.Fatalf("key %d has %v, want two parts of %d", g.key, g.value, rounds)
		}
	}
	if len(groups) != keys {
		t.Errorf("%d keys, want %d", len(groups), keys)
	}
}

func TestManySpillsLeaveOneRunInOneFile(t *testing.T) {
	const keys = 100_000
	file := runMap(t, tempPath(t), 0, nil, func(emit func(int, int)) {
		for i := range keys {
			emit(i*7919%keys, 0)
		}
	})
	left, err := os.ReadDir(filepath.Dir(file.path))
	must(t, err)
	if len(left) != 1 || len(file.Runs) != 1 || file.Records != keys {
		t.Fatalf("%d files, %d runs, %d records", len(left), len(file.Runs), file.Records)
	}
	for i, g := range collect[int, int](t, file.extents(t, Range{}), 0, "") {
		if g.key != i {
			t.Fatalf("key %d is %d", i, g.key)
		}
	}
}

// liveBytes collects twice, which also empties the pools.
func liveBytes() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func checkSorterBudget[V any](t *testing.T, keys int, value V, combine func(V, V) V) {
	t.Helper()
	const budget = 2 << 20
	before := liveBytes()
	s := newSorter[string](t, budget, combine)
	emit := s.Emitter()
	for i := range 100_000 {
		emit("a key that is not inline "+strconv.Itoa(i%keys), value)
		if i%20_000 == 19_999 {
			if held := liveBytes() - before; held > budget {
				t.Fatalf("%T: %d bytes held after %d pairs", value, held, i)
			}
		}
	}
}

func TestSorterKeepsToItsBudget(t *testing.T) {
	checkSorterBudget(t, 1<<30, 1, nil)
	checkSorterBudget(t, 1<<30, 1, add)
	checkSorterBudget(t, 3, make([]int, 8), func(x, y []int) []int { return append(x, y...) })
}

func TestTinyJobAllocatesLittle(t *testing.T) {
	var before, after runtime.MemStats
	liveBytes()
	runtime.ReadMemStats(&before)
	file := runMap(t, tempPath(t), 100<<20, add, func(emit func(string, int)) { emit("one", 1) })
	collect[string, int](t, file.extents(t, Range{}), 100<<20, "")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 256<<10 {
		t.Errorf("%d bytes allocated", allocated)
	}
}
