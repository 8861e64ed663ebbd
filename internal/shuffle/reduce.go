package shuffle

import (
	"context"
	"fmt"
	"iter"

	"github.com/grid/grid/internal/sortkey"
)

// An Input is the extents that a reducer reads, and the room that it has for that.
type Input struct {
	Extents []Extent
	Budget  int64
	TempDir string // for files that are gone when the reducer returns
}

// Reduce calls reduce for each key of the input, in key order, with its values
// sorted by order, or in no particular order if that is nil. It may keep the key
// and the values, and may range over them once, before it returns. Reduce returns
// its error as it is, unless the values were cut short by a failure or by ctx.
func Reduce[K, V any](ctx context.Context, in Input, order func(a, b V) int, reduce func(K, iter.Seq[V]) error) error {
	keys, err := newKeyReader[K]()
	if err != nil {
		return err
	}
	g, err := openGroups[V](ctx, in)
	if err != nil {
		return err
	}
	defer g.close()
	if order != nil {
		g.sorter = &valueSorter[V]{groups: g, order: order}
	}
	for g.nextKey() {
		if err := keys.read(g.key); err != nil {
			return err
		}
		err := reduce(keys.key, g.values())
		if g.endGroup(); err != nil && g.err == nil {
			return err
		}
	}
	return g.err
}

// A keyReader decodes keys that user code may keep.
type keyReader[K any] struct {
	key    K
	codec  *sortkey.Codec[K]
	keeper keeper
}

func newKeyReader[K any]() (*keyReader[K], error) {
	c, err := sortkey.For[K]()
	return &keyReader[K]{codec: c}, err
}

func (r *keyReader[K]) read(encoded []byte) error {
	if err := r.codec.Decode(r.keeper.copy(encoded), &r.key); err != nil {
		return fmt.Errorf("decode a shuffled key: %w", err)
	}
	return nil
}
