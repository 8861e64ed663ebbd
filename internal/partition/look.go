package partition

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/view"
)

// Look calls look for each of some partitions, perhaps concurrently, with the tables of some caches
// in one true state. The caches are stored together, and the references name their contents.
// look holds up the partition's writes, and must not keep the tables.
func (s *Service) Look(ctx context.Context, caches []cacheop.Ref, partitions []int, look func(partition int, tables []*view.Table) error) error {
	cache, err := s.Catalog.Current(ctx, caches[0])
	if err != nil {
		return cacheop.AsFailure(err, cacheop.Unavailable)
	}
	var slow errgroup.Group
	for _, number := range partitions {
		p := s.partition(cache.Space, cache.Bucket(number))
		var lookErr error
		once := func() { lookErr = p.show(caches, func(tables []*view.Table) error { return look(number, tables) }) }
		if !p.viewIfLeased(once) {
			slow.Go(func() error {
				if err := p.view(ctx, once); err != nil {
					return cacheop.AsFailure(err, cacheop.Unavailable)
				}
				return lookErr
			})
		} else if err = lookErr; err != nil {
			break
		}
	}
	if err := cmp.Or(err, slow.Wait()); err != nil {
		return err
	}
	return s.checkContents(ctx, caches)
}

// Retired reports whether this node has heard that no cache has a content any more.
func (s *Service) Retired(content string) bool { return s.isRetired(content) }

// show needs the lock for reading.
func (p *partition) show(caches []cacheop.Ref, look func([]*view.Table) error) error {
	tables := make([]*view.Table, len(caches))
	for i, ref := range caches {
		if p.service.isRetired(ref.Content) {
			return &cacheop.Failure{Code: cacheop.Replaced}
		}
		if tables[i] = p.tables[ref.Content]; tables[i] == nil {
			tables[i] = &view.Table{}
		}
	}
	return look(tables)
}

func (s *Service) checkContents(ctx context.Context, caches []cacheop.Ref) error {
	for _, ref := range caches {
		cache, err := s.Catalog.Current(ctx, ref)
		if err == nil && cache.Content != ref.Content {
			err = s.checkContent(ctx, ref)
		}
		if err != nil {
			return cacheop.AsFailure(err, cacheop.Unavailable)
		}
	}
	return nil
}
