package affinity_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/affinity"
)

func FuzzPreference(f *testing.F) {
	for _, text := range []string{"", "user-7", "_local", "_only_local", "_prefer_nodes:c, b", "_only_nodes:zone:e*,[", "_shards:3,0,3|_local", "_shards:|"} {
		f.Add(text)
	}
	copies := []affinity.Copy{{Node: "a", Labels: map[string]string{"zone": "east"}}, {Node: "b"}, {Node: "c"}}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := affinity.ParsePreference(text)
		if err != nil {
			return
		}
		if partitions, err := p.Partitions(8); err == nil {
			wanted := slices.DeleteFunc([]int{0, 1, 2, 3, 4, 5, 6, 7}, func(n int) bool { return !p.Includes(n) })
			if len(partitions) == 0 || !slices.Equal(partitions, wanted) {
				t.Fatalf("it reads partitions %v, but includes %v", partitions, wanted)
			}
		}
		order := p.Order(1, copies, "b")
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(order)))); distinct != len(order) || (!p.Strict() && distinct != len(copies)) {
			t.Fatalf("the order %q repeats or loses a copy", order)
		}
		if !strings.HasPrefix(text, "_shards:") {
			narrowed, err := affinity.ParsePreference("_shards:1|" + text)
			if got := narrowed.Order(1, copies, "b"); err != nil || !slices.Equal(got, order) {
				t.Fatalf("after _shards the order is %q (%v), not %q", got, err, order)
			}
		}
	})
}
