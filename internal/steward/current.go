package steward

import (
	"context"
	"fmt"
	"slices"
)

// Current returns an error if some of a node's replicas are behind their leaders.
func (c Cluster) Current(ctx context.Context, name string, own Own) error {
	groups, err := c.Store.Survey(ctx, nil)
	var behind []error
	for _, g := range groups {
		for _, r := range g.Streams {
			led := r.Leader != "" && !r.Moving && slices.Contains(r.Holders, name)
			if led && !slices.Contains(r.Current, name) {
				behind = append(behind, fmt.Errorf("stream %s lags", r.Stream()))
			} else if g.Namespace != nil && g.Namespace.Memory && (led || own.Patient) {
				behind = append(behind, own.Check(r.Stream()))
			}
		}
	}
	if behind = slices.DeleteFunc(behind, func(err error) bool { return err == nil }); len(behind) > 0 {
		return fmt.Errorf("%d are behind: %w", len(behind), behind[0])
	}
	return err
}

// Own is what a node's server says of its replicas. A leader takes one for current when it has the
// log, but one in memory may then have yet to fetch its records.
type Own struct {
	Check   func(stream string) error
	Patient bool // wait also for those without a leader, who may never get one
}
