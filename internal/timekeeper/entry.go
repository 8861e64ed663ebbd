package timekeeper

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/store"
)

// An entry is what a term knows of one schedule.
type entry struct {
	term *term
	name string

	// The term's lock guards these.
	news news
	due  time.Time // zero while it waits for no tick

	mu     sync.Mutex // held through a step
	agenda store.Agenda
	duties map[duty]context.CancelFunc
}

// news is what an entry has yet to take into account.
type news struct {
	woken   bool          // a step is on its way
	doubted bool          // the schedule must be read again
	written uint64        // the revision of a change that it may not know
	read    *store.Agenda // as the term found it at its start
}

// step decides on the schedule's ticks, after a change if there is one, records the decisions and sets
// about them. It tries until that is done or the context ends.
func (e *entry) step(ctx context.Context, change func(*cron.Progress)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for failed := false; ctx.Err() == nil; failed = true {
		switch err := e.try(ctx, change, failed); {
		case err == nil:
			return
		case errors.Is(err, store.ErrNotFound):
			e.agenda = store.Agenda{}
			e.assign(cron.Progress{})
			e.term.forget(e)
			return
		case !errors.Is(err, store.ErrMoved):
			e.term.bear("could not advance a schedule", err, "schedule", e.name)
		}
	}
}

func (e *entry) try(ctx context.Context, change func(*cron.Progress), failed bool) error {
	t := e.term
	end, err := t.steps.take(ctx)
	if err != nil {
		return err
	}
	defer end()
	if err := e.refresh(ctx, failed); err != nil {
		return err
	}
	before := e.agenda.Progress
	p, err := e.agenda.Planner(time.Now())
	if err != nil {
		t.Log.Error("a schedule cannot fire on this node", "schedule", e.name, "err", err)
		return nil
	}
	if change != nil {
		change(p.Progress)
	}
	if !t.Self.Background {
		p.Fire(t.Self.Started)
	}
	if p.Start(); !p.Equal(before) {
		if e.agenda, err = t.Conn.Store.SetProgress(ctx, e.agenda, *p.Progress); err != nil {
			return err
		}
		t.countTicks(before, *p.Progress)
	}
	if next, ok := p.Next(); ok {
		t.setDue(e, next)
	}
	e.assign(before)
	return nil
}

// refresh reads the schedule, unless there is no reason to think that it has changed.
func (e *entry) refresh(ctx context.Context, failed bool) error {
	n := e.term.takeNews(e)
	if e.agenda.ID == "" && n.read != nil {
		e.agenda = *n.read
	}
	if !failed && !n.doubted && e.agenda.ID != "" && e.agenda.Knows(n.written) {
		return nil
	}
	agenda, err := e.term.Conn.Store.Agenda(ctx, e.name)
	if err == nil {
		e.agenda = agenda
	}
	return err
}

// A duty is something to be done about an open tick.
type duty struct {
	schedule string // its id
	tick     int64
	kind     dutyKind
}

type dutyKind uint8

const (
	carryOut dutyKind = iota
	cancelRun
	notify
)

// assign starts the duties that the progress calls for, and stops all others. before is the progress
// as this node found it.
func (e *entry) assign(before cron.Progress) {
	wanted := map[duty]context.CancelFunc{}
	for _, tick := range e.agenda.Progress.Open {
		want := func(kind dutyKind, do func(*firing, context.Context)) {
			d := duty{e.agenda.ID, tick.Number, kind}
			if wanted[d] = e.duties[d]; wanted[d] == nil {
				wanted[d] = e.start(do, &firing{term: e.term, entry: e, Schedule: e.agenda.Schedule, tick: tick, fresh: !before.Awaits(tick.Run)})
			}
			delete(e.duties, d)
		}
		switch {
		case tick.Webhook == cron.WebhookPending:
			want(notify, (*firing).notify)
		case tick.State != cron.Running:
		case tick.Run == "":
			want(carryOut, (*firing).carryOutStatement)
		case tick.Replaced():
			want(cancelRun, (*firing).cancelRun)
			fallthrough
		default:
			want(carryOut, (*firing).carryOut)
		}
	}
	for _, stop := range e.duties {
		stop()
	}
	e.duties = wanted
}

func (e *entry) start(do func(*firing, context.Context), on *firing) context.CancelFunc {
	ctx, stop := context.WithCancel(e.term.ctx)
	e.term.crew.Go(func() {
		e.term.working.Add(1)
		defer e.term.working.Add(-1)
		do(on, ctx)
	})
	return stop
}
