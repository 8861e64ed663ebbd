package partition

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/protocol"
)

const (
	relayEvery = 250 * time.Millisecond
	relayBytes = 512 << 10

	// maxRelayed is how many relays may wait for a follower's turn.
	maxRelayed = 16
)

// A relay passes an owner's committed changes on to the partition's followers, at a tenth of what it
// costs them to read those from the bucket. It is only a short cut: what a follower misses, it reads.
type relay struct {
	mu sync.Mutex

	unsent protocol.Relay
	bytes  int

	received []*protocol.Relay
	applying bool
}

// pass is called for each commit, in order.
func (p *partition) pass(changes []cacheop.Change) {
	if p.service.Self.Lone {
		return
	}
	r := &p.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	if n := len(r.unsent.Changes); n > 0 && r.unsent.Changes[n-1].Generation+1 != changes[0].Generation {
		p.sendRelay()
	}
	if r.unsent.Changes == nil {
		r.unsent = protocol.Relay{Namespace: p.ns.ID, Bucket: p.index, Incarnation: p.incarnation}
		time.AfterFunc(relayEvery, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			p.sendRelay()
		})
	}
	r.unsent.Changes = append(r.unsent.Changes, changes...)
	for i := range changes {
		r.bytes += len(changes[i].Key) + len(changes[i].Value) + 64
	}
	if r.bytes >= relayBytes {
		p.sendRelay()
	}
}

// sendRelay needs the relay's lock.
func (p *partition) sendRelay() {
	r, s := &p.relay, p.service
	members, _ := s.Roster.Members()
	for _, m := range members {
		if r.unsent.Changes != nil && m.ID != s.Self.ID && s.follows(m, p.ns, p.index) {
			_ = protocol.Relays.Send(s.Bus, m.ID, &r.unsent) // it always encodes
		}
	}
	r.unsent.Changes, r.bytes = nil, 0
}

func (s *Service) receiveRelay(m *protocol.Relay) {
	s.mu.RLock()
	p := s.partitions[key{m.Namespace, m.Bucket}]
	s.mu.RUnlock()
	if p == nil || len(m.Changes) == 0 {
		return
	}
	r := &p.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.received) < maxRelayed {
		r.received = append(r.received, m)
	}
	if !r.applying {
		r.applying = s.spawn(p.applyRelays)
	}
}

func (p *partition) applyRelays() {
	for r := &p.relay; ; {
		r.mu.Lock()
		received := r.received
		r.received, r.applying = nil, len(received) > 0
		r.mu.Unlock()
		if len(received) == 0 {
			return
		}
		for _, m := range received {
			_ = p.applyRelay(p.service.ctx, m) // the bucket has it too
		}
	}
}

func (p *partition) applyRelay(ctx context.Context, m *protocol.Relay) (err error) {
	if err := p.takeTurn(ctx); err != nil {
		return err
	}
	defer p.endTurn()
	if p.exact || p.incarnation != m.Incarnation {
		return nil
	}
	if before := m.Changes[0].Generation - 1; p.position < before {
		// That says nothing about when the bucket was there, so the view is no more complete than it was.
		if _, err := p.catchUp(ctx, m.Incarnation, before, p.complete, lagPatience); err != nil {
			return err
		}
	}
	if fresh := slices.DeleteFunc(m.Changes, func(c cacheop.Change) bool { return c.Generation <= p.position }); len(fresh) > 0 {
		p.locked(func() {
			if err = p.apply(fresh); err == nil && !p.stale() { // a stale view's relay may be as old
				p.complete = time.Now()
			}
		})
	}
	return err
}
