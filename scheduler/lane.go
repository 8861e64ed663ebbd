package scheduler

import (
	"slices"
	"strings"

	"github.com/grid/grid/job"
)

// A lane holds waiting jobs that may run on the same nodes, so that finding work for a node does
// not depend on how many jobs wait.
type lane struct {
	laneKey
	names []string // of the nodes that the placement asks for

	again []int // jobs that came back
	fresh []int

	nodes    []*node // those that may take the jobs now
	hasSpare bool    // one of them is not filled by other runs
}

type laneKey struct {
	placement string
	inOrder   bool
	pinned    bool
	alone     bool
	avoid     string // the id of the node on which the jobs failed last
}

func (st *stage) laneOf(j int, avoid string) *lane {
	var p job.Placement
	if st.Placements != nil {
		p = st.Placements[j]
	}
	key := laneKey{strings.Join(p.Nodes, "\x00"), p.InOrder, p.Pinned, st.jobs[j].suspect, avoid}
	l := st.lanes[key]
	if l == nil {
		l = &lane{laneKey: key, names: p.Nodes}
		st.lanes[key] = l
		st.order = append(st.order, l)
	}
	if len(l.nodes) == 0 {
		st.routed = false
	}
	return l
}

func (l *lane) len() int { return len(l.again) + len(l.fresh) }

// head returns the job that would be taken next.
func (l *lane) head() int {
	if len(l.again) > 0 {
		return l.again[0]
	}
	return l.fresh[0]
}

// take removes up to n jobs.
func (l *lane) take(n int) []int {
	from := &l.fresh
	if len(l.again) > 0 {
		from = &l.again
	}
	n = min(n, len(*from))
	jobs := (*from)[:n:n]
	*from = (*from)[n:]
	return jobs
}

// route works out which nodes serve which lanes, if either has changed.
func (s *Scheduler) route(st *stage) {
	if st.routed {
		return
	}
	st.routed = true
	byName := make(map[string]*node)
	for _, n := range s.nodes {
		n.lanes = n.lanes[:0]
		byName[n.Name] = n
	}
	for _, l := range st.order {
		l.nodes = l.candidates(s.nodes, byName)
		l.hasSpare = slices.ContainsFunc(l.nodes, func(n *node) bool { return !n.filled() })
		for _, n := range l.nodes {
			n.lanes = append(n.lanes, l)
		}
		if l.stranded() {
			s.fail(st.blame(l.head(), "", job.Error{
				Kind:    job.Lost,
				Message: "it is pinned to node " + strings.Join(l.names, " or ") + ", which is gone",
			}))
		}
	}
}

func (l *lane) candidates(all []*node, byName map[string]*node) []*node {
	var nodes []*node
	for _, name := range l.names {
		if n := byName[name]; n != nil && (!l.inOrder || len(nodes) == 0) {
			nodes = append(nodes, n)
		}
	}
	if len(nodes) == 0 && (!l.pinned || len(l.names) == 0) {
		nodes = slices.Clone(all)
	}
	if len(nodes) > 1 {
		nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n.ID == l.avoid })
	}
	return nodes
}

func (l *lane) stranded() bool {
	return l.pinned && len(l.names) > 0 && len(l.nodes) == 0 && l.len() > 0
}
