package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/store"
)

// handOverPoll is also how long the others are given to hear that the node is draining, and its
// clients to find other ways.
const handOverPoll = 250 * time.Millisecond

// drain serves [protocol.Drain]. A node that stores data remembers it through restarts.
func (n *node) drain(ctx context.Context, drained bool) (idle bool, err error) {
	if drained == n.drained.Load() {
		return n.idle(), nil
	}
	if drained && !n.hasHeir() {
		return false, fmt.Errorf("no other node could take the work of node %s", n.Name)
	}
	if n.kind() == home.Member {
		if _, err := n.store.ChangeNode(ctx, n.Name, func(entry *store.Node) { entry.Drained = drained }); err != nil {
			return false, err
		}
	}
	n.drained.Store(drained)
	n.roster.Hasten()
	return false, nil
}

// handOver drains a node that is about to stop, for as long as another could take its work.
func (n *node) handOver() {
	if !n.ready.Load() || !n.hasHeir() {
		return
	}
	n.Log.Info("handing over; a second signal stops the node at once")
	n.stopping.Store(true)
	n.roster.Hasten()
	for giveUp := time.Now().Add(n.StopTimeout); time.Now().Before(giveUp); {
		if time.Sleep(handOverPoll); n.idle() || !n.hasHeir() {
			return
		}
	}
}

func (n *node) hasHeir() bool {
	heir, ok := n.roster.First(slices.DeleteFunc(n.roster.Keepers(), func(name string) bool { return name == n.Name }))
	return ok && !heir.Draining
}

// idle reports whether the node could stop without anybody noticing.
func (n *node) idle() bool {
	return n.worker.Idle() && (n.ComputeOnly || (n.coordinator.Idle() && n.partitions.Idle() && n.sql.Idle()))
}
