package view

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/grid/grid/internal/viewfile"
)

const benchValueSize = 64

// atEachSize runs a benchmark on full tables, with their keys in random order.
func atEachSize(b *testing.B, run func(b *testing.B, table *Table, keys []string)) {
	for _, n := range []int{10_000, 200_000, 2_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			table, keys := newTable(b), numbered("key%d", n)
			apply(b, table, write(benchValueSize), keys...)
			rand.New(rand.NewPCG(1, 1)).Shuffle(n, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
			run(b, table, keys)
		})
	}
}

func reportPerRecord(b *testing.B, records int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
}

func BenchmarkApplyNew(b *testing.B) {
	atEachSize(b, func(b *testing.B, table *Table, keys []string) {
		for b.Loop() {
			must(b, table.Close())
			apply(b, table, write(benchValueSize), keys...)
		}
		reportPerRecord(b, len(keys))
		b.ReportMetric(float64(table.index.memory())/float64(len(keys)), "index-B/record")
	})
}

// Each pass includes about one compaction.
func BenchmarkApplyOverwrite(b *testing.B) {
	atEachSize(b, func(b *testing.B, table *Table, keys []string) {
		random, picked := rand.New(rand.NewPCG(2, 2)), make([]string, len(keys)+1)
		for b.Loop() {
			for i := range picked {
				picked[i] = keys[random.IntN(len(keys))]
			}
			apply(b, table, write(benchValueSize), picked...)
		}
		reportPerRecord(b, len(picked))
	})
}

func BenchmarkGet(b *testing.B) {
	atEachSize(b, func(b *testing.B, table *Table, keys []string) {
		for i := 0; b.Loop(); i++ {
			if _, ok := table.Get(keys[i%len(keys)]); !ok {
				b.Fatal("a key is missing")
			}
		}
	})
}

func BenchmarkScan(b *testing.B) {
	atEachSize(b, func(b *testing.B, table *Table, keys []string) {
		for b.Loop() {
			s, err := table.Snapshot(table.sequence, 1)
			must(b, err)
			n := 0
			must(b, scan(s, func(*viewfile.Record) { n++ }))
			if n != len(keys) {
				b.Fatalf("scanned %d of %d records", n, len(keys))
			}
		}
		reportPerRecord(b, len(keys))
	})
}

// A compaction is the longest that Apply keeps readers waiting.
func BenchmarkCompact(b *testing.B) {
	atEachSize(b, func(b *testing.B, table *Table, keys []string) {
		var s scratch
		for b.Loop() {
			must(b, table.compact(&s))
		}
		reportPerRecord(b, len(keys))
	})
}

func BenchmarkExpiredBacklog(b *testing.B) {
	const most = 100
	atEachSize(b, func(b *testing.B, table *Table, keys []string) {
		expiring := write(benchValueSize)
		for _, key := range keys {
			expiring.Expires++
			apply(b, table, expiring, key)
		}
		for b.Loop() {
			if due := table.Expired(expiring.Expires, most); len(due) != most {
				b.Fatalf("%d keys are due", len(due))
			}
		}
		reportPerRecord(b, most)
	})
}
