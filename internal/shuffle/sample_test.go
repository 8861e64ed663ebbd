package shuffle

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// shares returns each reducer's part of the bytes of four jobs.
func shares(t *testing.T, reducers int, key func(r *rand.Rand, i int) string) []float64 {
	var files []mapped
	var outputs []Output
	var total float64
	random := rand.New(rand.NewPCG(1, 2))
	for job := range 4 {
		file := runMap(t, tempPath(t), 256<<10, nil, func(emit func(string, string)) {
			for i := range 3000 {
				emit(key(random, job*3000+i), "a value that outweighs a short key")
			}
		})
		files, outputs, total = append(files, file), append(outputs, file.Output), total+float64(file.Bytes)
	}
	var parts []float64
	var lo []byte
	for _, hi := range append(Splitters(outputs, reducers), nil) {
		var size int64
		for _, file := range files {
			for _, e := range file.extents(t, Range{lo, hi}) {
				size += e.Size
			}
		}
		parts, lo = append(parts, float64(size)/total), hi
	}
	return parts
}

func TestSplittersBalanceBytes(t *testing.T) {
	const reducers = 6
	for name, key := range map[string]func(*rand.Rand, int) string{
		"random": func(r *rand.Rand, _ int) string { return letters(r, 100) },
		"sorted": func(_ *rand.Rand, i int) string { return strconv.Itoa(100_000 + i) },
		"uneven": func(r *rand.Rand, i int) string { return strconv.Itoa(i%2) + letters(r, 5+i%2*300) },
		"urls":   func(r *rand.Rand, i int) string { return strings.Repeat(strconv.Itoa(i%2), 500) + letters(r, 200) },
	} {
		parts := shares(t, reducers, key)
		for _, part := range parts {
			if part > 1.5/reducers {
				t.Errorf("%s: shares %.2f", name, parts)
			}
		}
	}
}

func TestHeavyKeyLeavesTheOtherRangesToTheRest(t *testing.T) {
	parts := shares(t, 4, func(r *rand.Rand, i int) string {
		if i%10 < 7 {
			return ""
		}
		return letters(r, 5)
	})
	if len(parts) != 4 || parts[0] > 0.75 {
		t.Errorf("shares %.2f", parts)
	}
}
