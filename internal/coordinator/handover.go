package coordinator

import (
	"errors"
	"slices"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

// handOverGrace lets short runs finish on a draining node, since a hand-over restarts running jobs.
const handOverGrace = 2 * time.Second

var errHandedOver = errors.New("the run is being handed to another node")

// handOverWhileDraining gives up the node's runs whenever it drains and another can take them.
func (c *Coordinator) handOverWhileDraining() {
	for c.ctx.Err() == nil {
		if members, changed := c.Roster.Members(); !c.hasHeir(members) {
			select {
			case <-changed:
			case <-c.ctx.Done():
			}
		} else if wait.For(c.ctx, handOverGrace) == nil {
			c.handOver()
		}
	}
}

func (c *Coordinator) handOver() {
	if members, _ := c.Roster.Members(); !c.hasHeir(members) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.runs {
		r.cancel(errHandedOver)
	}
}

func (c *Coordinator) draining() bool {
	self, ok := c.Roster.Find(c.Self.Name)
	return ok && self.Draining
}

// hasHeir reports whether the node is draining, and another would adopt its runs.
func (c *Coordinator) hasHeir(members []cluster.Member) bool {
	return c.draining() && slices.ContainsFunc(members, func(m cluster.Member) bool { return !m.Draining && !m.ComputeOnly })
}

// letGo saves all that the run has, and offers it for adoption.
func (r *run) letGo() {
	ctx := r.Coordinator.ctx
	err := errors.Join(r.timeline.save(ctx, r.claim), r.journal.flush(ctx))
	if err == nil {
		err = r.claim.Finish(ctx, r.snapshot())
	}
	if err == nil {
		_ = protocol.Orphaned.Send(r.Bus, bus.All, &r.spec.ID) // coordinators also look by themselves
	} else if !errors.Is(err, store.ErrFenced) && ctx.Err() == nil {
		r.Log.Warn("could not let go of a run", "run", r.spec.ID, "err", err) // it is adopted all the same, later
	}
}
