package affinity_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/affinity"
)

func TestMovesEndEvenAndEmptyTheLeaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := strings.Split("abcdefgh", "")[:rapid.IntRange(4, 8).Draw(t, "nodes")]
		replicas, before := rapid.IntRange(1, 3).Draw(t, "replicas"), rapid.IntRange(3, len(nodes)).Draw(t, "before")
		holders := affinity.Holders(rapid.IntRange(1, 64).Draw(t, "partitions"), replicas, nodes[:before])
		cut := rapid.IntRange(0, len(nodes)-3).Draw(t, "leaving")
		leaving, staying := nodes[:cut], nodes[cut:]

		for rounds := 0; ; rounds++ {
			moves := affinity.Moves(holders, staying, leaving)
			if len(moves) == 0 {
				break
			} else if rounds > 10 {
				t.Fatal("the moves do not end")
			}
			for _, m := range moves {
				if slices.Contains(holders[m.Partition], m.To) {
					t.Fatalf("%+v would give a node the partition twice", m)
				}
				holders[m.Partition][slices.Index(holders[m.Partition], m.From)] = m.To
			}
		}

		loads := make([]int, len(staying))
		for _, node := range slices.Concat(holders...) {
			if slices.Contains(leaving, node) {
				t.Fatalf("%s still has a replica", node)
			}
			loads[slices.Index(staying, node)]++
		}
		if slices.Max(loads)-slices.Min(loads) > 1 {
			t.Fatalf("the loads are %v", loads)
		}
	})
}

func TestANewNodeTakesOnlyItsShare(t *testing.T) {
	moves := affinity.Moves(slices.Repeat([][]string{{"a", "b", "c"}}, 32), []string{"a", "b", "c", "d"}, nil)
	if len(moves) != 24 || slices.ContainsFunc(moves, func(m affinity.Move) bool { return m.To != "d" }) {
		t.Errorf("got %v, want 24 moves to d", moves)
	}
}

func TestHoldersChangeOnlyWhereANodeComes(t *testing.T) {
	before, after := affinity.Holders(64, 2, []string{"a", "b", "c"}), affinity.Holders(64, 2, []string{"a", "b", "c", "d"})
	for p := range after {
		if !slices.Contains(after[p], "d") && !slices.Equal(after[p], before[p]) {
			t.Errorf("partition %d went from %v to %v", p, before[p], after[p])
		}
	}
}
