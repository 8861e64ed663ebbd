package partition

import (
	"bytes"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/seal"
)

const (
	// maxPreview bounds what is wasted on a call that does not read its record.
	maxPreview = 4 << 10

	// previewLife is ample for a job to begin, and short enough that no change of the clock falls in it unseen.
	previewLife = 20 * time.Millisecond
)

// A sealedLock breaks the seals of a partition's previews whenever anything about it may change.
type sealedLock struct {
	sync.RWMutex
	stamp seal.Stamp
}

func (l *sealedLock) Lock() {
	l.RWMutex.Lock()
	l.stamp.Break()
}

// Preview returns a small record or its absence, if this node can vouch for it at once, and otherwise nil.
func (s *Service) Preview(at *cacheop.Spot) (preview *cacheop.Preview) {
	cache := s.Catalog.Recent(at.Cache)
	if cache == nil || at.Partition < 0 || at.Partition >= cache.Partitions() {
		return nil
	}
	p := s.partition(cache.Space, cache.Bucket(at.Partition))
	p.viewIfLeased(func() {
		record, now := p.read(cache.Content, at.Entry), time.Now()
		sealed := p.mu.stamp.Seal(now, min(previewLife, p.leaseLeft(now), cache.RecentUntil().Sub(now)))
		// A clear or drop that is not seen here breaks the seal.
		if len(record.Value) <= maxPreview && s.Catalog.Known(at.Cache) == cache && !s.isRetired(cache.Content) {
			preview = &cacheop.Preview{Value: bytes.Clone(record.Value), Generation: record.Generation, Expires: record.Expires, Seal: sealed}
		}
	})
	return preview
}
