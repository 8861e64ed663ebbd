package shuffle

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
)

// Reduce calls reduce for each key of the extents, in key order, with its
// values in no particular order. It may keep the key and the values, and may
// range over them once, before it returns. Reduce returns its error as it is,
// unless the values were cut short by a failure or by ctx.
//
// If there are too many extents to read at once, some are first merged into
// files in tempDir, which are gone when Reduce returns.
func Reduce[K, V any](ctx context.Context, extents []Extent, budget int64, tempDir string, reduce func(K, iter.Seq[V]) error) error {
	keys, values, err := codecs[K, V]()
	if err != nil {
		return err
	}
	extents = slices.DeleteFunc(slices.Clone(extents), func(e Extent) bool { return e.Size == 0 })
	if err := ctx.Err(); err != nil || len(extents) == 0 {
		return err
	}
	plan := mergePlan{extents: extents, budget: clampBudget(budget), prefix: filepath.Join(tempDir, "merge-")}
	defer plan.removeTemps()
	if err := plan.narrow(ctx, fanIn(plan.budget)); err != nil {
		return err
	}
	g := groups[V]{merger: newMerger(ctx, plan.extents, plan.budget), codec: values}
	defer g.close()

	var key K
	var keeper keeper
	for g.nextKey() {
		if err := keys.Decode(keeper.copy(g.key), &key); err != nil {
			return fmt.Errorf("decode a shuffled key: %w", err)
		}
		err := reduce(key, g.values())
		g.serial++
		if err != nil && g.err == nil {
			return err
		}
	}
	return g.err
}

// groups hands out the values of a merger's groups, each once.
type groups[V any] struct {
	*merger
	codec   *valueCodec[V]
	serial  uint64 // counts the groups whose reducer has returned
	started bool
}

// close ends the last group too, whose reducer may have panicked.
func (g *groups[V]) close() {
	g.serial++
	g.merger.close()
}

func (g *groups[V]) values() iter.Seq[V] {
	serial := g.serial
	g.started = false
	return func(yield func(V) bool) {
		g.mustBeAt(serial)
		if g.started {
			panic("a reducer's values can be ranged over only once; to go over them again, keep them with slices.Collect")
		}
		g.started = true
		for c := g.nextValue(); c != nil; c = g.nextValue() {
			v, ok := g.decode(c)
			if !ok || !yield(v) {
				return
			}
			g.mustBeAt(serial) // iter.Pull can resume the loop at any time
		}
	}
}

func (g *groups[V]) mustBeAt(serial uint64) {
	if serial != g.serial {
		panic("a reducer's values were used after it returned; keep them with slices.Collect")
	}
}

func (g *groups[V]) decode(c *cursor) (v V, ok bool) {
	if content := c.content(); g.err == nil {
		v, g.err = g.codec.decode(content)
	}
	return v, g.err == nil
}
