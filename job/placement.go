// Package job describes a unit of work: where it runs, how it fails, and what it can ask of its
// context while it runs.
//
// A job may run more than once. The result and counters of exactly one attempt count.
package job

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

	// Pinned makes the job fail once they are all gone. Otherwise it moves to another node.
	Pinned bool `json:"pinned,omitempty"`
}

// A Spec is one job of a task that places its own jobs.
type Spec[Arg any] struct {
	Arg       Arg
	Placement Placement
}

// Anywhere leaves the choice of node to the grid.
func Anywhere[Arg any](arg Arg) Spec[Arg] {
	return Spec[Arg]{Arg: arg}
}

// On runs a job on the given node, retries included. If the node dies, the job moves to another.
func On[Arg any](node Node, arg Arg) Spec[Arg] {
	return Spec[Arg]{Arg: arg, Placement: Placement{Nodes: []string{node.Name}}}
}

// Pinned makes a job placed by [On] fail rather than move when its node dies.
// Use it for work that is about that very node.
func (s Spec[Arg]) Pinned() Spec[Arg] {
	s.Placement.Pinned = true
	return s
}
