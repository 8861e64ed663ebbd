package steward

import (
	"context"
	"slices"

	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

// AwaitCurrent waits until a node's replicas have caught up with the leaders that there are, or the context ends.
func (c Cluster) AwaitCurrent(ctx context.Context, name string) {
	behind := func(r store.Replicas) bool {
		return r.Leader != "" && !r.Moving && slices.Contains(r.Holders, name) && !slices.Contains(r.Current, name)
	}
	for more := true; more; more = wait.For(ctx, pollEvery) == nil {
		groups, err := c.Store.Survey(ctx, nil)
		if err == nil && !slices.ContainsFunc(groups, func(g store.Group) bool { return slices.ContainsFunc(g.Streams, behind) }) {
			return
		}
	}
}
