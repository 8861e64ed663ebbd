package shuffle

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"slices"
)

// groups hands out the values of a merger's groups, each once.
type groups[V any] struct {
	*merger
	codec    *valueCodec[V]
	plan     mergePlan
	sorter   *valueSorter[V] // or nil
	overflow overflow
	serial   uint64 // counts the groups whose reducer has returned
	started  bool
}

// openGroups first merges some extents, if there are too many to read at once. The caller must call close.
func openGroups[V any](ctx context.Context, in Input) (*groups[V], error) {
	values, err := newValueCodec[V]()
	if err != nil {
		return nil, err
	}
	extents := slices.DeleteFunc(slices.Clone(in.Extents), func(e Extent) bool { return e.Size == 0 })
	plan := mergePlan{extents: extents, budget: clampBudget(in.Budget), prefix: filepath.Join(in.TempDir, "merge-")}
	if err := cmp.Or(ctx.Err(), plan.narrow(ctx, fanIn(plan.budget))); err != nil {
		plan.removeTemps()
		return nil, err
	}
	m := newMerger(ctx, plan.extents, plan.budget)
	return &groups[V]{merger: m, codec: values, plan: plan, overflow: overflow{prefix: plan.prefix, budget: plan.budget, err: &m.err}}, nil
}

// room is how many bytes of one key's values may be held. Half of the budget is the merger's, and
// growing slices leave as much garbage as they hold.
func (g *groups[V]) room() int { return g.plan.budget / 4 }

func (g *groups[V]) endGroup() {
	g.serial++
	g.overflow.remove()
}

// close ends the last group too, whose reducer may have panicked.
func (g *groups[V]) close() {
	g.endGroup()
	g.merger.close()
	g.plan.removeTemps()
}

func (g *groups[V]) values() iter.Seq[V] {
	serial := g.serial
	g.started = false
	return func(yield func(V) bool) {
		g.mustBeAt(serial)
		if g.started {
			panic("a reducer's values can be ranged over only once; to go over them again, keep them with slices.Collect")
		}
		if g.started = true; g.sorter != nil {
			g.sorter.each(func(v V) bool { return g.hand(serial, v, yield) })
			return
		}
		for c := g.nextValue(); c != nil; c = g.nextValue() {
			if v, ok := g.decode(c.content()); !ok || !g.hand(serial, v, yield) {
				return
			}
		}
	}
}

// hand yields a value of the group with the given serial, and reports whether to go on.
func (g *groups[V]) hand(serial uint64, v V, yield func(V) bool) bool {
	if !yield(v) {
		return false
	}
	g.mustBeAt(serial) // iter.Pull can resume the loop at any time
	return true
}

func (g *groups[V]) mustBeAt(serial uint64) {
	if serial != g.serial {
		panic("a reducer's values were used after it returned; keep them with slices.Collect")
	}
}

func (g *groups[V]) decode(content []byte) (v V, ok bool) {
	if g.err == nil {
		v, g.err = g.codec.decode(content)
	}
	return v, g.err == nil
}
