package scheduler

import (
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

	// Set by routing, while the lane has jobs.
	reach reach
	least reluctance // among the nodes in reach
}

type laneKey struct {
	placement string
	inOrder   bool
	pinned    bool
	alone     bool
	avoid     string // the id of the node on which the jobs failed last
}

// laneFor returns the lane that a job is about to join.
func (st *stage) laneFor(j int, avoid string) *lane {
	var p job.Placement
	if st.Placements != nil {
		p = st.Placements[j]
	}
	key := laneKey{strings.Join(p.Nodes, "\x00"), p.InOrder, p.Pinned && len(p.Nodes) > 0, st.jobs[j].suspect, avoid}
	l := st.lanes[key]
	if l == nil {
		l = &lane{laneKey: key, names: p.Nodes}
		st.lanes[key] = l
		st.order = append(st.order, l)
	}
	if l.len() == 0 {
		st.refilled = append(st.refilled, l)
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
