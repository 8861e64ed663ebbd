package mirror

import (
	"context"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/view"
)

// Shapes knows what the records of partitions hold.
type Shapes struct {
	Views Views
	shelf shelf[string, []shaped] // by content, and then by partition
}

type shaped struct {
	version view.Version
	shape   table.Shape
}

// Of returns the shape of some of a cache's partitions.
func (s *Shapes) Of(ctx context.Context, info *cacheop.Info, partitions []int) (*table.Shape, error) {
	held, putBack, err := s.shelf.take(ctx, info.Content)
	if err != nil {
		return nil, err
	}
	defer putBack()
	if *held == nil {
		*held = make([]shaped, info.Partitions())
	}
	parts, changes := *held, make(deltas, info.Partitions())
	defer changes.close()
	if err := s.Views.Look(ctx, []cacheop.Ref{info.Pinned()}, partitions, func(partition int, tables []*view.Table) (err error) {
		changes[partition], err = tables[0].Since(parts[partition].version)
		return err
	}); err != nil {
		return nil, err
	}
	total := &table.Shape{}
	for _, partition := range partitions {
		if err := parts[partition].apply(info, changes[partition]); err != nil {
			parts[partition] = shaped{}
			return nil, err
		}
		total.Merge(&parts[partition].shape)
	}
	return total, nil
}

func (s *shaped) apply(info *cacheop.Info, d *view.Delta) error {
	if d == nil {
		return nil
	}
	if s.version = d.To; d.Anew {
		s.shape = table.Shape{}
	}
	for record := new(cacheop.State); d.Gone.Next(record); {
		s.shape.Remove(info, record)
	}
	return d.EachAdded(func(record *cacheop.State) error {
		s.shape.Add(info, record)
		return nil
	})
}

// Sweep drops the stale shapes.
func (s *Shapes) Sweep(stale Stale) {
	s.shelf.sweep(stale)
}
