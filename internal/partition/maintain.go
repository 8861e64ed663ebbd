package partition

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/store"
)

const (
	// tendEvery outlasts an idle background node, which then loads only the partitions it is asked for.
	tendEvery   = 5 * time.Second
	tendTimeout = time.Minute

	warmAtOnce = 64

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
		s.Catalog.Learn(ns)
		for index := range ns.Owners {
			if s.follows(s.Self, ns, index) {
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

// follows reports whether a node keeps a view of a bucket: if it may own it, or the caches are replicated.
func (s *Service) follows(m cluster.Member, ns *store.Namespace, bucket int) bool {
	return !m.ComputeOnly && (bucket == ns.Partitions || slices.Contains(s.Catalog.Owners(ns, bucket), m.Name))
}

// Warm builds the node's views before it joins, so that its partitions need not wait for that once
// it owns them. What it does not finish is built on demand.
func (s *Service) Warm(ctx context.Context) {
	s.discover()
	var g errgroup.Group
	g.SetLimit(warmAtOnce)
	for _, p := range s.all() {
		g.Go(func() error {
			if p.takeTurn(ctx) == nil {
				defer p.endTurn()
				_ = p.readAhead(ctx)
			}
			return nil
		})
	}
	_ = g.Wait() // none fails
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
		if p.exact {
			p.steer(ctx)
		}
		return true, p.own(ctx)
	}
	if p.release(ctx); !p.service.follows(p.service.Self, p.ns, p.index) {
		p.locked(p.reset)
		return false, nil
	}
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
	return p.readAhead(ctx)
}

// readAhead reads what the bucket says it has. That proves nothing, and leaves less to read later.
func (p *partition) readAhead(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	asked, incarnation := time.Now(), p.incarnation
	last, err := p.bucket.Last(brief)
	if err == nil && incarnation == "" {
		incarnation, err = p.bucket.Incarnation(brief)
	}
	if err == nil && incarnation != "" {
		_, err = p.catchUp(ctx, incarnation, last, asked, lagPatience)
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
