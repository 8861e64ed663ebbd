package affinity

import (
	"cmp"
	"math"
	"slices"
)

// A Move takes a partition's replica from one node to another.
type Move struct {
	Partition int
	From, To  string
}

// Moves returns what empties the leaving nodes and gives the staying ones equal numbers of
// replicas, as far as no node holds a partition twice. It moves at most one replica of a partition,
// so ask again when they are done. The replicas of other nodes stay where they are.
func Moves(holders [][]string, staying, leaving []string) []Move {
	b := balance{holders: holders, staying: staying, load: map[string]int{}, moved: map[int]bool{}}
	for _, node := range slices.Concat(holders...) {
		b.load[node]++
	}
	for _, node := range leaving {
		for b.relieve(node, math.MaxInt) {
		}
	}
	for more := true; more; {
		byLoad := slices.SortedStableFunc(slices.Values(staying), func(x, y string) int { return b.lighter(y, x) })
		more = slices.ContainsFunc(byLoad, func(node string) bool { return b.relieve(node, b.load[node]-2) })
	}
	return b.moves
}

type balance struct {
	holders [][]string
	staying []string
	load    map[string]int
	moved   map[int]bool
	moves   []Move
}

func (b *balance) lighter(x, y string) int { return cmp.Compare(b.load[x], b.load[y]) }

// relieve moves one of a node's replicas to the lightest node that can take one and has at most the given load.
func (b *balance) relieve(from string, most int) bool {
	for _, to := range slices.SortedStableFunc(slices.Values(b.staying), b.lighter) {
		for p, nodes := range b.holders {
			if b.load[to] <= most && !b.moved[p] && slices.Contains(nodes, from) && !slices.Contains(nodes, to) {
				b.moves, b.moved[p] = append(b.moves, Move{p, from, to}), true
				b.load[from]--
				b.load[to]++
				return true
			}
		}
	}
	return false
}
