package file

import (
	"context"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/store"
)

// OpenDataset returns the table of a mapping over a stored dataset.
func OpenDataset(m *object.Mapping, s *store.Store) (*Table, error) {
	if err := source.CheckOptions(m.Options); err != nil {
		return nil, err
	}
	d := dataset{s, strings.Join(m.External, ".")}
	return &Table{mapping: m, list: d.list, advise: adviseVarchar}, store.CheckName(d.name)
}

type dataset struct {
	store *store.Store
	name  string
}

func (d dataset) list(ctx context.Context) (parts, error) {
	manifest, err := d.store.Dataset(ctx, d.name)
	if err != nil {
		return nil, classify(err)
	}
	return func(yield func(part, error) bool) {
		for _, span := range manifest.Spans {
			each := func(do func(block.Block, []byte) error) error { return d.eachBlock(ctx, span, do) }
			if !yield(part{&span, each}, nil) {
				return
			}
		}
	}, nil
}

func (d dataset) eachBlock(ctx context.Context, span block.Span, do func(block.Block, []byte) error) error {
	blocks := span.Blocks
	for data, err := range d.store.Blocks(ctx, []block.Span{span}) {
		if err != nil {
			return classify(err)
		}
		if err := do(blocks[0], data); err != nil {
			return err
		}
		blocks = blocks[1:]
	}
	return nil
}

func classify(err error) error {
	if store.Unreachable(err) {
		return source.Outage(err)
	}
	return err
}
