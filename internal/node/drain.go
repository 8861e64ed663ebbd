package node

import (
	"slices"
	"time"

	"github.com/grid/grid/internal/cluster"
)

const handOverPoll = 20 * time.Millisecond

func (n *node) condition() cluster.Condition {
	return cluster.Condition{Load: n.worker.Load(), Draining: n.stopping.Load()}
}

// handOver drains a node that is about to stop, for as long as another could take its work.
func (n *node) handOver() {
	if !n.ready.Load() {
		return
	}
	n.stopping.Store(true)
	n.roster.Hasten()
	for giveUp := time.Now().Add(n.StopTimeout); time.Now().Before(giveUp); {
		time.Sleep(handOverPoll)
		members, _ := n.roster.Members()
		heir := slices.ContainsFunc(members, func(m cluster.Member) bool { return m.Name != n.Name && !m.Draining })
		if !heir || (n.coordinator.Idle() && n.worker.Idle()) {
			return
		}
	}
}
