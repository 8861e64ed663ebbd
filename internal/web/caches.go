package web

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
)

const (
	sampleRecords = 50

	// Counting gives up early, so that a partition without an owner does not hide the caches.
	countPatience = 10 * time.Second
	countsAtOnce  = 4
)

type cacheSummary struct {
	cache.Info
	Size *cache.Size `json:"size"` // nil unless it has been counted
}

type cacheDetail struct {
	cacheSummary
	Sample []record `json:"sample"`
}

type record struct {
	Key        cache.Key `json:"key"`
	Value      string    `json:"value"` // as JSON
	Generation string    `json:"generation"`
	Expires    time.Time `json:"expires,omitzero"`
}

func (a api) catalog() cache.Catalog { return cache.Catalog{Backend: a.conn.Router} }

func (a api) caches(ctx context.Context, r *http.Request) ([]cacheSummary, error) {
	infos, err := a.catalog().List(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, countPatience)
	defer cancel()
	summaries := make([]cacheSummary, len(infos))
	var g errgroup.Group
	g.SetLimit(countsAtOnce)
	for i, info := range infos {
		if summaries[i].Info = info; r.URL.Query().Has("count") {
			g.Go(func() error {
				summaries[i] = a.summarize(ctx, info)
				return nil
			})
		}
	}
	return summaries, g.Wait()
}

func (a api) summarize(ctx context.Context, info cache.Info) cacheSummary {
	summary := cacheSummary{Info: info}
	if c, err := cache.OpenIn[codec.Raw](ctx, a.catalog(), info.Name); err == nil {
		if size, err := c.Size(ctx); err == nil {
			summary.Size = &size
		}
	}
	return summary
}

func (a api) cache(ctx context.Context, r *http.Request) (cacheDetail, error) {
	name := r.URL.Query().Get("name")
	if _, _, err := cacheop.ParseName(name); err != nil {
		return cacheDetail{}, refusal{http.StatusBadRequest, err.Error()}
	}
	info, err := a.catalog().Describe(ctx, name)
	if err != nil {
		return cacheDetail{}, err
	}
	sample, err := a.sample(ctx, name)
	return cacheDetail{a.summarize(ctx, info), sample}, err
}

func (a api) sample(ctx context.Context, name string) ([]record, error) {
	c, err := cache.OpenIn[codec.Raw](ctx, a.catalog(), name)
	if err != nil {
		return nil, err
	}
	sample := []record{}
	for r, err := range c.Scan(ctx) {
		var value []byte
		if err == nil {
			value, _, err = codec.AppendJSON(nil, r.Value)
		}
		if err != nil {
			return nil, err
		}
		sample = append(sample, record{r.Key, clip(string(value)), strconv.FormatUint(r.Generation, 10), r.Expires})
		if len(sample) == sampleRecords {
			break
		}
	}
	return sample, nil
}
