package coordinator

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/store"
)

const (
	adoptEvery = 5 * time.Second

	// settleTime lets the beats of live nodes arrive before a new node takes their runs for orphans.
	settleTime = time.Second
)

// AdoptOrphans takes over the runs whose coordinator is gone, now and whenever a node leaves,
// until the coordinator is closed. The node must be on the roster.
func (c *Coordinator) AdoptOrphans() {
	c.wg.Go(func() {
		timer := time.NewTimer(settleTime)
		defer timer.Stop()
		if c.Self.Lone {
			timer.Reset(0)
		}
		var changed <-chan struct{}
		for {
			select {
			case <-c.ctx.Done():
				return
			case <-changed:
			case <-timer.C:
			}
			_, changed = c.Roster.Members()
			if err := c.adoptAll(c.ctx); err != nil && c.ctx.Err() == nil {
				c.Log.Warn("could not look for orphaned runs", "err", err)
			}
			timer.Reset(adoptEvery)
		}
	})
}

func (c *Coordinator) adoptAll(ctx context.Context) error {
	ids, err := c.Store.Untidied(ctx)
	for _, id := range ids {
		if _, elsewhere := c.find(id); elsewhere == nil {
			continue
		}
		if problem := c.adopt(ctx, id); !errors.Is(problem, store.ErrNotFound) && !errors.Is(problem, store.ErrFenced) {
			err = errors.Join(err, problem)
		}
	}
	return err
}

func (c *Coordinator) adopt(ctx context.Context, id string) error {
	record, err := c.Store.Run(ctx, id)
	if err != nil || (record.Holder != c.Self.ID && c.Roster.Alive(record.Holder)) {
		return err
	}
	spec, err := c.Store.Spec(ctx, id)
	if err != nil {
		return err
	}
	if record.State.Over() {
		c.tidy(ctx, spec, record.State)
		return nil
	}
	r := c.newRun(spec)
	r.adopted, r.record.Submitted = true, record.Submitted
	if !c.reserve(r) {
		return nil
	}
	record.Run = r.snapshot()
	claim, err := c.Store.Adopt(ctx, record, c.Self.ID)
	if err != nil {
		c.forget(r)
		return err
	}
	c.Log.Info("adopted a run", "run", id)
	c.launch(r, claim)
	return nil
}
