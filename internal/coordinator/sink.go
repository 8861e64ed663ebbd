package coordinator

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
)

// fillCache writes a run's rows to its cache, having checked them all. It can be repeated: the rows
// are fixed, and a replacement gathers under the run's id until one change of the catalog shows it.
func (r *run) fillCache(ctx context.Context, outcome protocol.Outcome) error {
	sink := r.spec.Sink
	target, err := r.Router.Catalog.Read(ctx, cacheop.Ref{Name: sink.Cache})
	if err != nil {
		return err
	}
	if sink.Merge {
		return r.load(ctx, outcome, target.Info, r.Router)
	}
	if target.Content == outcome.Replaces {
		if err := r.load(ctx, outcome, target.Info, catalog.Staged(r.Router, r.spec.ID)); err != nil {
			return err
		}
	}
	if err := r.claim.Confirm(ctx); err != nil {
		return err
	}
	return r.Router.Catalog.Replace(r.Coordinator.ctx, target, outcome.Replaces, r.spec.ID)
}

// openSink returns the content that the run will replace. It makes a missing cache, with a key like the rows'.
func (r *run) openSink(ctx context.Context, outcome protocol.Outcome) (content string, err error) {
	ref := cacheop.Ref{Name: r.spec.Sink.Cache}
	target, err := r.Router.Catalog.Read(ctx, ref)
	if cacheop.Has(err, cacheop.NoCache) {
		var config cache.Config
		enough := errors.New("one row shows the key")
		err = r.eachRow(ctx, outcome, nil, func(key rowKey, _ []byte) error { config.Key = key.names; return enough })
		if err == nil || errors.Is(err, enough) {
			err = cache.Catalog{Backend: r.Router}.Create(ctx, ref.Name, config)
		}
		if err == nil {
			target, err = r.Router.Catalog.Read(ctx, ref)
		}
	}
	if err != nil {
		return "", err
	}
	return target.Content, nil
}

func (r *run) load(ctx context.Context, outcome protocol.Outcome, info *cacheop.Info, backend cacheop.Backend) error {
	if err := r.checkRows(ctx, outcome, info); err != nil {
		return err
	}
	c, err := cache.OpenIn[codec.Raw](ctx, cache.Catalog{Backend: fence(backend, r.spec.ID, r.claim.Confirm)}, info.Name)
	if err != nil {
		return err
	}
	loader := c.Loader(ctx)
	err = r.eachRow(ctx, outcome, info.Key, func(key rowKey, value []byte) error { return loader.Put(key.parts, value) })
	return errors.Join(loader.Close(), err)
}

func (r *run) checkRows(ctx context.Context, outcome protocol.Outcome, info *cacheop.Info) error {
	seeds, seen := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, map[[2]uint64]struct{}{}
	return r.eachRow(ctx, outcome, info.Key, func(key rowKey, value []byte) error {
		address, err := info.Address(key.parts)
		hash := [2]uint64{maphash.String(seeds[0], address.Entry), maphash.String(seeds[1], address.Entry)}
		if _, twice := seen[hash]; twice {
			return fmt.Errorf("an earlier row has the key %.200q too", key.parts.String())
		}
		seen[hash] = struct{}{}
		return errors.Join(err, cacheop.CheckValue(value))
	})
}

// eachRow hands over each row as a record: a pair's key and value, or a row and its key fields.
func (r *run) eachRow(ctx context.Context, outcome protocol.Outcome, fields []string, do func(rowKey, []byte) error) error {
	n := 0
	rows := func(data []byte) error {
		for len(data) > 0 {
			rest, err := codec.Skip(data)
			if err != nil {
				return err
			}
			n++
			key, value, err := asRecord(data[:len(data)-len(rest)], outcome.Spans[0].Layout.Format, fields)
			if err == nil {
				err = do(key, value)
			}
			if data = rest; err != nil {
				return fmt.Errorf("row %d for cache %s: %w", n, r.spec.Sink.Cache, err)
			}
		}
		return ctx.Err()
	}
	for data, err := range r.Store.Blocks(ctx, outcome.Spans) {
		if err == nil {
			err = rows(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
