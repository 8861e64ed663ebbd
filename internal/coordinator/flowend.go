package coordinator

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

// checkFlow stops a step whose flow is over. It was submitted by a coordinator that had been frozen.
func (r *run) checkFlow(ctx context.Context) error {
	if r.spec.Flow == "" {
		return nil
	}
	record, err := r.Store.Run(ctx, r.spec.Flow)
	if errors.Is(err, store.ErrNotFound) || (err == nil && record.State.Over()) {
		return &job.Error{Kind: job.Canceled, Message: "its flow is over"}
	}
	return cmp.Or(context.Cause(ctx), err)
}

// cancelSteps returns when those of the runs that exist are over. It gives up on one that takes long:
// that may wait for the caller to adopt it, and stops by itself then.
func (c *Coordinator) cancelSteps(ctx context.Context, ids []string) error {
	var g errgroup.Group
	g.SetLimit(maxActive)
	for _, id := range slices.Backward(ids) { // or those that are queued would start
		g.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, longestElection)
			defer cancel()
			if _, err := c.Conn.Cancel(ctx, id); !errors.Is(err, store.ErrNotFound) {
				return err
			}
			return nil
		})
	}
	return g.Wait()
}

// endSteps stops what is left of a flow that is over, and returns the owners of its steps' own rows.
func (c *Coordinator) endSteps(ctx context.Context, flow string) (owners []string, _ error) {
	var ids []string
	for entry, err := range c.Store.Journal(ctx, flow) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, runsOf(entry.Steps)...)
	}
	if err := c.cancelSteps(ctx, ids); err != nil {
		return nil, err
	}
	for _, id := range ids {
		switch outcome, err := c.Store.Outcome(ctx, id); {
		case err == nil && len(outcome.Spans) > 0 && outcome.Sink.Cache == "" && !c.Store.Published(ctx, outcome.Sink, id):
			owners = append(owners, id)
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
	}
	return owners, nil
}
