package sql

import (
	"fmt"
	"slices"
)

// reach returns the partitions of a table that the statement may read.
func (s *session) reach(t *schema) ([]int, error) {
	if t.Cache.Replicated || t.foreign != nil {
		return []int{0}, nil
	}
	partitions, err := s.preference.Partitions(t.Cache.Partitions())
	if err != nil {
		return nil, fmt.Errorf("cache %s: %w", t.Cache.Name, err)
	}
	if s.preference.Strict() { // this names all the partitions that its nodes lack
		if _, err := s.Router.Locations(t.cache, partitions, s.query.Prefer); err != nil {
			return nil, err
		}
	}
	if !s.query.Local {
		return partitions, nil
	}
	return slices.DeleteFunc(partitions, func(partition int) bool {
		owner, ok := s.Router.Roster.First(s.Router.Catalog.Owners(t.cache.Space, partition))
		return !ok || owner.ID != s.Self.ID
	}), nil
}

// finalTask returns the part of the query that this node runs last.
func (s *selection) finalTask() (final task, err error) {
	final = task{Query: s.plan.Final, Partitions: make([][]int, len(s.tables))}
	for i, t := range s.tables {
		if final.Partitions[i], err = s.reach(t); err != nil {
			break
		}
	}
	return final, err
}
