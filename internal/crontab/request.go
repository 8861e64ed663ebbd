package crontab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

const (
	firstPoll   = 10 * time.Millisecond
	longestPoll = 500 * time.Millisecond
)

// Trigger adds a tick for a time, or if that is zero for now. It returns the tick once that has a run
// or has failed, or at once if it must wait its turn or is a statement.
func (t Table) Trigger(ctx context.Context, name string, at cron.Moment) (cron.Tick, error) {
	ticks, err := t.request(ctx, name, cron.ByTrigger, func(p cron.Planner) ([]time.Time, error) {
		if at.IsZero() {
			return []time.Time{p.Now.Truncate(time.Second)}, nil
		}
		return []time.Time{at.Earliest(p.Spec.Zone)}, nil
	})
	if err == nil {
		ticks, err = t.await(ctx, name, ticks, func(tick cron.Tick) bool {
			return tick.State != cron.Running || tick.Run == "" || t.submitted(ctx, tick)
		})
	}
	if err != nil {
		return cron.Tick{}, err
	}
	return ticks[0], nil
}

func (t Table) submitted(ctx context.Context, tick cron.Tick) bool {
	_, err := t.Store.Run(ctx, tick.Run)
	return err == nil
}

// Backfill adds a tick for each of the spec's times from one to another, or if that is zero to now.
func (t Table) Backfill(ctx context.Context, name string, from, to cron.Moment) ([]cron.Tick, error) {
	return t.request(ctx, name, cron.ByBackfill, func(p cron.Planner) ([]time.Time, error) {
		after, until := from.Earliest(p.Spec.Zone).Add(-time.Nanosecond), p.Now
		if !to.IsZero() && to.Latest(p.Spec.Zone).Before(until) {
			until = to.Latest(p.Spec.Zone)
		}
		switch n := p.Spec.Count(after, until); {
		case n == 0:
			return nil, fmt.Errorf("schedule %q has no past tick in that time; gridctl cron next shows a spec's", name)
		case n > cron.MaxOpen:
			return nil, fmt.Errorf("that time has %d ticks, and the limit is %d; backfill it in parts", n, cron.MaxOpen)
		default:
			return p.Spec.Upcoming(after, int(n)), nil
		}
	})
}

func (t Table) request(ctx context.Context, name string, cause cron.Cause, choose func(cron.Planner) ([]time.Time, error)) (ticks []cron.Tick, err error) {
	now, _, err := t.Store.Clock(ctx)
	if err != nil {
		return nil, err
	}
	defer t.Announce(ctx, name)
	_, err = t.Store.Plan(ctx, name, now, func(p cron.Planner) error {
		if len(ticks) > 0 && slices.ContainsFunc(p.History(), func(k cron.Tick) bool { return same(k, ticks[0]) }) {
			return nil // the write went through, and only its acknowledgement was lost
		}
		times, err := choose(p)
		if err == nil {
			ticks, err = p.Request(cause, times)
		}
		return err
	})
	return ticks, err
}

// same reports whether a tick is what has become of another.
func same(now, was cron.Tick) bool {
	return now.Number == was.Number && now.Cause == was.Cause && now.Scheduled.Equal(was.Scheduled) &&
		(was.Started.IsZero() || now.Started.Equal(was.Started))
}

// Await returns some ticks of a schedule once all are over.
func (t Table) Await(ctx context.Context, name string, ticks []cron.Tick) ([]cron.Tick, error) {
	return t.await(ctx, name, ticks, cron.Tick.Over)
}

func (t Table) await(ctx context.Context, name string, ticks []cron.Tick, done func(cron.Tick) bool) ([]cron.Tick, error) {
	ticks = slices.Clone(ticks)
	for pause := firstPoll; slices.ContainsFunc(ticks, func(tick cron.Tick) bool { return !done(tick) }); pause = min(2*pause, longestPoll) {
		if err := wait.For(ctx, pause); err != nil {
			return nil, err
		}
		if err := t.update(ctx, name, ticks); err != nil && !store.Unreachable(err) {
			return nil, err
		}
	}
	return ticks, nil
}

// update brings ticks up to date. It reads the whole history only for one that has just left the progress.
func (t Table) update(ctx context.Context, name string, ticks []cron.Tick) error {
	a, err := t.Store.Agenda(ctx, name)
	if err != nil {
		return err
	}
	known, whole := a.Progress.History(), false
	for i := 0; i < len(ticks); {
		j := slices.IndexFunc(known, func(k cron.Tick) bool { return same(k, ticks[i]) })
		switch {
		case j >= 0:
			ticks[i] = known[j].In(ticks[i].Scheduled.Location())
			i++
		case ticks[i].Over():
			i++
		case whole:
			return errors.New("the tick is no longer in the schedule's history; gridctl run list shows its run")
		default:
			if known, err = t.Store.History(ctx, a, 0); err != nil {
				return err
			}
			whole = true
		}
	}
	return nil
}
