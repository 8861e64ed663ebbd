package shuffle

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"
)

const benchBudget = 80 << 20

func letters(random *rand.Rand, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = 'a' + byte(random.IntN(26))
	}
	return string(b)
}

// text returns n keys that lie one after another in memory, as in a block of input.
func text(n int, key func(*rand.Rand) string) (all string, sizes []uint8) {
	random := rand.New(rand.NewPCG(1, 2))
	var b strings.Builder
	for range n {
		k := key(random)
		b.WriteString(k)
		sizes = append(sizes, uint8(len(k)))
	}
	return b.String(), sizes
}

func vocabulary(n, shortest, longest int) []string {
	random := rand.New(rand.NewPCG(3, 4))
	words := make([]string, n)
	for i := range words {
		words[i] = letters(random, shortest+random.IntN(longest-shortest+1))
	}
	return words
}

func benchmarkMap[V any](b *testing.B, n int, key func(*rand.Rand) string, value V, combine func(V, V) V) {
	all, sizes := text(n, key)
	path := tempPath(b)
	b.SetBytes(int64(len(all) + n))
	for b.Loop() {
		runMap(b, path, benchBudget, combine, emitEach(all, sizes, value))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/pair")
}

func emitEach[V any](all string, sizes []uint8, value V) func(func(string, V)) {
	return func(emit func(string, V)) {
		for _, size := range sizes {
			emit(all[:size], value)
			all = all[size:]
		}
	}
}

func BenchmarkCountZipf(b *testing.B) {
	words := vocabulary(200_000, 2, 10)
	zipf := rand.NewZipf(rand.New(rand.NewPCG(5, 6)), 1.01, 1, uint64(len(words)-1))
	benchmarkMap(b, 9_000_000, func(*rand.Rand) string { return words[zipf.Uint64()] }, 1, add)
}

func BenchmarkStats(b *testing.B) {
	type stats struct {
		Min, Max, Sum float64
		Count         int
	}
	merge := func(x, y stats) stats {
		return stats{min(x.Min, y.Min), max(x.Max, y.Max), x.Sum + y.Sum, x.Count + y.Count}
	}
	for _, n := range []int{400, 10_000} {
		names := vocabulary(n, 3, 30)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			benchmarkMap(b, 3_000_000, func(r *rand.Rand) string { return names[r.IntN(n)] }, stats{1, 1, 1, 1}, merge)
		})
	}
}

func BenchmarkStringValues(b *testing.B) {
	names := vocabulary(10_000, 3, 30)
	greatest := func(x, y string) string { return max(x, y) }
	benchmarkMap(b, 3_000_000, func(r *rand.Rand) string { return names[r.IntN(len(names))] }, "some value", greatest)
}

func BenchmarkDistinct(b *testing.B) {
	word := func(r *rand.Rand) string { return letters(r, 12) }
	url := func(r *rand.Rand) string { return "https://example.com/catalogue/products/by-id/" + letters(r, 12) }
	b.Run("plain", func(b *testing.B) { benchmarkMap(b, 3_000_000, word, 1, nil) })
	b.Run("combiner", func(b *testing.B) { benchmarkMap(b, 3_000_000, word, 1, add) })
	b.Run("urls", func(b *testing.B) { benchmarkMap(b, 1_000_000, url, 1, nil) })
}

func line(r *rand.Rand) string { return letters(r, 100) }

func BenchmarkSortLines(b *testing.B) {
	benchmarkMap(b, 2_000_000, line, struct{}{}, nil)
}

func BenchmarkReduceLines(b *testing.B) {
	const n = 2_000_000
	all, sizes := text(n, line)
	file := runMap(b, tempPath(b), 42<<20, nil, emitEach(all, sizes, struct{}{}))
	extents := file.extents(b, Range{})
	b.SetBytes(file.Bytes)
	for b.Loop() {
		must(b, Reduce(b.Context(), Input{extents, benchBudget, b.TempDir()}, nil, func(_ string, values iter.Seq[struct{}]) error {
			for range values {
			}
			return nil
		}))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/pair")
}
