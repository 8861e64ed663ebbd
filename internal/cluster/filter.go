package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Filter picks the nodes that may run some jobs.
type Filter struct {
	Platform string
	Labels   map[string]string
	Only     string // a member's id
	Keepers  bool   // the nodes that keep partitions, in place of those of a platform
}

// Allows reports whether the member passes.
func (f Filter) Allows(m Member) bool {
	if f.Keepers {
		return !m.ComputeOnly
	}
	return m.Platform == f.Platform && m.Has(f.Labels) && (f.Only == "" || f.Only == m.ID)
}

// Eligible returns the live members that pass the filter, or an error that says why none does.
// It leaves out those that are draining, unless all are.
func (r *Roster) Eligible(f Filter) ([]Member, error) {
	all, _ := r.Members()
	members := slices.DeleteFunc(slices.Clone(all), func(m Member) bool { return !f.Allows(m) })
	switch {
	case slices.ContainsFunc(members, func(m Member) bool { return !m.Draining }):
		return slices.DeleteFunc(members, func(m Member) bool { return m.Draining }), nil
	case len(members) > 0:
		return members, nil
	case len(all) == 0:
		return nil, errors.New("no node is alive; start one with gridctl node")
	case !slices.ContainsFunc(all, func(m Member) bool { return m.Platform == f.Platform }):
		goos, goarch, _ := strings.Cut(all[0].Platform, "/")
		return nil, fmt.Errorf("the plugin is built for %s, but the nodes run %s; build it with GOOS=%s GOARCH=%s",
			f.Platform, all[0].Platform, goos, goarch)
	default:
		return nil, fmt.Errorf("no live node has the labels %s; gridctl nodes shows theirs", FormatLabels(f.Labels))
	}
}

// FormatLabels writes labels as the command line takes them.
func FormatLabels(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}
