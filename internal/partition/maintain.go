package partition

import (
	"context"
	"slices"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/store"
)

const (
	// tendEvery outlasts an idle background node, which then loads only the partitions it is asked for.
	tendEvery   = 5 * time.Second
	tendTimeout = time.Minute

	catchUpEvery = 30 * time.Second
)

// maintain tends the partitions that this node holds, regularly and when a node joins or leaves.
func (s *Service) maintain() {
	ticker := time.NewTicker(tendEvery)
	defer ticker.Stop()
	for last := time.Now(); ; {
		_, changed := s.Roster.Members()
		select {
		case <-s.ctx.Done():
			return
		case <-changed:
		case <-ticker.C:
			s.discover()
			s.scans.expire()
			if time.Since(last) > catchUpEvery {
				last = time.Now()
				s.catchUpWithCatalog()
			}
		}
		s.tendAll()
	}
}

func (s *Service) tendAll() {
	for _, p := range s.all() {
		if p.tending.CompareAndSwap(false, true) {
			s.spawn(p.tend)
		}
	}
}

// discover adds the partitions of which this node has a copy.
func (s *Service) discover() {
	ctx, cancel := context.WithTimeout(s.ctx, tendEvery)
	defer cancel()
	namespaces, _ := s.Store.Namespaces(ctx) // the next round tries again
	for _, ns := range namespaces {
		for index := range ns.Owners {
			if follows(s.Self.Name, ns, index) {
				s.partition(ns, index)
			}
		}
	}
}

// catchUpWithCatalog learns what was retired while this node could not be told.
func (s *Service) catchUpWithCatalog() {
	ctx, cancel := context.WithTimeout(s.ctx, tendEvery)
	defer cancel()
	ids, _ := s.Store.Retired(ctx) // the next round tries again
	s.retire(ids...)
}

// follows reports whether a node keeps a view of a bucket: if it has a replica, or the caches are replicated.
func follows(node string, ns *store.Namespace, bucket int) bool {
	owners := ns.Owners[bucket]
	return len(owners) == 0 || bucket == ns.Partitions || slices.Contains(owners, node)
}

// tend takes or gives up the partition, and deletes expired records or keeps the view warm.
// What fails is tried again in the next round.
func (p *partition) tend() {
	defer p.tending.Store(false)
	ctx, cancel := context.WithTimeout(p.service.ctx, tendTimeout)
	defer cancel()
	owned, err := p.align(ctx)
	for more := owned && err == nil; more; {
		more, err = p.expire(ctx)
	}
	if err != nil && p.service.ctx.Err() == nil {
		p.service.Log.Debug("could not tend "+p.String(), "err", err)
	}
}

func (p *partition) align(ctx context.Context) (owned bool, err error) {
	if err := p.takeTurn(ctx); err != nil {
		return false, err
	}
	defer p.endTurn()
	if p.mine() {
		return true, p.own(ctx)
	}
	p.release(ctx)
	return false, p.warm(ctx)
}

// warm reads what is new in the bucket, without troubling the owner once it knows the incarnation.
func (p *partition) warm(ctx context.Context) error {
	if p.incarnation == "" || p.stale() {
		return p.follow(ctx)
	}
	if time.Since(p.complete) < tendEvery/2 {
		return nil // relays keep it warm
	}
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	asked := time.Now()
	_, last, err := p.bucket.Status(brief)
	if err == nil {
		_, err = p.catchUp(ctx, p.incarnation, last, asked, lagPatience)
	}
	return err
}

// expire deletes one batch of expired records, and reports whether there may be more.
func (p *partition) expire(ctx context.Context) (more bool, err error) {
	if err := p.takeTurn(ctx); err != nil {
		return false, err
	}
	defer p.endTurn()
	var changes []cacheop.Change
	p.locked(func() {
		now := time.Now().UnixMilli()
		for content, table := range p.tables {
			for _, entry := range table.Expired(now, limit.Writes-len(changes)) {
				deleted := cacheop.State{Key: entry, Generation: p.position + uint64(len(changes)) + 1}
				changes = append(changes, cacheop.Change{Content: content, State: deleted})
			}
		}
	})
	if !p.exact || len(changes) == 0 {
		return false, nil
	}
	return true, p.commit(ctx, changes)
}
