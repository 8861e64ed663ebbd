package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type pair[K, V any] struct {
	key   K
	value V
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A mapped is what a map job leaves behind.
type mapped struct {
	path string
	Output
}

func (m mapped) extents(t rapid.TB, r Range) []Extent {
	t.Helper()
	extents, err := Locate(m.path, m.Runs, r)
	must(t, err)
	return extents
}

// runMap sorts what mapper emits, and passes the Output through JSON as a node does.
func runMap[K, V any](t rapid.TB, path string, budget int64, combine func(V, V) V, mapper func(emit func(K, V))) mapped {
	t.Helper()
	s, err := NewSorter[K](path, budget, combine)
	must(t, err)
	defer s.Close()
	mapper(s.Emitter())
	out, err := s.Finish()
	must(t, err)
	wire, err := json.Marshal(out)
	must(t, err)
	if len(wire) > 8<<10 {
		t.Fatalf("the Output takes %d bytes", len(wire))
	}
	m := mapped{path: path}
	must(t, json.Unmarshal(wire, &m.Output))
	return m
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "map") }

// collect keeps all that Reduce hands out, so it also shows that none of it is overwritten.
func collect[K, V any](t rapid.TB, extents []Extent, budget int64, dir string) (groups []pair[K, []V]) {
	t.Helper()
	must(t, Reduce(context.Background(), Input{extents, budget, dir}, nil, func(key K, values iter.Seq[V]) error {
		groups = append(groups, pair[K, []V]{key, slices.Collect(values)})
		return nil
	}))
	return groups
}

// ship copies extents into one file, as a reducer on another node does.
func ship(t rapid.TB, extents []Extent, path string) (copies []Extent) {
	content := []byte("unrelated")
	files := map[string][]byte{}
	for _, e := range extents {
		if files[e.Path] == nil {
			file, err := os.ReadFile(e.Path)
			must(t, err)
			files[e.Path] = file
		}
		copies = append(copies, Extent{Path: path, Offset: int64(len(content)), Size: e.Size})
		content = append(content, files[e.Path][e.Offset:][:e.Size]...)
	}
	must(t, os.WriteFile(path, content, 0o600))
	return copies
}

// A model says how to check a shuffle of K and V against a Go map and a sort.
type model[K comparable, V any] struct {
	key     func(n int) K
	compare func(K, K) int
	value   func(n int) V
	combine func(V, V) V
	digest  func(V) int // a sum that combine preserves
}

func (m model[K, V]) check(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp("", "shuffle")
		must(t, err)
		defer func() { must(t, os.RemoveAll(dir)) }()
		budget := rapid.SampledFrom([]int64{0, 64 << 10, 300_000, 4 << 20}).Draw(t, "budget")
		want := map[K]int{}
		var files []mapped
		for i := range rapid.IntRange(1, 3).Draw(t, "jobs") {
			files = append(files, m.runJob(t, filepath.Join(dir, strconv.Itoa(i)), budget, want))
		}
		var got []pair[K, []V]
		for _, r := range drawRanges(t, files) {
			var extents []Extent
			for _, file := range files {
				extents = append(extents, file.extents(t, r)...)
			}
			if rapid.Bool().Draw(t, "ship") {
				extents = ship(t, extents, filepath.Join(dir, "shipped"))
			}
			got = append(got, collect[K, V](t, extents, budget, dir)...)
		}
		m.compareGroups(t, got, want)
	})
}

func (m model[K, V]) runJob(t *rapid.T, path string, budget int64, want map[K]int) mapped {
	combine := m.combine
	if rapid.Bool().Draw(t, "uncombined") {
		combine = nil
	}
	pairs := rapid.SampledFrom([]int{2500, 0, 1, 30, 300, 12_000}).Draw(t, "pairs")
	keys := rapid.SampledFrom([]int{1 << 30, 700, 10, 1}).Draw(t, "keys")
	hot := rapid.SampledFrom([]float64{0, 0.9}).Draw(t, "hot")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	return runMap(t, path, budget, combine, func(emit func(K, V)) {
		for i := range pairs {
			n := random.IntN(keys)
			if random.Float64() < hot {
				n = 5
			}
			key, value := m.key(n), m.value(i)
			want[key] += m.digest(value)
			emit(key, value)
		}
	})
}

func drawRanges(t *rapid.T, files []mapped) (ranges []Range) {
	var outputs []Output
	for _, file := range files {
		outputs = append(outputs, file.Output)
	}
	n := rapid.IntRange(1, 5).Draw(t, "reducers")
	splitters := Splitters(outputs, n)
	if len(splitters) >= n {
		t.Fatalf("%d splitters for %d reducers", len(splitters), n)
	}
	var lo []byte
	for _, hi := range splitters {
		if bytes.Compare(lo, hi) >= 0 {
			t.Fatalf("splitter %q follows %q", hi, lo)
		}
		ranges, lo = append(ranges, Range{lo, hi}), hi
	}
	return append(ranges, Range{Lo: lo})
}

func (m model[K, V]) compareGroups(t *rapid.T, got []pair[K, []V], want map[K]int) {
	if len(got) != len(want) {
		t.Fatalf("%d keys, want %d", len(got), len(want))
	}
	for i, key := range slices.SortedFunc(maps.Keys(want), m.compare) {
		digest := 0
		for _, v := range got[i].value {
			digest += m.digest(v)
		}
		if got[i].key != key || digest != want[key] {
			t.Fatalf("group %d is %#v with %d, want %#v with %d", i, got[i].key, digest, key, want[key])
		}
	}
}

func add(x, y int) int { return x + y }
func same(n int) int   { return n }

// awkwardKey spells n with zeros and FFs, after a common prefix of a size on
// either side of a limit: of a prefix, a slot, a sample or a cursor's head.
func awkwardKey(n int) string {
	sizes := []int{0, 0, 0, 0, 3, 7, 8, 14, 16, 70, 200}
	size := sizes[n%len(sizes)]
	if n%53 == 6 {
		size = 2046 + n%2*9000
	}
	digits := []byte(strconv.FormatInt(int64(n/len(sizes)), 3))[1:]
	for i, digit := range digits {
		digits[i] = "\x00a\xff"[digit-'0']
	}
	return strings.Repeat("\xff", size) + string(digits)
}

func TestModelOfCounts(t *testing.T) {
	model[string, int]{awkwardKey, strings.Compare, same, add, same}.check(t)
}

func TestModelOfLists(t *testing.T) {
	model[int64, []string]{
		key:     func(n int) int64 { return int64(n-5) << (n % 33) },
		compare: cmp.Compare[int64],
		value: func(n int) []string {
			if n%400 == 20 {
				n *= 40
			}
			return []string{strings.Repeat("v", n%50+n/20_000*2000)}
		},
		combine: func(x, y []string) []string { return append(x, y...) },
		digest:  func(v []string) int { return len(v)<<32 + strings.Count(strings.Join(v, ""), "v") },
	}.check(t)
}

func TestModelOfDistinctStructs(t *testing.T) {
	type key struct {
		Name string
		n    int8
	}
	model[key, struct{}]{
		key:     func(n int) key { return key{awkwardKey(n / 4), int8(n%4 - 2)} },
		compare: func(x, y key) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.n, y.n)) },
		value:   func(int) struct{} { return struct{}{} },
		combine: func(x, _ struct{}) struct{} { return x },
		digest:  func(struct{}) int { return 0 },
	}.check(t)
}
