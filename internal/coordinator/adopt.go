package coordinator

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

const (
	adoptEvery = 5 * time.Second

	// settleTime lets the beats of live nodes arrive before a new node takes their runs for orphans.
	settleTime = time.Second
)

// AdoptOrphans takes over the runs that have no coordinator, and hands over the node's own while it
// drains, until the coordinator is closed. The node must be on the roster.
func (c *Coordinator) AdoptOrphans() {
	c.wg.Go(c.adoptRegularly)
	c.wg.Go(c.handOverWhileDraining)
}

func (c *Coordinator) adoptRegularly() {
	if !c.Self.Lone && wait.For(c.ctx, settleTime) != nil {
		return
	}
	for c.ctx.Err() == nil {
		_, changed := c.Roster.Members()
		if err := c.adoptAll(c.ctx); err != nil && c.ctx.Err() == nil {
			c.Log.Warn("could not look for orphaned runs", "err", err)
		}
		select {
		case <-c.ctx.Done():
		case <-changed:
		case <-c.orphaned:
		case <-time.After(adoptEvery):
		}
	}
}

func (c *Coordinator) noteOrphan(*string) {
	select {
	case c.orphaned <- struct{}{}:
	default:
	}
}

// mayAdopt reports whether a run that this node does not coordinate is for it to take. One that it
// holds was dropped for want of the store, and no other node will.
func (c *Coordinator) mayAdopt(record store.Record) bool {
	return record.Holder == c.Self.ID || (!c.Roster.Alive(record.Holder) && !c.draining())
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
	if err != nil || !c.mayAdopt(record) {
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
	r.record.State, r.record.Stages, r.record.Retries = record.State, record.Stages, record.Retries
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
