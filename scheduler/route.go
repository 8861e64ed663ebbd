package scheduler

import (
	"slices"
	"strings"

	"github.com/grid/grid/job"
)

// A reach is the nodes that a placement allows as things stand.
type reach struct {
	anywhere bool
	nodes    []*node // otherwise
}

// A reluctance is the reasons not to give a job to a node; the greater the graver.
// A job goes only to those nodes in its reach that have the least.
type reluctance uint8

const (
	filled reluctance = 1 << iota // other runs take all of its slots
	avoided
	draining
	unfit // worse than any node
)

func (n *node) reluctance(avoid string) (r reluctance) {
	if n.Busy >= n.Slots {
		r |= filled
	}
	if n.ID == avoid {
		r |= avoided
	}
	if n.Draining {
		r |= draining
	}
	return r
}

// reach returns where a lane's jobs may run, were one node, which may be nil, gone.
func (s *Scheduler) reach(l *lane, without *node) reach {
	var steady, leaving []*node
	for _, name := range l.names {
		switch n := s.named(name); {
		case n == nil || n == without:
		case n.Draining:
			leaving = append(leaving, n)
		default:
			steady = append(steady, n)
		}
	}
	nodes := steady
	if len(steady) == 0 {
		if !l.pinned && (len(leaving) == 0 || !s.best[0].Draining) {
			return reach{anywhere: true}
		}
		nodes = leaving
	}
	if l.inOrder && len(nodes) > 1 {
		nodes = nodes[:1]
	}
	return reach{nodes: nodes}
}

func (s *Scheduler) leastReluctance(r reach, avoid string) reluctance {
	if r.anywhere {
		r.nodes = s.best[:min(len(s.best), len(s.nodes))]
	}
	least := unfit
	for _, n := range r.nodes {
		least = min(least, n.reluctance(avoid))
	}
	return least
}

// route offers the lanes that have got jobs to their nodes, or all lanes if the nodes have changed.
func (s *Scheduler) route(st *stage) {
	if !st.routed {
		st.routed, st.anywhere, st.refilled = true, nil, append(st.refilled[:0], st.order...)
		s.open, s.resting = slices.Grow(s.open[:0], len(s.nodes)), s.resting[:0]
		for _, n := range s.nodes {
			n.lanes, n.inOpen, n.resting = n.lanes[:0], 0, false
			s.open.add(n)
		}
	}
	for _, l := range st.refilled {
		if l.len() > 0 {
			s.offer(st, l)
		}
	}
	st.refilled = st.refilled[:0]
}

func (s *Scheduler) offer(st *stage, l *lane) {
	l.reach = s.reach(l, nil)
	l.least = s.leastReluctance(l.reach, l.avoid)
	for _, n := range l.reach.nodes {
		n.lanes = append(n.lanes, l)
		s.open.add(n)
	}
	if l.reach.anywhere {
		st.anywhere = append(st.anywhere, l)
		s.wakeResting()
	} else if len(l.reach.nodes) == 0 {
		s.fail(st.blame(l.head(), "", job.Error{
			Kind:    job.Lost,
			Message: "it is pinned to node " + strings.Join(l.names, " or ") + ", which is gone",
		}))
	}
}

// withdraw undoes offer, for a lane that is empty.
func (st *stage) withdraw(l *lane) {
	if l.reach.anywhere {
		st.anywhere = remove(st.anywhere, l)
	}
	for _, n := range l.reach.nodes {
		n.lanes = remove(n.lanes, l)
	}
}

// nextLane returns the lane with the earliest job that the node should take, or nil.
func (st *stage) nextLane(n *node) (next *lane) {
	for _, lanes := range [...][]*lane{n.lanes, st.anywhere} {
		for _, l := range lanes {
			if n.reluctance(l.avoid) == l.least && (next == nil || l.head() < next.head()) {
				next = l
			}
		}
	}
	return next
}

func remove[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
