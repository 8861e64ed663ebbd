package affinity

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// Owners puts the nodes that hold each partition in the order in which they own it: the first that
// is alive does. Ownership is even, and so is the share of a dead node's that each other takes on.
func Owners(holders [][]string) [][]string {
	type succession struct{ after, node string }
	turns := map[succession]int{}
	owners := make([][]string, len(holders))
	for p, nodes := range holders {
		after := ""
		for left := slices.Sorted(slices.Values(nodes)); len(left) > 0; {
			next := slices.MinFunc(left, func(a, b string) int {
				return cmp.Compare(turns[succession{after, a}], turns[succession{after, b}])
			})
			turns[succession{after, next}]++
			owners[p], after = append(owners[p], next), after+"\x00"+next
			left = slices.DeleteFunc(left, func(n string) bool { return n == next })
		}
	}
	return owners
}

// Holders picks up to n of the nodes for each partition. A node that comes or goes changes only the
// partitions that it has.
func Holders(partitions, n int, nodes []string) [][]string {
	holders := make([][]string, partitions)
	for p := range holders {
		rank := func(node string) uint64 { return xxhash.Sum64String(strconv.Itoa(p) + " " + node) }
		holders[p] = slices.SortedFunc(slices.Values(nodes), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })[:min(n, len(nodes))]
	}
	return holders
}
