package steward

import (
	"context"
	"slices"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/store"
)

// A Health is how a stream's replicas are.
type Health string

// The healths, from worst to best.
const (
	Unavailable     Health = "unavailable"
	UnderReplicated Health = "under-replicated"
	Moving          Health = "moving"
	Sound           Health = "sound"
)

func healthOf(r store.Replicas) Health {
	switch {
	case r.Leader == "" || len(r.Current) <= r.Want/2:
		return Unavailable
	case len(r.Current) < r.Want:
		return UnderReplicated
	case r.Moving:
		return Moving
	}
	return Sound
}

// A PartitionMap says where the partitions of a namespace are.
type PartitionMap struct {
	Namespace  cacheop.Namespace `json:"namespace"`
	Partitions []PartitionStatus `json:"partitions"`
}

// A PartitionStatus is how one partition is.
type PartitionStatus struct {
	Health  Health   `json:"health"`
	Owner   string   `json:"owner"`             // empty if none of its nodes is alive
	Backups []string `json:"backups,omitempty"` // that are alive
	Down    []string `json:"down,omitempty"`
}

// Partitions maps every namespace.
func (c Cluster) Partitions(ctx context.Context) ([]PartitionMap, error) {
	s, err := c.survey(ctx)
	if err != nil {
		return nil, err
	}
	var maps []PartitionMap
	for _, g := range s.groups {
		if g.Namespace == nil {
			continue
		}
		m := PartitionMap{Namespace: g.Namespace.Namespace}
		for i, r := range g.Streams[:g.Namespace.Partitions] {
			m.Partitions = append(m.Partitions, c.partitionStatus(r, c.Catalog.Owners(g.Namespace, i)))
		}
		maps = append(maps, m)
	}
	return maps, nil
}

func (c Cluster) partitionStatus(r store.Replicas, owners []string) PartitionStatus {
	p := PartitionStatus{Health: healthOf(r)}
	if owner, ok := c.Roster.First(owners); ok {
		p.Owner = owner.Name
	}
	for _, name := range slices.Sorted(slices.Values(owners)) {
		if _, alive := c.Roster.Find(name); !alive {
			p.Down = append(p.Down, name)
		} else if name != p.Owner {
			p.Backups = append(p.Backups, name)
		}
	}
	return p
}
