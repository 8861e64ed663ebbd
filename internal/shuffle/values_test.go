package shuffle

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

type note struct {
	Rank int
	Text string
}

// scatter emits random pairs from a few mappers. Key 0 gets about half of them.
func scatter(t *rapid.T, dir, name string, right bool) (extents []Extent, byKey map[int][]note) {
	random, byKey := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, name), 0)), map[int][]note{}
	pairs := rapid.SampledFrom([]int{0, 5, 1500}).Draw(t, name+" pairs")
	for m := range 3 {
		file := runMap(t, filepath.Join(dir, name+strconv.Itoa(m)), 0, nil, func(emit func(int, note)) {
			for range pairs {
				key, n := random.IntN(2)*random.IntN(300), note{random.IntN(20), strings.Repeat("x", random.IntN(30))}
				if random.IntN(1000) == 0 {
					n.Text = strings.Repeat("y", 20_000) // more than a cursor holds
				}
				byKey[key] = append(byKey[key], n)
				emit(key, n)
			}
		})
		for _, e := range file.extents(t, Range{}) {
			e.Right = right
			extents = append(extents, e)
		}
	}
	for _, notes := range byKey {
		slices.SortFunc(notes, fullOrder)
	}
	return extents, byKey
}

// fullOrder is the order by rank, and then by encoding.
func fullOrder(a, b note) int { return cmp.Or(a.Rank-b.Rank, len(a.Text)-len(b.Text)) }

// checkInTemp gives a property an input with a folder, which it must leave empty.
func checkInTemp(t *testing.T, property func(t *rapid.T, dir string, in Input)) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		in := Input{Budget: rapid.SampledFrom([]int64{0, 200_000, 8 << 20}).Draw(t, "budget"), TempDir: filepath.Join(dir, "temp")}
		must(t, os.Mkdir(in.TempDir, 0o700))
		property(t, dir, in)
		must(t, os.Remove(in.TempDir))
		must(t, os.RemoveAll(dir))
	})
}

func TestSortedValuesAgreeWithASort(t *testing.T) {
	checkInTemp(t, func(t *rapid.T, dir string, in Input) {
		extents, want := scatter(t, dir, "map", false)
		in.Extents = extents
		got := map[int][]note{}
		must(t, Reduce(t.Context(), in, func(a, b note) int { return a.Rank - b.Rank }, func(key int, values iter.Seq[note]) error {
			got[key] = slices.Collect(values)
			return nil
		}))
		if !maps.EqualFunc(got, want, slices.Equal) {
			t.Fatal("the values are not those emitted, in order")
		}
	})
}

func TestJoinAgreesWithTwoMaps(t *testing.T) {
	checkInTemp(t, func(t *rapid.T, dir string, in Input) {
		leftExtents, left := scatter(t, dir, "left", false)
		rightExtents, right := scatter(t, dir, "right", true)
		in.Extents = slices.Concat(rightExtents, leftExtents)
		var keys []int
		must(t, Join(t.Context(), in, func(key int, lefts, rights iter.Seq[note]) error {
			keys = append(keys, key)
			var outer []note
			for n := range lefts {
				if outer = append(outer, n); len(outer) < 3 && !slices.Equal(slices.SortedFunc(lefts, fullOrder), left[key]) {
					t.Fatalf("key %d: an inner loop has other values", key)
				}
			}
			slices.SortFunc(outer, fullOrder)
			if !slices.Equal(outer, left[key]) || !slices.Equal(slices.SortedFunc(rights, fullOrder), right[key]) {
				t.Fatalf("key %d has other values than were emitted", key)
			}
			return nil
		}))
		maps.Copy(left, right)
		if want := slices.Sorted(maps.Keys(left)); !slices.Equal(keys, want) {
			t.Fatalf("got keys %v, want %v", keys, want)
		}
	})
}

func TestAFailedSpillFailsTheReducer(t *testing.T) {
	in := Input{Extents: grid(t, 1, 20_000).extents(t, Range{}), TempDir: os.DevNull}
	for name, err := range map[string]error{
		"sort": Reduce(t.Context(), in, cmp.Compare[int], drainValues[int]),
		"join": Join(t.Context(), in, func(key int, left, _ iter.Seq[int]) error { return drainValues(key, left) }),
	} {
		if !errors.Is(err, syscall.ENOTDIR) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
