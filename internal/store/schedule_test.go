package store

import (
	"errors"
	"testing"
	"time"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

var nightly = cron.Definition{Name: "night.ly *", Spec: "@daily"}

func addNightly(t *testing.T, s *Store) Agenda {
	check(t, s.PutDefinition(t.Context(), nightly))
	a, err := s.Agenda(t.Context(), nightly.Name)
	check(t, err)
	return a
}

// trigger adds ticks, and ends them unless they are to be left running.
func trigger(t *testing.T, s *Store, n int, end bool) Agenda {
	a, err := s.Plan(t.Context(), nightly.Name, time.Now(), func(p cron.Planner) error {
		for range n {
			ticks, err := p.Request(cron.ByTrigger, []time.Time{p.Now})
			if check(t, err); end {
				p.End(ticks[0].Number, cron.Ending{State: cron.Succeeded})
			}
		}
		return nil
	})
	check(t, err)
	return a
}

func TestAStaleAgendaCannotAdvance(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	changed := nightly
	changed.Task = "other"
	for what, meanwhile := range map[string]func(){
		"a tick":    func() { trigger(t, s, 1, true) },
		"a change":  func() { check(t, s.PutDefinition(ctx, changed)) },
		"a removal": func() { check(t, s.RemoveSchedule(ctx, nightly.Name)) },
		"a namesake": func() {
			check(t, s.RemoveSchedule(ctx, nightly.Name))
			addNightly(t, s)
		},
	} {
		stale := addNightly(t, s)
		meanwhile()
		stale.Progress.Cursor = time.Now()
		if _, err := s.SetProgress(ctx, stale, stale.Progress); !errors.Is(err, ErrMoved) {
			t.Errorf("after %s: got %v", what, err)
		}
	}
}

func TestHistoryIsBoundedAndGoesWithItsSchedule(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	addNightly(t, s)
	trigger(t, s, 1490, true)
	a := trigger(t, s, 20, true)
	for limit, want := range map[int]int{0: historyPages*pageSize + 10, 3: 3, 60: 60} {
		ticks, err := s.History(ctx, a, limit)
		if check(t, err); len(ticks) != want || ticks[0].Number != 1510 || ticks[want-1].Number != int64(1511-want) {
			t.Errorf("limit %d: got %d entries, from number %d", limit, len(ticks), ticks[0].Number)
		}
	}
	check(t, s.remove(ctx, schedulePrefix+a.key)) // a removal that is cut short
	check(t, s.Sweep(ctx, time.Now(), time.Hour))
	if left, err := s.subjects(ctx, docStream, docPrefix+">"); len(left) > 0 || err != nil {
		t.Errorf("left are %v, %v", left, err)
	}
}

func TestChangesAreFoundWithoutAnAnnouncement(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	before := addNightly(t, s)
	_, position, err := s.Clock(ctx)
	check(t, err)
	check(t, s.PutAlias(ctx, Alias{Name: "unrelated"}))
	after := trigger(t, s, 1, true)
	name, revision, err := s.NextChange(ctx, position)
	if check(t, err); name != nightly.Name || before.Knows(revision) || !after.Knows(revision) {
		t.Errorf("got %q at %d", name, revision)
	}
	if _, _, err := s.NextChange(ctx, revision); !errors.Is(err, ErrNotFound) {
		t.Errorf("after the last change: got %v", err)
	}
}

func TestARunIsKeptUntilItsTickIsRecorded(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	addNightly(t, s)
	tick := trigger(t, s, 1, false).Progress.Open[0]
	spec, run := &protocol.Spec{ID: tick.Run}, job.Run{ID: tick.Run, Schedule: nightly.Name, State: job.RunSucceeded}
	_, err := s.CreateRun(ctx, spec, run, "")
	check(t, errors.Join(err, s.Tidy(ctx, spec, job.RunSucceeded)))
	sweep := func() error {
		check(t, s.Sweep(ctx, time.Now().Add(time.Hour), time.Second))
		_, err := s.Run(ctx, tick.Run)
		return err
	}
	check(t, sweep())
	_, err = s.Plan(ctx, nightly.Name, time.Now(), func(p cron.Planner) error {
		p.End(tick.Number, cron.Ending{State: cron.Succeeded})
		return nil
	})
	if check(t, err); !errors.Is(sweep(), ErrNotFound) {
		t.Error("the run outlived its retention")
	}
}
