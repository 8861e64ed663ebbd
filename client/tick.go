package client

import (
	"context"
	"time"

	"github.com/grid/grid/internal/cron"
)

// A Tick is an entry of a schedule's history: one tick, or a stretch of them that were not run.
// Its main fields are:
//
//	Scheduled time.Time // in the schedule's zone
//	State     TickState
//	Duration  float64   // of its run or statement, in seconds
//	Run       string    // the id for Attach; none for a statement
//	Changed   int64     // the records that a statement wrote
//	Error     string
//	Count     int64     // of the ticks in a stretch,
//	Last      time.Time // and the last of them
type Tick = cron.Tick

// A TickState is how far a tick has come.
type TickState = cron.State

// A tick that is run goes through the states of a run. The last two are of those that are not.
const (
	TickQueued    = cron.Queued
	TickRunning   = cron.Running
	TickSucceeded = cron.Succeeded
	TickFailed    = cron.Failed
	TickCanceled  = cron.Canceled
	TickSkipped   = cron.Skipped
	TickMissed    = cron.Missed
)

// NextTimes returns the first n times of a spec, in a zone, after some time.
func NextTimes(spec, zone string, after time.Time, n int) ([]time.Time, error) {
	parsed, err := cron.ParseSpec(spec, zone, after)
	if err != nil {
		return nil, err
	}
	return parsed.Upcoming(after, max(n, 0)), nil
}

// ScheduleHistory returns the latest entries of a schedule's history, newest first.
// A limit of zero means all that are kept.
func (c *Client) ScheduleHistory(ctx context.Context, name string, limit int) ([]Tick, error) {
	return c.table().History(ctx, name, limit)
}

// TriggerSchedule adds a tick for a time, or if that is zero for now, even to a paused schedule.
// It returns the tick once that has a run or has failed, or at once if it is queued behind another
// or is a SQL statement.
func (c *Client) TriggerSchedule(ctx context.Context, name string, at time.Time) (Tick, error) {
	return c.table().Trigger(ctx, name, cron.MomentOf(at))
}

// BackfillSchedule adds a tick for each of the spec's times from one up to and including another,
// or if that is zero up to now.
func (c *Client) BackfillSchedule(ctx context.Context, name string, from, to time.Time) ([]Tick, error) {
	return c.table().Backfill(ctx, name, cron.MomentOf(from), cron.MomentOf(to))
}

// AwaitTicks returns ticks of a schedule once all are over, with their files written.
func (c *Client) AwaitTicks(ctx context.Context, name string, ticks ...Tick) ([]Tick, error) {
	return c.table().Await(ctx, name, ticks)
}
