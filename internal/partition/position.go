package partition

import (
	"context"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/protocol"
)

// holdTime is the longest that an owner pauses writes for a follower.
const holdTime = 250 * time.Millisecond

// A hold keeps a partition's turn, and so its position, for a follower.
type hold struct {
	sequence uint64
	end      func()
}

// position serves [protocol.AskPosition].
func (s *Service) position(ctx context.Context, q protocol.PositionQuery) (position protocol.Position, err error) {
	p, err := s.queried(ctx, q)
	if err != nil {
		return position, err
	}
	var held *hold
	look := func() {
		position, held = protocol.Position{Incarnation: p.incarnation, Sequence: p.position, Busy: p.busy}, p.held
	}
	if !q.Hold && p.viewIfLeased(look) {
		if held != nil && held.sequence == q.Release {
			held.end()
		}
		return position, nil
	}

	// A node that is not the owner may be holding its turn to ask the asker.
	ctx, cancel := p.whileMine(ctx)
	defer cancel()
	if err := p.takeTurn(ctx); err != nil {
		return position, err
	}
	end := sync.OnceFunc(p.endTurn)
	if err = p.lease(ctx, time.Now()); err == nil && q.Hold {
		err = p.mark(ctx) // the bucket's last entry may be gone, and the follower needs one to reach
	}
	p.locked(func() {
		if look(); err == nil && q.Hold {
			p.held = &hold{p.position, end}
		}
	})
	if err == nil && q.Hold {
		time.AfterFunc(holdTime, end)
	} else {
		end()
	}
	return position, err
}

func (s *Service) queried(ctx context.Context, q protocol.PositionQuery) (*partition, error) {
	s.mu.RLock()
	p := s.partitions[key{q.ID, q.Bucket}]
	s.mu.RUnlock()
	if p != nil {
		return p, nil
	}
	ns, err := s.Store.Namespace(ctx, q.Namespace)
	if err != nil {
		return nil, err
	}
	if ns.ID != q.ID || q.Bucket < 0 || q.Bucket >= len(ns.Owners) {
		return nil, cacheop.Failf(cacheop.NoCache, "namespace %q was dropped", q.Namespace)
	}
	return s.partition(ns, q.Bucket), nil
}
