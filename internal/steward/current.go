package steward

import (
	"context"
	"fmt"
	"slices"
)

// Current returns an error if some of a node's replicas are behind their leaders.
func (c Cluster) Current(ctx context.Context, name string, own Own) error {
	groups, err := c.Store.Survey(ctx, nil)
	behind := 0
	for _, g := range groups {
		for _, r := range g.Streams {
			led := r.Leader != "" && !r.Moving && slices.Contains(r.Holders, name)
			empty := g.Namespace != nil && g.Namespace.Memory && own.Unsound(r.Stream())
			if (led && !slices.Contains(r.Current, name)) || (empty && (led || own.Patient)) {
				behind++
			}
		}
	}
	if behind > 0 {
		return fmt.Errorf("%d are behind", behind)
	}
	return err
}

// Own is what a node's server says of its replicas. A leader takes one for current when it has the
// log, but one in memory may then have yet to fetch its records.
type Own struct {
	Unsound func(stream string) bool
	Patient bool // wait also for those without a leader, who may never get one
}
