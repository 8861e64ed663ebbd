package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/grid/grid/job"
)

// A Node is a live node that may run the jobs.
type Node struct {
	ID    string // changes when the node restarts
	Name  string
	Slots int // at least 1
	Busy  int // batches of other runs that it runs or has queued
}

type node struct {
	Node
	batches int // ours
	lanes   []*lane
}

// SetNodes gives the live nodes. Of equally loaded ones, the earlier is preferred.
// A node that is left out has died: its jobs move, and the output that it held is made again.
func (s *Scheduler) SetNodes(live []Node) {
	gone := make(map[string]*node, len(s.nodes))
	for _, n := range s.nodes {
		gone[n.ID] = n
	}
	before := s.nodes
	s.nodes = make([]*node, len(live))
	for i, l := range live {
		n := cmp.Or(gone[l.ID], &node{})
		n.Node = l
		s.nodes[i] = n
		delete(gone, l.ID)
	}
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

// loseBatches moves a dead node's jobs. Only those that it may have been running are charged:
// the oldest that it has not reported as queued, as far as its slots go.
func (s *Scheduler) loseBatches(n *node) {
	st, slots := s.current(), n.Slots
	for _, b := range s.liveBatches() {
		if b.node != n {
			continue
		}
		if held := st.held(b); len(held) > 0 && !b.queued && slots > 0 {
			slots--
			s.charge(held[0], n, job.Error{Kind: job.Lost, Message: "the node died or stopped answering"})
		}
		s.revoke(b)
	}
}

// loseOutput goes back to the first stage that had left output on the node.
func (s *Scheduler) loseOutput(n *node) {
	i := slices.IndexFunc(s.stages, func(st *stage) bool { return st.Local && st.finished[n] > 0 })
	if i < 0 {
		return
	}
	if i < len(s.stages)-1 {
		s.rewind(i, n)
	}
	st := s.current()
	for j := range st.jobs {
		if st.jobs[j].doneOn == n {
			st.jobs[j].doneOn = nil
			st.left++
			st.requeue(j, n.ID)
		}
	}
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

func (s *Scheduler) revoke(b *batch) {
	s.revoked = append(s.revoked, Revocation{b.id, b.node.ID})
	s.close(b)
}

func (s *Scheduler) liveBatches() []*batch {
	return slices.SortedFunc(maps.Values(s.batches), func(a, b *batch) int { return cmp.Compare(a.id, b.id) })
}

// filled reports whether other runs take all of the node's slots.
func (n *node) filled() bool { return n.Busy >= n.Slots }

// credit is how many batches the node may hold. A second batch for each slot hides the round trip
// of short jobs, and keeps the run's place in line when it has rivals. Otherwise a long job would
// only wait there while another node is free.
func (n *node) credit(st *stage) int {
	if n.Busy > 0 || (st.jobTime > 0 && st.jobTime < batchTime) {
		return 2 * n.Slots
	}
	return n.Slots
}

// nextLane returns the lane with the earliest job that the node should take, or nil.
func (n *node) nextLane() *lane {
	var next *lane
	for _, l := range n.lanes {
		if l.len() == 0 || (n.filled() && l.hasSpare) {
			continue
		}
		if next == nil || l.head() < next.head() {
			next = l
		}
	}
	return next
}

func compareLoad(a, b *node) int {
	return cmp.Compare((a.batches+a.Busy)*b.Slots, (b.batches+b.Busy)*a.Slots)
}
