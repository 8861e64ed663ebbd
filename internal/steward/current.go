package steward

import (
	"context"
	"fmt"
	"slices"
)

// Current returns an error if some of a node's replicas are behind their leaders.
func (c Cluster) Current(ctx context.Context, name string) error {
	groups, err := c.Store.Survey(ctx, nil)
	s, behind := survey{groups: groups}, 0
	for r := range s.streams() {
		if r.Leader != "" && !r.Moving && slices.Contains(r.Holders, name) && !slices.Contains(r.Current, name) {
			behind++
		}
	}
	if behind > 0 {
		return fmt.Errorf("%d are behind", behind)
	}
	return err
}
