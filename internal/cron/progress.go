package cron

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/job"
)

// A State is how far a tick has come.
type State string

// A tick that is run goes through the states of a run. The last two are of those that are not.
const (
	Queued    = State(job.RunQueued)
	Running   = State(job.RunRunning)
	Succeeded = State(job.RunSucceeded)
	Failed    = State(job.RunFailed)
	Canceled  = State(job.RunCanceled)

	Skipped State = "skipped"
	Missed  State = "missed"
)

// A Cause is why there is a tick.
type Cause string

// The causes.
const (
	BySpec     Cause = "spec"
	ByCatchUp  Cause = "catch-up"
	ByTrigger  Cause = "trigger"
	ByBackfill Cause = "backfill"
)

// WebhookPending is the [Tick.Webhook] of a failure that has yet to be told.
const WebhookPending = "pending"

const maxError = 1 << 10

// A Tick is an entry of a schedule's history: one tick, or a stretch of them that were not run.
type Tick struct {
	Scheduled time.Time `json:"scheduled"`
	State     State     `json:"state"`
	Duration  float64   `json:"duration"` // of its run or statement, in seconds
	Run       string    `json:"run"`      // none for a statement
	Error     string    `json:"error"`
	Changed   int64     `json:"changed,omitempty"` // the records that its statement wrote

	Count  int64     `json:"count"`
	Last   time.Time `json:"last,omitzero"`    // of a stretch
	Reason string    `json:"reason,omitempty"` // why it was not run, or is cancelled

	Cause   Cause     `json:"cause"`
	Started time.Time `json:"started,omitzero"`
	Webhook string    `json:"webhook,omitempty"` // pending, delivered, or why not
	Number  int64     `json:"number"`            // of the entry, from 1
	Claim   Claim     `json:"claim,omitzero"`    // while its statement runs
}

// Over reports whether the state is final.
func (t Tick) Over() bool { return t.State != Queued && t.State != Running }

// Replaced reports whether the tick's run is to be cancelled.
func (t Tick) Replaced() bool { return t.State == Running && t.Reason == reasonReplaced }

// In returns the tick with its times in a zone.
func (t Tick) In(zone *time.Location) Tick {
	for _, at := range []*time.Time{&t.Scheduled, &t.Last, &t.Started} {
		if !at.IsZero() {
			*at = at.In(zone)
		}
	}
	return t
}

func (t Tick) last() time.Time {
	if t.Count > 1 {
		return t.Last
	}
	return t.Scheduled
}

// Progress is what has become of a schedule's ticks. It is stored whole, by compare-and-set, before
// anything is done about it.
type Progress struct {
	Schedule string    `json:"schedule"` // its id
	Cursor   time.Time `json:"cursor"`   // every tick up to here has an entry
	Entries  int64     `json:"entries"`  // so far

	Open   []Tick `json:"open,omitempty"`   // with something left to do, oldest first
	Closed []Tick `json:"closed,omitempty"` // the latest of the others
	Pages  int    `json:"pages,omitempty"`  // into which the store has moved earlier ones
}

// Clone returns a copy that can be changed.
func (p Progress) Clone() Progress {
	p.Open, p.Closed = slices.Clone(p.Open), slices.Clone(p.Closed)
	return p
}

// Equal reports whether a clone is still as the original.
func (p Progress) Equal(other Progress) bool {
	return p.Cursor.Equal(other.Cursor) && slices.Equal(p.Open, other.Open) && slices.Equal(p.Closed, other.Closed)
}

// History returns the entries that the progress holds and some earlier ones, newest first.
func (p Progress) History(earlier ...Tick) []Tick {
	ticks := slices.Concat(p.Open, p.Closed, earlier)
	slices.SortFunc(ticks, func(a, b Tick) int { return cmp.Compare(b.Number, a.Number) })
	return ticks
}

// Awaits reports whether a run is that of a tick whose end is not yet recorded.
func (p Progress) Awaits(run string) bool {
	return slices.ContainsFunc(p.Open, func(t Tick) bool { return t.Run == run && t.State == Running })
}

// An Ending is how a running tick ended.
type Ending struct {
	State    State
	Err      error
	Duration time.Duration
	Changed  int64
	NoRun    bool // it could not be submitted
	Notify   bool // a failure is to be told
}

// End records the end of a running tick, unless that has been done.
func (p *Progress) End(number int64, e Ending) {
	p.change(func(t *Tick) {
		if t.Number != number || t.State != Running {
			return
		}
		if t.State, t.Duration = e.State, e.Duration.Round(time.Millisecond).Seconds(); e.State != Canceled {
			t.Reason = ""
		}
		t.Changed, t.Claim = e.Changed, Claim{}
		if e.NoRun {
			t.Run = ""
		}
		if e.Err != nil {
			t.Error = clip(e.Err.Error())
		}
		if e.Notify && e.State == Failed {
			t.Webhook = WebhookPending
		}
	})
}

// Notified records what came of telling a failure, unless that has been done.
func (p *Progress) Notified(number int64, outcome string) {
	p.change(func(t *Tick) {
		if t.Number == number && t.Webhook == WebhookPending {
			t.Webhook = clip(outcome)
		}
	})
}

// change hands over each open tick, and closes those with nothing left to do.
func (p *Progress) change(change func(*Tick)) {
	open := p.Open[:0]
	for _, t := range p.Open {
		if change(&t); t.Over() && t.Webhook != WebhookPending {
			p.Closed = append(p.Closed, t)
		} else {
			open = append(open, t)
		}
	}
	p.Open = open
}

func (p *Progress) number(t Tick) Tick {
	p.Entries++
	t.Number = p.Entries
	return t
}

func clip(text string) string {
	if len(text) > maxError {
		return strings.ToValidUTF8(text[:maxError], "") + "…"
	}
	return text
}
