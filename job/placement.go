// Package job describes a unit of work: where it runs, how it fails, and what it can ask of its
// context while it runs.
//
// A job may run more than once. The result and counters of exactly one attempt count.
package job

import "github.com/grid/grid/affinity"

// A Node is a member of the cluster that runs jobs.
type Node struct {
	Name   string            `json:"name"`
	Slots  int               `json:"slots"` // how many jobs it runs at once
	Labels map[string]string `json:"labels"`
}

// Has reports whether the node carries every one of the labels.
func (n Node) Has(labels map[string]string) bool {
	for key, want := range labels {
		if got, ok := n.Labels[key]; !ok || got != want {
			return false
		}
	}
	return true
}

// A Placement says where a job may run. The zero value allows any node.
type Placement struct {
	// Nodes names the nodes that run the job for as long as one of them is alive.
	Nodes []string `json:"nodes,omitempty"`

	// InOrder uses only the first of them that is alive.
	InOrder bool `json:"in_order,omitempty"`

	// Near, if set, stands for the nodes that hold some data, its owner first.
	Near *Data `json:"near,omitempty"`

	// Pinned makes the job fail once they are all gone. Otherwise it moves to another node.
	Pinned bool `json:"pinned,omitempty"`
}

// Data is a partition of a cache, by an affinity key in it or else by its number.
type Data struct {
	Cache     string       `json:"cache"`
	Key       affinity.Key `json:"key,omitempty"`
	Partition int          `json:"partition,omitempty"`
}

// A Spec is one job of a task that places its own jobs.
type Spec[Arg any] struct {
	Arg       Arg
	Placement Placement
	Err       error // why the job cannot be placed; it fails the run
}

// Anywhere leaves the choice of node to the grid.
func Anywhere[Arg any](arg Arg) Spec[Arg] {
	return Spec[Arg]{Arg: arg}
}

// On runs a job on the given node, retries included. If the node dies, the job moves to another.
func On[Arg any](node Node, arg Arg) Spec[Arg] {
	return Spec[Arg]{Arg: arg, Placement: Placement{Nodes: []string{node.Name}}}
}

// Near runs a job on the node that owns an affinity key of a cache, and so the records with that
// affinity key in every cache of the namespace. If the node dies, the job follows them to a backup.
// The key may also be a record's whole key.
func Near[Arg any](cache string, affinityKey any, arg Arg) Spec[Arg] {
	key, err := affinity.KeyOf(affinityKey)
	return Spec[Arg]{Arg: arg, Placement: Placement{Near: &Data{Cache: cache, Key: key}}, Err: err}
}

// OnPartition is [Near] for one of a cache's partitions.
func OnPartition[Arg any](cache string, partition int, arg Arg) Spec[Arg] {
	return Spec[Arg]{Arg: arg, Placement: Placement{Near: &Data{Cache: cache, Partition: partition}}}
}

// Pinned makes a job placed by [On] fail rather than move when its node dies.
// Use it for work that is about that very node.
func (s Spec[Arg]) Pinned() Spec[Arg] {
	s.Placement.Pinned = true
	return s
}
