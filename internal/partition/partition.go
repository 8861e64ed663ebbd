package partition

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/view"
)

// closeTimeout is how long a stopping node tries to hand over a partition in good order.
const closeTimeout = time.Second

// A partition is this node's view of one bucket, and its part in writing to it.
type partition struct {
	service  *Service
	ns       *store.Namespace
	index    int
	bucket   *store.Bucket
	writer   writer
	throttle *throttle // its namespace's
	relay    relay
	tending  atomic.Bool

	// turn is a lock, held by whoever changes the view. Its holder may read the fields below freely.
	turn chan struct{}

	mu          sealedLock
	tables      map[string]*view.Table // by content
	position    uint64                 // the last sequence that the view has
	incarnation string
	closed      bool

	// As the owner.
	tenure   store.Tenure
	exact    bool      // the view is the bucket, as far as this node knows
	leasedAt time.Time // when the last write that succeeded was sent
	busy     bool      // a write is on its way
	held     *hold
	answers  answers // needs the turn
	steered  bool    // the bucket's leader was found here

	// As a follower.
	holed    bool      // entries were skipped, whose replacements the view may lack
	complete time.Time // the view has every delete from before this
	verified time.Time // the view is true, with every write acknowledged before this
}

func newPartition(s *Service, ns *store.Namespace, index int) *partition {
	return &partition{
		service: s, ns: ns, index: index, bucket: s.Store.Bucket(ns, index),
		mu: sealedLock{stamp: s.Seals.NewStamp()}, turn: make(chan struct{}, 1), tables: map[string]*view.Table{},
	}
}

func (p *partition) String() string {
	if p.index == p.ns.Partitions {
		return "the replicated caches of namespace " + p.ns.Name
	}
	return fmt.Sprintf("partition %d of namespace %s", p.index, p.ns.Name)
}

func (p *partition) owners() []string { return p.service.Catalog.Owners(p.ns, p.index) }

func (p *partition) owner() (*cluster.Member, bool) { return p.service.Roster.First(p.owners()) }

func (p *partition) mine() bool {
	owner, ok := p.owner()
	return ok && owner.ID == p.service.Self.ID
}

// takeTurn must be followed by endTurn if it succeeds.
func (p *partition) takeTurn(ctx context.Context) error {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if p.closed {
		p.endTurn()
		return errStopping
	}
	return nil
}

func (p *partition) endTurn() { <-p.turn }

func (p *partition) locked(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// viewIfLeased calls look, with the lock for reading, if this node's view is known to be the truth.
func (p *partition) viewIfLeased(look func()) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	leased := p.leased()
	if leased {
		look()
	}
	return leased
}

// view calls look, with the lock for reading, on a true state that has every acknowledged write.
func (p *partition) view(ctx context.Context, look func()) error {
	asked := time.Now()
	if p.viewIfLeased(look) {
		return nil
	}
	if err := p.takeTurn(ctx); err != nil {
		return err
	}
	defer p.endTurn()
	var err error
	if p.mine() {
		err = p.lease(ctx, asked)
	} else if !p.verified.After(asked) { // readers that waited together share the work
		err = p.follow(ctx)
	}
	if err != nil {
		return err
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	look()
	return nil
}

// read returns a record that is valid while the lock is held.
func (p *partition) read(content, entry string) (record cacheop.State) {
	if table := p.tables[content]; table != nil {
		record, _ = table.Get(entry)
	}
	return record
}

// apply moves the view on. If that fails the view is emptied, to be built again.
func (p *partition) apply(changes []cacheop.Change) (err error) {
	run := make([]view.Change, 0, len(changes))
	for i := range changes {
		c := &changes[i]
		run = append(run, view.Change{Record: c.State, Deleted: c.Value == nil})
		if i+1 < len(changes) && changes[i+1].Content == c.Content {
			continue
		}
		if !store.IsMarker(c) {
			err = p.applyTo(c.Content, run)
		}
		if err != nil {
			p.reset()
			return fmt.Errorf("keep a view of %s: %w", p, err)
		}
		p.position, run = c.Generation, run[:0]
	}
	return nil
}

func (p *partition) applyTo(content string, changes []view.Change) (err error) {
	table := p.tables[content]
	if table == nil {
		if p.service.isRetired(content) {
			return nil
		}
		if table, err = view.NewTable(p.service.Dir); err != nil {
			return err
		}
		p.tables[content] = table
	}
	return table.Apply(changes)
}

// reset needs the lock.
func (p *partition) reset() {
	for _, table := range p.tables {
		_ = table.Close() // at worst its file stays until the node restarts
	}
	clear(p.tables)
	p.position, p.exact, p.holed, p.verified = 0, false, false, time.Time{}
}

func (p *partition) dropTable(content string) {
	p.locked(func() {
		if table := p.tables[content]; table != nil {
			_ = table.Close() // at worst its file stays until the node restarts
			delete(p.tables, content)
		}
	})
}

func (p *partition) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if p.takeTurn(ctx) != nil {
		return
	}
	defer p.endTurn()
	p.release(ctx)
	p.locked(func() {
		p.reset()
		p.closed = true
	})
}
