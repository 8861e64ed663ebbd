package cron

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/grid/grid/internal/ident"
)

const (
	// maxLate is how long a tick may wait for a node that is up, as through an election, before it is missed.
	maxLate = time.Minute

	// MaxCatchUp is how many missed ticks are run.
	MaxCatchUp = 100

	// MaxOpen is how many of a schedule's ticks may be waiting or running.
	MaxOpen = 1000

	// maxBusy is how many may be running, or telling of their failure.
	maxBusy = 64
)

// Why a tick was not run.
const (
	reasonAbsent   = "no node fired it in time"
	reasonOverlap  = "an earlier run was not over"
	reasonFull     = "too many ticks were waiting"
	reasonReplaced = "a later tick replaced it"
	reasonPaused   = "the schedule was paused"
)

// A Planner changes the progress of a schedule as of some moment.
type Planner struct {
	*Progress
	Schedule Schedule
	Spec     Spec
	Now      time.Time
}

// cursor returns the time after which ticks have yet to be decided on.
func (p Planner) cursor() time.Time {
	if p.Cursor.After(p.Schedule.Since) {
		return p.Cursor
	}
	return p.Schedule.Since
}

// Next returns when Fire will have something to do, which is never for a paused schedule.
func (p Planner) Next() (at time.Time, ok bool) { return p.Spec.Next(p.cursor()), !p.Schedule.Paused }

// Fire decides on the ticks that are due, for a node that has been up since some time.
func (p Planner) Fire(up time.Time) {
	if next, ok := p.Next(); !ok || next.After(p.Now) {
		return
	}
	due := p.Spec.Latest(p.cursor(), p.Now, MaxCatchUp)
	for i, at := range due {
		if cause, runs := p.admits(at, up, i == len(due)-1); runs {
			p.passOver(at.Add(-time.Second), Missed, reasonAbsent)
			p.take(at, cause)
		}
	}
	p.passOver(p.Now, Missed, reasonAbsent)
}

// admits applies the policy for missed ticks. Where ticks may not wait for each other, one has been
// missed as soon as the next is due.
func (p Planner) admits(at, up time.Time, latest bool) (_ Cause, runs bool) {
	s, age := p.Schedule, p.Now.Sub(at)
	switch inTime := age <= maxLate && !at.Before(up); {
	case inTime && (latest || s.Overlap == OverlapQueue || s.Overlap == OverlapAllow):
		return BySpec, true
	case s.Missed == CatchUpAll:
		return ByCatchUp, age <= s.Window
	}
	return BySpec, latest && s.Missed == CatchUpLatest
}

// take applies the policy for overlap. Ticks that make up for the past neither displace others nor
// are displaced: they wait their turn.
func (p Planner) take(at time.Time, cause Cause) {
	rival := func(t Tick) bool { return cause == BySpec && !t.Over() && (t.Cause == BySpec || t.Cause == ByTrigger) }
	switch {
	case p.Schedule.Overlap == OverlapSkip && slices.ContainsFunc(p.Open, rival):
		p.passOver(at, Skipped, reasonOverlap)
		return
	case p.Schedule.Overlap == OverlapReplace:
		p.displace(rival, reasonReplaced)
	}
	if len(p.Open) >= MaxOpen {
		p.passOver(at, Skipped, reasonFull)
		return
	}
	p.enqueue(at, cause)
	p.Cursor = at.UTC()
}

func (p Planner) displace(which func(Tick) bool, reason string) {
	p.change(func(t *Tick) {
		if !which(*t) {
			return
		}
		if t.Reason = reason; t.State == Queued {
			t.State = Skipped
		}
	})
}

func (p Planner) enqueue(at time.Time, cause Cause) {
	p.Open = append(p.Open, p.number(Tick{Scheduled: at.UTC(), State: Queued, Count: 1, Cause: cause}))
}

// passOver accounts for the ticks up to a time as not run. A stretch that goes on stays one entry.
func (p Planner) passOver(until time.Time, state State, reason string) {
	from := p.cursor()
	count := p.Spec.Count(from, until)
	if count == 0 {
		return
	}
	i := slices.IndexFunc(p.Closed, func(t Tick) bool {
		return t.Number == p.Entries && t.Cause == BySpec && t.Reason == reason && t.last().Equal(from)
	})
	if i < 0 {
		i = len(p.Closed)
		p.Closed = append(p.Closed, p.number(Tick{Scheduled: p.Spec.Next(from).UTC(), State: state, Reason: reason, Cause: BySpec}))
	}
	p.Cursor = p.Spec.Latest(from, until, 1)[0].UTC()
	if p.Closed[i].Count += count; p.Closed[i].Count > 1 {
		p.Closed[i].Last = p.Cursor
	}
}

// Start gives a run to each queued tick whose turn it is. A backfill goes last.
func (p Planner) Start() {
	var running, busy int
	for _, t := range p.Open {
		if t.State == Running {
			running++
		}
		if t.State != Queued {
			busy++
		}
	}
	for _, backfill := range []bool{false, true} {
		p.change(func(t *Tick) {
			room := busy < maxBusy && (running == 0 || p.Schedule.Overlap == OverlapAllow)
			if room && t.State == Queued && (t.Cause == ByBackfill) == backfill {
				t.State, t.Started, t.Run = Running, p.Now.UTC(), p.runID(*t)
				running, busy = running+1, busy+1
			}
		})
	}
}

// runID is empty for a statement, which has no run.
// It has the present time, by which runs are listed and swept, and not the tick's.
func (p Planner) runID(t Tick) string {
	if p.Schedule.SQL != "" {
		return ""
	}
	return ident.Derive(p.Now, p.Schedule.ID+strconv.FormatInt(t.Number, 10))
}

// Request adds ticks that a user asks for, and returns them. Those whose turn it is are running.
func (p Planner) Request(cause Cause, times []time.Time) (ticks []Tick, err error) {
	if len(p.Open)+len(times) > MaxOpen {
		return nil, fmt.Errorf("%d ticks are waiting or running, and the limit is %d; wait for them, or pause the schedule to drop them", len(p.Open), MaxOpen)
	}
	for _, at := range times {
		p.enqueue(at, cause)
	}
	p.Start()
	for _, t := range p.Open[len(p.Open)-len(times):] {
		ticks = append(ticks, t.In(p.Spec.Zone))
	}
	return ticks, nil
}

// GiveWay accounts for the ticks that the schedule leaves undecided as another version takes its place.
func (p Planner) GiveWay(to Schedule) {
	if to.Since.Equal(p.Schedule.Since) {
		return
	}
	if p.Schedule.Paused {
		p.passOver(to.Since, Skipped, reasonPaused)
		return
	}
	p.passOver(to.Since, Missed, reasonAbsent)
	if to.Paused {
		p.displace(func(t Tick) bool { return t.State == Queued }, reasonPaused)
	}
}
