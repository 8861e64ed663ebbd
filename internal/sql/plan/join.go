package plan

import (
	"slices"

	"github.com/grid/grid/internal/sql/tree"
)

// A Join is where a scan gets its keys from: the rows of a table that the node which was asked has.
type Join struct {
	Token   string `json:"token"`
	Columns []int  `json:"columns"` // of those rows, for each part of the key
	Parts   []int  `json:"parts"`   // the scanned table's columns that they equal
}

// lookUpJoins has a leaf fetched by key if it is joined by its whole key to a leaf that is given.
func (b *block) lookUpJoins(from tree.Node, above []equality) {
	if l := b.leafAt(from); l != nil && l.spread && l.plain() {
		for _, given := range b.leaves {
			if join := joinByKey(l, given, above); join != nil && given.Given {
				l.Join, l.spread = join, false
			}
		}
	} else if from.Type() == "JOIN" {
		left, right := sides(joinOf(from), above, b.joining(from))
		b.lookUpJoins(from.Child("left"), left)
		b.lookUpJoins(from.Child("right"), right)
	}
}

func joinByKey(l, given *leaf, equalities []equality) *Join {
	join := &Join{Token: given.token}
	for _, part := range allParts(l.schema) {
		at := slices.IndexFunc(equalities, func(e equality) bool { return e[0].is(l, part) && e[1].leaf == given })
		if at < 0 {
			return nil
		}
		join.Parts = append(join.Parts, equalities[at][0].column)
		join.Columns = append(join.Columns, slices.Index(given.Columns, equalities[at][1].column))
	}
	return join
}
