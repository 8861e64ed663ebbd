package scheduler

import (
	"fmt"
	"slices"

	"github.com/grid/grid/job"
)

// A Node is a live node that may run the jobs.
type Node struct {
	ID    string // changes when the node restarts
	Name  string
	Slots int // at least 1
	Busy  int // batches of other runs that it runs or has queued

	// Draining means that it gets only what no other node can take, and that its death is no job's fault.
	Draining bool
}

type node struct {
	Node
	position int      // in the list that SetNodes got
	batches  []*batch // ours, oldest first
	lanes    []*lane  // that name it and have jobs

	inOpen  int // its position there from 1, or zero
	resting bool
}

// Excuse says that a node which the next SetNodes leaves out has drained, whatever the last one said.
func (s *Scheduler) Excuse(id string) {
	if i := slices.IndexFunc(s.nodes, func(n *node) bool { return n.ID == id }); i >= 0 {
		s.nodes[i].Draining = true
	}
}

// SetNodes gives the live nodes. Of equally loaded ones, the earlier is preferred.
// A node that is left out has died: its jobs move, and the output that it held is made again.
func (s *Scheduler) SetNodes(live []Node) {
	before, gone := s.nodes, s.byID()
	s.nodes, s.byName, s.slots = make([]*node, len(live)), nil, 0
	for i, l := range live {
		n := gone[l.ID]
		if n == nil {
			n = &node{}
		}
		n.Node, n.position = l, i
		s.nodes[i] = n
		s.slots += n.Slots
		delete(gone, l.ID)
	}
	s.findBest()
	if len(s.stages) == 0 {
		return
	}
	s.current().routed = false
	for _, n := range before {
		if gone[n.ID] != nil {
			s.loseOutput(n)
			s.loseBatches(n)
		}
	}
}

// findBest picks the two least reluctant nodes, of which a job avoids one at most.
func (s *Scheduler) findBest() {
	s.best = [2]*node{}
	better := func(a, b *node) bool { return b == nil || a.reluctance("") < b.reluctance("") }
	for _, n := range s.nodes {
		if better(n, s.best[0]) {
			s.best = [2]*node{n, s.best[0]}
		} else if better(n, s.best[1]) {
			s.best[1] = n
		}
	}
}

func (s *Scheduler) byID() map[string]*node {
	if len(s.nodes) == 0 {
		return nil
	}
	byID := make(map[string]*node, len(s.nodes))
	for _, n := range s.nodes {
		byID[n.ID] = n
	}
	return byID
}

// named returns the live node with a name, or nil.
func (s *Scheduler) named(name string) *node {
	if s.byName == nil {
		s.byName = make(map[string]*node, len(s.nodes))
		for _, n := range s.nodes {
			s.byName[n.Name] = n
		}
	}
	return s.byName[name]
}

// loseBatches moves a dead node's jobs. Only those that it may have been running lose an attempt:
// the oldest that it has not reported as queued, as far as its slots go.
func (s *Scheduler) loseBatches(n *node) {
	st, slots := s.current(), n.Slots
	for _, b := range slices.Clone(n.batches) {
		if held := st.held(b); len(held) > 0 && !b.queued && slots > 0 {
			if slots--; n.Draining || b.twin != nil {
				s.spend(held[0])
			} else {
				s.charge(held[0], n, job.Error{Kind: job.Lost, Message: "the node died or stopped answering"})
			}
		}
		s.revoke(b)
	}
}

// loseOutput goes back to the first stage that had left output on the node.
func (s *Scheduler) loseOutput(n *node) {
	i := slices.IndexFunc(s.stages, func(st *stage) bool { return len(st.outputs[n]) > 0 })
	if i < 0 {
		return
	}
	if i < len(s.stages)-1 {
		s.rewind(i, n)
	}
	st := s.current()
	for _, j := range st.outputs[n] {
		st.left++
		st.requeue(j, n.ID)
	}
	delete(st.outputs, n)
	delete(st.finished, n)
}

// rewind drops the stages after the ith. All their work goes, because output that is made again
// may differ from what they have read.
func (s *Scheduler) rewind(i int, culprit *node) {
	for _, b := range s.liveBatches() {
		s.revoke(b)
	}
	s.stages = s.stages[:i+1]
	s.current().routed = false
	if s.rewinds++; s.rewinds > maxRewinds {
		s.fail(&job.Error{
			Kind:    job.Lost,
			Message: fmt.Sprintf("map output was lost %d times, last on node %s", s.rewinds, culprit.Name),
		})
	}
}

// credit is how many batches the node may hold. A second batch for each slot hides the round trip
// of short jobs, and keeps the run's place in line when it has rivals. Otherwise a long job would
// only wait there while another node is free.
func (n *node) credit(st *stage) int {
	if n.Busy > 0 || (st.jobTime > 0 && st.jobTime < batchTime) {
		return 2 * n.Slots
	}
	return n.Slots
}

// load is how many batches the node has of all runs.
func (n *node) load() int { return len(n.batches) + n.Busy }
