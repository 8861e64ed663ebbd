package steward

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/store"
)

// statusTimeout outlasts an election.
const statusTimeout = 12 * time.Second

// A Status is how a cluster is.
type Status struct {
	Healthy     bool         `json:"healthy"` // every node is up with disk space, and all data has its replicas
	Rebalancing bool         `json:"rebalancing"`
	Problems    []string     `json:"problems"` // in plain words, with their remedies
	Nodes       []NodeStatus `json:"nodes"`
	Data        []DataStatus `json:"data"`
}

// A NodeStatus is how one node is.
type NodeStatus struct {
	Name     string `json:"name"`
	State    string `json:"state"` // up, draining or down
	Role     string `json:"role"`
	Replicas int    `json:"replicas"`
	Owns     int    `json:"owns"` // partitions
}

// A DataStatus is how a namespace is, or Grid's own data.
type DataStatus struct {
	Name            string `json:"name"`
	Parts           int    `json:"parts"`
	Replicas        int    `json:"replicas"`
	UnderReplicated []int  `json:"under_replicated"`
	Unavailable     []int  `json:"unavailable"`
	Moving          int    `json:"moving"`
}

// Status finds out how the cluster is. A store that does not answer is a finding, not an error.
func (c Cluster) Status(ctx context.Context) (Status, error) {
	brief, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	s, err := c.survey(brief)
	status := Status{Problems: []string{}, Data: []DataStatus{}}
	if err != nil {
		s.groups = nil
		status.complain("The store does not answer, so nothing can be read, written or submitted. It needs most of its nodes up, with disk space.")
	}
	status.addNodes(&s)
	for _, g := range s.groups {
		status.addData(&s, g)
		c.countOwners(g, status.Nodes)
	}
	status.Healthy, status.Rebalancing = len(status.Problems) == 0, !s.settled()
	return status, context.Cause(ctx)
}

func (st *Status) complain(format string, args ...any) {
	st.Problems = append(st.Problems, fmt.Sprintf(format, args...))
}

func (st *Status) addNodes(s *survey) {
	for _, m := range s.members {
		n := NodeStatus{Name: m.Name, State: "up", Role: "stores and computes", Replicas: s.held(m.Name)}
		if m.Draining {
			n.State = "draining"
		}
		if m.ComputeOnly {
			n.Role = "computes"
		} else if m.External {
			n.Role = "serves and computes"
		}
		if st.Nodes = append(st.Nodes, n); m.Full {
			st.complain("The disk of node %s is nearly full, so it takes no more data. Free some space there, or remove datasets or records.", m.Name)
		}
	}
	for _, n := range s.nodes {
		if !n.Removed && s.down(n.Name) {
			st.Nodes = append(st.Nodes, NodeStatus{Name: n.Name, State: "down", Role: "stores and computes", Replicas: s.held(n.Name)})
			st.complain("Node %s is down. Start it again, or if it is gone for good run gridctl node remove %[1]s.", n.Name)
		}
	}
	slices.SortFunc(st.Nodes, func(a, b NodeStatus) int { return cmp.Compare(a.Name, b.Name) })
	if len(s.members) > 0 && !slices.ContainsFunc(s.members, func(m cluster.Member) bool { return !m.ComputeOnly }) {
		st.complain("Only compute-only nodes are up, so there are no runs and no caches. Start a node without --compute-only.")
	}
}

func (st *Status) addData(s *survey, g store.Group) {
	d := DataStatus{Name: describe(g), Parts: len(g.Streams), Replicas: g.Streams[0].Want, UnderReplicated: []int{}, Unavailable: []int{}, Moving: moving(g)}
	least := d.Replicas
	for i, r := range g.Streams {
		if health := healthOf(r); health == Unavailable {
			d.Unavailable = append(d.Unavailable, i)
		} else if health == UnderReplicated {
			d.UnderReplicated, least = append(d.UnderReplicated, i), min(least, len(r.Current))
		}
	}
	st.Data = append(st.Data, d)

	if n := len(d.Unavailable); n > 0 {
		st.complain("Of %s, %d of %d parts are unavailable: a leader is being elected, which takes up to 10 s, or most of their replicas are down.", d.Name, n, d.Parts)
	}
	if n := len(d.UnderReplicated); n > 0 {
		remedy := ""
		if nodes := s.storing(); len(s.nodes) > 0 && nodes < d.Replicas {
			remedy = fmt.Sprintf(" Only %d nodes store data, so start another with --join.", nodes)
		}
		st.complain("Of %s, %d of %d parts are under-replicated, with as few as %d of %d replicas up to date.%s", d.Name, n, d.Parts, least, d.Replicas, remedy)
	}
}

func (c Cluster) countOwners(g store.Group, nodes []NodeStatus) {
	if g.Namespace == nil {
		return
	}
	for partition := range g.Namespace.Partitions {
		if owner, ok := c.Roster.First(c.Catalog.Owners(g.Namespace, partition)); ok {
			if i := slices.IndexFunc(nodes, func(n NodeStatus) bool { return n.Name == owner.Name }); i >= 0 {
				nodes[i].Owns++
			}
		}
	}
}

func describe(g store.Group) string {
	if g.Namespace == nil {
		return "the catalog, runs, plugins and datasets"
	}
	return "namespace " + g.Namespace.Name
}
