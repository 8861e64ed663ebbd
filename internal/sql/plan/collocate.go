package plan

import (
	"math/bits"
	"slices"

	"github.com/grid/grid/internal/sql/tree"
)

const (
	// maxBroadcast is how many rows may be sent to every owner, to join there.
	maxBroadcast = 250_000

	// maxChoices is how many leaves are tried in every combination.
	maxChoices = 10
)

// An equality says that two columns are equal, and not NULL.
type equality [2]ref

// choose returns the leaves that stay on their owners while the others are broadcast to them, or
// nothing if the owners cannot join the block's tables.
func (p *planner) choose(b *block) (best []*leaf, err error) {
	spread := slices.DeleteFunc(slices.Clone(b.leaves), func(l *leaf) bool { return !l.spread })
	if b.joinsInPlace(spread) {
		return spread, nil
	}
	if p.NoBroadcast || len(spread) > maxChoices {
		return nil, nil
	}
	p.plan.Guessed = true
	sizes, total := make([]int64, len(spread)), int64(0)
	for i, l := range spread {
		if sizes[i], err = p.Rows(l.schema); err != nil {
			return nil, err
		}
		total += sizes[i]
	}
	least := min(maxBroadcast, total/2) + 1
	for set := uint(1); set < 1<<len(spread); set++ {
		staying, moved := make([]*leaf, 0, bits.OnesCount(set)), total
		for i, l := range spread {
			if set&(1<<i) != 0 {
				staying, moved = append(staying, l), moved-sizes[i]
			}
		}
		if moved < least && b.joinsInPlace(staying) {
			best, least = staying, moved
		}
	}
	return best, nil
}

// joinsInPlace reports whether each row of FROM that passes WHERE arises on exactly one node, if
// each node has its own partitions of these leaves and the whole of the others.
func (b *block) joinsInPlace(staying []*leaf) bool {
	_, ok := b.inPlace(b.node.Child("from_table"), b.equalities(b.node.Child("where_clause")), staying)
	return ok
}

// inPlace returns the staying leaves of a part of FROM. In each of its rows, their affinity keys
// are NULL or belong to the node. So rows that are joined by such keys are on one node already.
func (b *block) inPlace(from tree.Node, above []equality, staying []*leaf) (within []*leaf, ok bool) {
	if l := b.leafAt(from); l != nil {
		return slices.DeleteFunc([]*leaf{l}, func(l *leaf) bool { return !slices.Contains(staying, l) }), true
	}
	kind, on := joinOf(from), b.joining(from)
	if kind == innerJoin {
		return b.innerInPlace(from, above, staying)
	}
	toLeft, toRight := sides(kind, above, on)
	left, leftOK := b.inPlace(from.Child("left"), toLeft, staying)
	right, rightOK := b.inPlace(from.Child("right"), toRight, staying)
	// A side that every node has whole must not be kept: each node would miss its partners elsewhere.
	switch {
	case len(left) > 0 && len(right) > 0:
		ok = linked(left, right, on)
	case len(left) > 0:
		ok = kind == leftJoin
	case len(right) > 0:
		ok = kind == rightJoin
	default:
		ok = true
	}
	return slices.Concat(left, right), ok && leftOK && rightOK
}

// innerInPlace takes a run of inner joins together, since their order means nothing.
func (b *block) innerInPlace(from tree.Node, above []equality, staying []*leaf) (within []*leaf, ok bool) {
	parts, on := b.innerParts(from)
	on = slices.Concat(above, on)
	var groups [][]*leaf
	for _, part := range parts {
		group, ok := b.inPlace(part, on, staying)
		if !ok {
			return nil, false
		}
		if len(group) > 0 {
			groups = append(groups, group)
		}
	}
	for len(groups) > 0 {
		next := slices.IndexFunc(groups, func(group []*leaf) bool { return within == nil || linked(within, group, on) })
		if next < 0 {
			return nil, false
		}
		within = slices.Concat(within, groups[next])
		groups = slices.Delete(groups, next, next+1)
	}
	return within, true
}

func (b *block) innerParts(from tree.Node) (parts []tree.Node, on []equality) {
	if from.Type() != "JOIN" || joinOf(from) != innerJoin {
		return []tree.Node{from}, nil
	}
	left, leftOn := b.innerParts(from.Child("left"))
	right, rightOn := b.innerParts(from.Child("right"))
	return slices.Concat(left, right), slices.Concat(leftOn, rightOn, b.joining(from))
}

// joining returns the equalities of a join's ON or USING.
func (b *block) joining(from tree.Node) []equality {
	view := b.on(from)
	all := view.equalities(from.Child("condition"))
	for _, name := range from.Texts("using_columns") {
		left, right := leafWith(b.shown(from.Child("left")), name), leafWith(b.shown(from.Child("right")), name)
		if left != nil && right != nil {
			all = append(all, view.equal(tree.Column(left.alias, name), tree.Column(right.alias, name))...)
		}
	}
	return all
}

func (b *block) equalities(condition tree.Node) (all []equality) {
	for _, n := range condition.Conjuncts() {
		if n.Type() == "COMPARE_EQUAL" {
			all = append(all, b.equal(n.Child("left"), n.Child("right"))...)
		}
	}
	return all
}

// equal counts only columns whose equal values have one text as a key: '05' equals 5.
func (b *block) equal(left, right tree.Node) []equality {
	x, xOK := b.whole(left)
	y, yOK := b.whole(right)
	if !xOK || !yOK {
		return nil
	}
	if s, t := x.info().Type, y.info().Type; s.String() != t.String() && (!s.Kind.Whole() || !t.Kind.Whole()) {
		return nil
	}
	return []equality{{x, y}, {y, x}}
}

// linked reports whether some leaf on each side has the same affinity key as the other.
func linked(left, right []*leaf, equalities []equality) bool {
	return slices.ContainsFunc(left, func(x *leaf) bool {
		return slices.ContainsFunc(right, func(y *leaf) bool { return collocated(x, y, equalities) })
	})
}

func collocated(x, y *leaf, equalities []equality) bool {
	return x.schema.Cache.Namespace == y.schema.Cache.Namespace &&
		slices.EqualFunc(x.schema.AffinityParts(), y.schema.AffinityParts(), func(xPart, yPart int) bool {
			return slices.ContainsFunc(equalities, func(e equality) bool { return e[0].is(x, xPart) && e[1].is(y, yPart) })
		})
}

// is reports whether the column is a given part of a leaf's key.
func (r ref) is(l *leaf, part int) bool {
	own, ok := r.leaf.schema.Part(r.column)
	return r.leaf == l && ok && own == part
}
