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

	maxExcused = 100
)

const (
	beats = bus.Topic[beat]("beat")
	ping  = bus.Method[struct{}, struct{}]("ping")
	hello = bus.Method[struct{}, []Member]("hello")
)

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
	ctx    context.Context
	stop   context.CancelFunc
	wg     sync.WaitGroup
	urgent chan struct{} // asks this node for a beat ahead of time

	mu      sync.Mutex
	entries map[string]*entry
	sorted  []Member // nil when stale
	changed chan struct{}
	excused []string // the ids of those that lately left while draining
}

// Follow starts a roster, which fills as beats arrive.
func Follow(b *bus.Bus) (*Roster, error) {
	ctx, stop := context.WithCancel(context.Background())
	r := &Roster{
		ctx:     ctx,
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

// While returns a context that ends when the member with this id does, or the line toward it.
func (r *Roster) While(ctx context.Context, id string, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	broken := r.bus.Toward(id).Broken()
	go func() {
		defer cancel()
		for _, changed := r.Members(); r.Alive(id); _, changed = r.Members() {
			select {
			case <-changed:
			case <-broken:
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// Answers reports whether the member with this id replies within the time.
func (r *Roster) Answers(ctx context.Context, id string, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := ping.Call(ctx, r.bus, id, struct{}{})
	return err == nil
}

// Alive reports whether the member with this id is.
func (r *Roster) Alive(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries[id] != nil
}

// Excused reports whether the member with this id has lately left in good order.
func (r *Roster) Excused(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.excused, id)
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
