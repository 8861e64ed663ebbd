// Package cluster knows which nodes are alive, from heartbeats over core NATS.
//
// It never waits for an election. A node whose beat is overdue is asked for one: if nobody serves
// its address it is dead at once, and if it only stays silent, after a few seconds. Silence is
// counted in the observer's own ticks, so an observer that was frozen does not declare others dead.
package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/job"
)

const (
	beatEvery    = 200 * time.Millisecond
	overdueTicks = 2
	silentTicks  = 17
)

const (
	beats = bus.Topic[beat]("beat")
	ping  = bus.Method[struct{}, struct{}]("ping")
	hello = bus.Method[struct{}, []Member]("hello")
)

// A Member is a ready node, from its start to its end. A restart makes a new one.
type Member struct {
	job.Node
	ID         string    `json:"id"` // its address on the bus
	Listen     string    `json:"listen"`
	Platform   string    `json:"platform"`
	Lone       bool      `json:"lone"`       // it is the whole cluster
	Background bool      `json:"background"` // it exits when it is not needed
	Started    time.Time `json:"started"`

	// ComputeOnly means that it runs jobs, but neither owns partitions nor coordinates runs.
	ComputeOnly bool `json:"compute_only"`

	Condition
}

// A Condition is what changes about a member.
type Condition struct {
	Load map[string]int `json:"load"` // batches running or queued, by run

	// Draining means that it finishes what it has, and is given only what no other node can take.
	Draining bool `json:"draining"`
}

// Busy returns how many batches the node has of runs other than the given one.
func (m Member) Busy(except string) (n int) {
	for run, batches := range m.Load {
		if run != except {
			n += batches
		}
	}
	return n
}

type beat struct {
	Member  Member `json:"member"`
	Leaving bool   `json:"leaving,omitempty"`
}

type entry struct {
	Member
	silent int // ticks since its last beat
}

// A Roster follows the cluster's members.
type Roster struct {
	bus    *bus.Bus
	stop   context.CancelFunc
	wg     sync.WaitGroup
	urgent chan struct{} // asks this node for a beat ahead of time

	mu      sync.Mutex
	entries map[string]*entry
	sorted  []Member // nil when stale
	changed chan struct{}
}

// Follow starts a roster, which fills as beats arrive.
func Follow(b *bus.Bus) (*Roster, error) {
	ctx, stop := context.WithCancel(context.Background())
	r := &Roster{
		bus:     b,
		stop:    stop,
		urgent:  make(chan struct{}, 1),
		entries: map[string]*entry{},
		changed: make(chan struct{}),
	}
	if err := beats.Listen(b, bus.All, r.hear); err != nil {
		stop()
		return nil, err
	}
	r.wg.Go(func() { r.watch(ctx) })
	return r, nil
}

// Close stops following.
func (r *Roster) Close() {
	r.stop()
	r.wg.Wait()
}

// Fill asks any ready node for the members, so as not to wait for their beats.
func (r *Roster) Fill(ctx context.Context) error {
	members, err := hello.Call(ctx, r.bus, bus.All, struct{}{})
	for _, m := range members {
		r.hear(&beat{Member: m})
	}
	return err
}

// Members returns the live nodes by name, which the caller must not change, and a channel that is
// closed when one joins, leaves, or starts or stops draining.
func (r *Roster) Members() ([]Member, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sorted == nil {
		for _, e := range r.entries {
			r.sorted = append(r.sorted, e.Member)
		}
		slices.SortFunc(r.sorted, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	}
	return r.sorted, r.changed
}

// Find returns the live member with a name.
func (r *Roster) Find(name string) (*Member, bool) {
	members, _ := r.Members()
	i, ok := slices.BinarySearchFunc(members, name, func(m Member, name string) int { return cmp.Compare(m.Name, name) })
	if !ok {
		return nil, false
	}
	return &members[i], true
}

// First returns the first of the named nodes that is alive. No names stand for all.
func (r *Roster) First(names []string) (*Member, bool) {
	if members, _ := r.Members(); len(names) == 0 && len(members) > 0 {
		return &members[0], true
	}
	for _, name := range names {
		if m, ok := r.Find(name); ok {
			return m, true
		}
	}
	return nil, false
}

// While returns a context that ends when the member with this id does.
func (r *Roster) While(ctx context.Context, id string, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	go func() {
		defer cancel()
		for _, changed := r.Members(); r.Alive(id); _, changed = r.Members() {
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// Alive reports whether the member with this id is.
func (r *Roster) Alive(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries[id] != nil
}

// Nodes returns the live nodes as tasks see them.
func (r *Roster) Nodes() []job.Node {
	members, _ := r.Members()
	return Nodes(members)
}

// Nodes returns members as tasks see them.
func Nodes(members []Member) []job.Node {
	nodes := make([]job.Node, len(members))
	for i, m := range members {
		nodes[i] = m.Node
	}
	return nodes
}
