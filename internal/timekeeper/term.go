package timekeeper

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/grid/grid/internal/crew"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

const (
	// checkEvery is how soon a missed announcement is made up for, or a jump of the clock noticed.
	checkEvery = 5 * time.Second

	retryPause = 200 * time.Millisecond

	// Schedules that are due together take these in the order in which they asked.
	stepsAtOnce    = 16
	launchesAtOnce = 32
)

// A term is one spell as the node that leads. Nothing is remembered from one to the next.
type term struct {
	*Timekeeper
	ctx    context.Context
	cancel context.CancelFunc
	crew   crew.Crew

	steps, launches turns
	sooner          chan struct{} // the alarm has been put forward

	mu      sync.Mutex
	entries map[string]*entry
	alarm   time.Time // no entry is due earlier; zero if none ever is
}

func (k *Timekeeper) newTerm(ctx context.Context) *term {
	t := &term{Timekeeper: k, entries: map[string]*entry{}, sooner: make(chan struct{}, 1)}
	t.steps, t.launches = make(turns, stepsAtOnce), make(turns, launchesAtOnce)
	t.ctx, t.cancel = context.WithCancel(ctx)
	return t
}

func (t *term) begin() {
	if !t.Self.Background {
		t.crew.Go(t.followStore)
		t.crew.Go(t.followClock)
	}
}

func (t *term) end() {
	t.cancel()
	t.crew.Close()
}

// followStore reads all schedules, and from then on asks only which have been written.
func (t *term) followStore() {
	position, err := t.load()
	for ; err != nil; position, err = t.load() {
		if !t.bear("could not read the schedules", err) {
			return
		}
	}
	for wait.For(t.ctx, checkEvery) == nil {
		position = t.catchUp(position)
	}
}

func (t *term) load() (position uint64, err error) {
	if _, position, err = t.Conn.Store.Clock(t.ctx); err != nil {
		return 0, err
	}
	agendas, err := t.Conn.Store.Agendas(t.ctx)
	for _, a := range agendas {
		t.wake(a.Name, func(n *news) { n.read = &a })
	}
	return position, err
}

func (t *term) catchUp(position uint64) uint64 {
	for {
		name, revision, err := t.Conn.Store.NextChange(t.ctx, position)
		if err != nil {
			if !errors.Is(err, store.ErrNotFound) {
				t.bear("could not look for changed schedules", err)
			}
			return position
		}
		t.wake(name, func(n *news) { n.written = revision })
		position = revision
	}
}

// bear logs an error, and reports after a pause whether to try again.
func (t *term) bear(what string, err error, attrs ...any) bool {
	if t.ctx.Err() == nil {
		t.Log.Warn(what, append(attrs, "err", err)...)
	}
	return wait.For(t.ctx, time.Second) == nil
}

// followClock is the one timer of all schedules.
func (t *term) followClock() {
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-t.sooner:
		case <-time.After(t.ring()):
		}
	}
}

// ring wakes the entries that are due, and returns how long to sleep. Ticks are on whole seconds,
// so it seldom goes through them more than once a second.
func (t *term) ring() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now := time.Now(); !t.alarm.IsZero() && !t.alarm.After(now) {
		t.alarm = time.Time{}
		for _, e := range t.entries {
			if e.due.After(now) {
				t.putForward(e.due)
			} else if !e.due.IsZero() {
				t.rouse(e)
			}
		}
	}
	if t.alarm.IsZero() {
		return checkEvery
	}
	return min(checkEvery, time.Until(t.alarm))
}

func (t *term) putForward(to time.Time) (moved bool) {
	if moved = t.alarm.IsZero() || to.Before(t.alarm); moved {
		t.alarm = to
	}
	return moved
}

// wake has a schedule's entry take a step soon, with some news.
func (t *term) wake(name string, tell func(*news)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entries[name]
	if e == nil {
		e = &entry{term: t, name: name}
		t.entries[name] = e
	}
	tell(&e.news)
	t.rouse(e)
}

func (t *term) rouse(e *entry) {
	if e.due = (time.Time{}); !e.news.woken {
		e.news.woken = true
		t.crew.Go(func() { e.step(t.ctx, nil) })
	}
}

// takeNews returns what an entry has been told since it last asked.
func (t *term) takeNews(e *entry) (n news) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, e.news = e.news, news{}
	return n
}

// setDue has an entry woken at a time.
func (t *term) setDue(e *entry, due time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.due = due; t.putForward(due) {
		select {
		case t.sooner <- struct{}{}:
		default:
		}
	}
}

// forget drops the entry of a schedule that is gone, unless there is news of it.
func (t *term) forget(e *entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !e.news.woken && t.entries[e.name] == e {
		delete(t.entries, e.name)
	}
}

// turns bounds how many do something at once. Those that wait are served in order.
type turns chan struct{}

// take returns a function that ends the turn, and may be called again.
func (t turns) take(ctx context.Context) (end func(), err error) {
	select {
	case t <- struct{}{}:
		return sync.OnceFunc(func() { <-t }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
