// Package steward looks after a cluster's nodes and replicas: it says how they are, spreads the
// replicas evenly, and drains and removes nodes.
//
// It decides only where replicas should be. JetStream copies them, and drops an old one when the new
// has caught up. Each step follows from a fresh survey, so a steward that dies leaves nothing half done.
package steward

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/store"
)

// A Cluster is one process's access to a cluster.
type Cluster struct {
	Bus     *bus.Bus
	Roster  *cluster.Roster
	Store   *store.Store
	Catalog *catalog.Catalog
}

// A survey is a cluster as it was just found.
type survey struct {
	members []cluster.Member
	nodes   []store.Node // none unless the nodes are a cluster of servers
	groups  []store.Group
}

func (c Cluster) survey(ctx context.Context) (s survey, err error) {
	if s.nodes, err = c.Store.Nodes(ctx); err == nil {
		s.groups, err = c.Store.Survey(ctx, s.nodes)
	}
	s.members, _ = c.Roster.Members()
	for r := range s.streams() {
		r.Current = slices.DeleteFunc(r.Current, s.down) // the roster knows sooner
	}
	return s, err
}

func (s *survey) streams() iter.Seq[*store.Replicas] {
	return func(yield func(*store.Replicas) bool) {
		for _, g := range s.groups {
			for i := range g.Streams {
				if !yield(&g.Streams[i]) {
					return
				}
			}
		}
	}
}

func (s *survey) member(name string) (cluster.Member, bool) {
	return find(s.members, func(m cluster.Member) bool { return m.Name == name })
}

func (s *survey) node(name string) (store.Node, bool) {
	return find(s.nodes, func(n store.Node) bool { return n.Name == name })
}

func find[T any](list []T, match func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i], true
	}
	return found, false
}

// down reports whether a name is that of a node that stores data and is not running.
func (s *survey) down(name string) bool {
	_, known := s.node(name)
	_, alive := s.member(name)
	return known && !alive
}

// held counts a node's replicas.
func (s *survey) held(name string) (n int) {
	for r := range s.streams() {
		if slices.Contains(r.Holders, name) {
			n++
		}
	}
	return n
}

// storing counts the nodes that store data, up or down.
func (s *survey) storing() (count int) {
	for _, n := range s.nodes {
		if !n.Removed {
			count++
		}
	}
	return count
}

// takers returns the nodes that can take replicas now.
func (s *survey) takers() (names []string) {
	for _, n := range s.nodes {
		if m, alive := s.member(n.Name); alive && !n.Drained && !n.Removed && !m.Draining && !m.Full {
			names = append(names, n.Name)
		}
	}
	return names
}

// moves returns what a group's replicas should do next. A stream that lacks one is left as it is,
// and nothing is evened out while a node is away, since it may be back.
func (s *survey) moves(g store.Group) []affinity.Move {
	var drained []string
	takers, away := s.takers(), false
	for _, n := range s.nodes {
		if n.Drained {
			drained = append(drained, n.Name)
		}
		away = away || (!n.Removed && !n.Drained && s.down(n.Name))
	}
	holders := make([][]string, len(g.Streams))
	for i, r := range g.Streams {
		if holders[i] = r.Holders; r.Moving || r.Leader == "" {
			return nil
		}
	}
	return slices.DeleteFunc(affinity.Moves(holders, takers, drained), func(m affinity.Move) bool {
		return !g.Streams[m.Partition].Whole() || (away && !slices.Contains(drained, m.From))
	})
}

// owners returns a namespace's owners as they should be now. Until its replicas have settled they
// keep their order, so that a partition changes hands only if it must.
func (s *survey) owners(g store.Group) [][]string {
	owners, settled := slices.Clone(g.Namespace.Owners), len(s.moves(g)) == 0
	for i, r := range g.Streams {
		if settled = settled && r.Whole(); r.Leader == "" || r.Moving {
			continue
		}
		rank := func(name string) uint { return uint(slices.Index(owners[i], name)) } // a new holder comes last
		owners[i] = slices.SortedFunc(slices.Values(r.Holders), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	}
	if settled {
		return affinity.Owners(owners)
	}
	return owners
}

// misowned reports whether a namespace's entry is behind its replicas.
func (s *survey) misowned(g store.Group) bool {
	return g.Namespace != nil && len(s.nodes) > 0 && !slices.EqualFunc(s.owners(g), g.Namespace.Owners, slices.Equal)
}

// led reports whether every stream that can have a leader has one, so that its replicas are known.
func (s *survey) led() bool {
	for _, g := range s.groups {
		for i, r := range g.Streams {
			if r.Leader == "" && !s.hangsOnOne(g, i) {
				return false
			}
		}
	}
	return true
}

// hangsOnOne reports whether a bucket is unavailable because it cannot do without a node that is down.
func (s *survey) hangsOnOne(g store.Group, bucket int) bool {
	r := g.Streams[bucket]
	return g.Namespace != nil && r.Want <= 2 && r.Leader == "" && slices.ContainsFunc(g.Namespace.Owners[bucket], s.down)
}

// whole reports whether every stream has all its replicas.
func (s *survey) whole() bool {
	for r := range s.streams() {
		if !r.Whole() {
			return false
		}
	}
	return true
}

// settled reports whether nothing is moving, or about to.
func (s *survey) settled() bool {
	return !slices.ContainsFunc(s.groups, func(g store.Group) bool { return moving(g) > 0 || len(s.moves(g)) > 0 || s.misowned(g) })
}

func moving(g store.Group) (n int) {
	for _, r := range g.Streams {
		if r.Moving {
			n++
		}
	}
	return n
}
