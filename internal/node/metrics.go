package node

import (
	"context"

	"github.com/grid/grid/internal/metrics"
)

// measure gathers the node's figures. The first context is the node's life.
func (n *node) measure(life, ctx context.Context) metrics.Snapshot {
	s := metrics.Snapshot{Ready: n.unready(life) == "", Slots: n.Slots}
	if free, size, err := n.Home.Space(); err == nil && size > 0 {
		s.Disk = &metrics.Disk{Free: free, Size: size, Reserve: n.reserve(size)}
	}
	if !n.ready.Load() {
		return s
	}
	members, _ := n.roster.Members()
	for _, m := range members {
		if !m.Draining {
			s.Nodes++
		}
	}
	if s.Worker = new(n.worker.Stats()); !n.ComputeOnly {
		s.Keeper = &metrics.Keeper{Runs: n.coordinator.Stats(), Partitions: n.partitions.Stats(), SQL: n.sql.Stats(), Ticks: n.ticks.Read()}
	}
	if life.Err() == nil && n.roster.Leads(n.self.ID) {
		s.Cluster = n.measureCluster(ctx)
	}
	return s
}

// measureCluster asks the leader of every stream, and so is left to one node.
func (n *node) measureCluster(ctx context.Context) *metrics.Cluster {
	var c metrics.Cluster
	c.Status, _ = n.cluster().Status(ctx) // running out of time is a finding
	if jobs, err := n.store.SQLJobs(ctx); err == nil {
		c.SQLJobs = map[string]int64{}
		for _, job := range jobs {
			c.SQLJobs[job.State]++
		}
	}
	return &c
}
