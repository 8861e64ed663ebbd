package cluster

import (
	"time"

	"github.com/grid/grid/job"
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
	// External means that the cluster runs on NATS servers that are not its nodes.
	External bool `json:"external"`
	// Replicas is how many the store's own streams have.
	Replicas int `json:"replicas"`

	Condition
}

// A Condition is what changes about a member.
type Condition struct {
	Load map[string]int `json:"load"` // batches running or queued, by run

	// Draining means that it finishes what it has, and is given only what no other node can take.
	Draining bool `json:"draining"`
	// Full means that its disk is down to the reserve.
	Full bool `json:"full"`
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

// Stores reports whether the member's disk holds replicas.
func (m Member) Stores() bool { return !m.ComputeOnly && !m.External }
