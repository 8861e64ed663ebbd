package shuffle

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
)

// grid returns a file in which each of the keys has the values 0 to values-1.
func grid(t *testing.T, keys, values int) mapped {
	return runMap(t, tempPath(t), 64<<10, nil, func(emit func(int, int)) {
		for i := range keys * values {
			emit(i%keys, i/keys)
		}
	})
}

func reduceAll(t *testing.T, extents []Extent, reduce func(int, iter.Seq[int]) error) error {
	return Reduce(t.Context(), Input{extents, 64 << 10, t.TempDir()}, nil, reduce)
}

func drainValues[V any](_ int, values iter.Seq[V]) error {
	for range values {
	}
	return nil
}

func TestUnreadValuesAreSkipped(t *testing.T) {
	var keys []int
	must(t, reduceAll(t, grid(t, 4, 2000).extents(t, Range{}), func(key int, values iter.Seq[int]) error {
		keys = append(keys, key)
		if key%2 == 0 {
			for range values {
				break
			}
		}
		return nil
	}))
	if !slices.Equal(keys, []int{0, 1, 2, 3}) {
		t.Errorf("keys %v", keys)
	}
}

func TestValuesAreSinglePass(t *testing.T) {
	var kept iter.Seq[int]
	var next func() (int, bool)
	must(t, reduceAll(t, grid(t, 3, 3).extents(t, Range{}), func(key int, values iter.Seq[int]) error {
		switch key {
		case 0:
			next, _ = iter.Pull(values)
			next()
			wantPanic(t, "only once", func() { _ = slices.Collect(values) })
		case 1:
			wantPanic(t, "after it returned", func() { next() })
		default:
			wantPanic(t, "after it returned", func() { _ = slices.Collect(kept) })
		}
		kept = values
		return nil
	}))
	wantPanic(t, "after it returned", func() { _ = slices.Collect(kept) })
}

func TestReducerErrorIsReturnedAsItIs(t *testing.T) {
	want := errors.New("mine")
	if err := reduceAll(t, grid(t, 3, 1).extents(t, Range{}), func(int, iter.Seq[int]) error { return want }); err != want {
		t.Errorf("got %v", err)
	}
}

func TestCancelWithinOneKey(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	seen := 0
	err := Reduce(ctx, Input{grid(t, 1, 5000).extents(t, Range{}), 1 << 20, ""}, nil, func(_ int, values iter.Seq[int]) error {
		for range values {
			seen++
			cancel()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || seen > 256 {
		t.Errorf("%v after %d values", err, seen)
	}
}

func TestUndecodableValueFailsReduce(t *testing.T) {
	err := Reduce(t.Context(), Input{grid(t, 1, 1).extents(t, Range{}), 1 << 20, ""}, nil, drainValues[[]int])
	if err == nil || !strings.Contains(err.Error(), "decode") {
		t.Errorf("got %v", err)
	}
}

func TestExtentCutWithinAGroupIsAnError(t *testing.T) {
	whole := grid(t, 1, 1).extents(t, Range{})[0]
	for size := int64(1); size < whole.Size; size++ {
		if err := reduceAll(t, []Extent{{Path: whole.Path, Offset: 0, Size: size}}, drainValues); !errors.Is(err, errDamaged) {
			t.Errorf("%d of %d bytes: %v", size, whole.Size, err)
		}
	}
}

func TestTruncatedOrMissingFileIsAnError(t *testing.T) {
	file := grid(t, 2, 10_000)
	extents := file.extents(t, Range{})
	check := func(want error) {
		t.Helper()
		if _, err := Locate(file.path, file.Runs, Range{}); !errors.Is(err, want) {
			t.Errorf("Locate: %v, want %v", err, want)
		}
		if err := reduceAll(t, extents, drainValues); !errors.Is(err, want) {
			t.Errorf("Reduce: %v, want %v", err, want)
		}
	}
	err := reduceAll(t, extents, func(int, iter.Seq[int]) error { return os.Truncate(file.path, 100) })
	if !errors.Is(err, errTruncated) {
		t.Errorf("truncated while it is read: %v", err)
	}
	check(errTruncated)
	must(t, os.Remove(file.path))
	check(fs.ErrNotExist)
}

func TestThousandsOfExtents(t *testing.T) {
	const copies = 2000
	dir := t.TempDir()
	groups := collect[int, int](t, slices.Repeat(grid(t, 5, 1).extents(t, Range{}), copies), 64<<10, dir)
	if len(groups) != 5 || len(groups[0].value) != copies || len(groups[4].value) != copies {
		t.Errorf("wrong groups: %v", groups)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestMergeHoldsOneHugeKeyAtATime(t *testing.T) {
	const keySize = 1 << 20
	prefix := strings.Repeat("k", keySize)
	file := runMap(t, tempPath(t), 64<<10, nil, func(emit func(string, int)) {
		for _, last := range "hcfabgdeca" {
			emit(prefix+string(last), 1)
		}
	})
	before, got := liveBytes(), ""
	extents := file.extents(t, Range{Lo: []byte(prefix + "b"), Hi: []byte(prefix + "h")})
	must(t, Reduce(t.Context(), Input{extents, 64 << 10, ""}, nil, func(key string, values iter.Seq[int]) error {
		got += strings.Repeat(key[keySize:], len(slices.Collect(values)))
		if held := liveBytes() - before; held > 3*keySize {
			t.Errorf("%d bytes held", held)
		}
		return nil
	}))
	if got != "bccdefg" {
		t.Errorf("got %q", got)
	}
}
