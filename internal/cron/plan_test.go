package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// A world is a schedule on a fake clock, with a node that is up unless time is skipped.
type world struct {
	Planner
	t         fataler
	began, up time.Time
}

func newWorld(t fataler, d Definition, now time.Time) *world {
	s := NewSchedule(must(d.Complete())(t), "id", now)
	return &world{Planner{&Progress{}, s, must(s.Ticks())(t), now}, t, now, now}
}

func everyMinute(t fataler, d Definition) *world {
	d.Spec = "* * * * *"
	return newWorld(t, d, at(t, "2027-01-04T00:00:00Z"))
}

func (w *world) step(d time.Duration) {
	w.Now = w.Now.Add(d)
	w.Fire(w.up)
	w.Start()
}

func (w *world) tick(n int) {
	for range n {
		next, _ := w.Next()
		w.step(next.Sub(w.Now))
	}
}

func (w *world) restartAfter(d time.Duration) {
	w.up = w.Now.Add(d)
	w.step(d)
}

// finish ends the runs that are under way.
func (w *world) finish(state State) {
	for _, t := range slices.Clone(w.Open) {
		w.End(t.Number, Ending{State: state})
	}
	w.Start()
}

func (w *world) redefine(change func(*Definition)) {
	d := w.Schedule.Definition
	change(&d)
	next := w.Schedule.Redefine(d, w.Now)
	w.GiveWay(next)
	w.Schedule, w.Spec = next, must(next.Ticks())(w.t)
}

// want compares the history, oldest first, with each tick written as the minutes since the start.
func (w *world) want(want string) {
	w.t.Helper()
	var entries []string
	for _, t := range slices.Backward(w.History()) {
		entry := fmt.Sprint(t.Scheduled.Sub(w.began).Minutes())
		if t.Count > 1 {
			entry += fmt.Sprintf("-%v(%d)", t.Last.Sub(w.began).Minutes(), t.Count)
		}
		if entry += " " + string(t.State); t.Replaced() {
			entry += "!"
		}
		entries = append(entries, entry)
	}
	if got := strings.Join(entries, ", "); got != want {
		w.t.Fatal("\n got " + got + "\nwant " + want)
	}
}

func TestOverlap(t *testing.T) {
	for overlap, want := range map[Overlap][2]string{
		OverlapSkip:    {"1 running, 2-3(2) skipped", "1 failed, 2-3(2) skipped, 4 running"},
		OverlapQueue:   {"1 running, 2 queued, 3 queued", "1 failed, 2 running, 3 queued, 4 queued"},
		OverlapAllow:   {"1 running, 2 running, 3 running", "1 failed, 2 failed, 3 failed, 4 running"},
		OverlapReplace: {"1 running!, 2 skipped, 3 queued", "1 failed, 2 skipped, 3 running!, 4 queued"},
	} {
		w := everyMinute(t, Definition{Overlap: overlap})
		w.tick(3)
		w.want(want[0])
		w.finish(Failed)
		w.tick(1)
		w.want(want[1])
	}
}

func TestDownFor200Ticks(t *testing.T) {
	for want, d := range map[string]Definition{
		"1-199(199) missed, 200 succeeded, 201 running":                               {},
		"1-200(200) missed, 201 running":                                              {Missed: CatchUpNone},
		"1-197(197) missed, 198 succeeded, 199 succeeded, 200 succeeded, 201 running": {Missed: CatchUpAll, Window: 3 * time.Minute},
	} {
		w := everyMinute(t, d)
		for w.restartAfter(200*time.Minute + time.Second); len(w.Open) > 0; {
			w.finish(Succeeded)
		}
		w.tick(1)
		w.want(want)
	}
	w := everyMinute(t, Definition{Missed: CatchUpAll})
	if w.restartAfter(200 * time.Minute); len(w.Open) != MaxCatchUp || w.Closed[0].Count != 200-MaxCatchUp {
		t.Errorf("%d ticks are caught up with, and the rest is %+v", len(w.Open), w.Closed)
	}
}

func TestAnElectionMissesNothing(t *testing.T) {
	w := everyMinute(t, Definition{Missed: CatchUpNone})
	w.step(time.Minute + 10*time.Second)
	w.want("1 running")
}

func TestDailyJobsRunOnceADayAllYear(t *testing.T) {
	for _, spec := range []string{"30 2 * * *", "30 1 * * *"} {
		for _, zone := range []string{"America/New_York", "Europe/Berlin", "Europe/London"} {
			w := newWorld(t, Definition{Spec: spec, Zone: zone}, at(t, "2026-12-31T12:00:00Z"))
			for range 365 * 24 * 6 {
				w.step(10 * time.Minute)
				w.finish(Succeeded)
			}
			for i, tick := range w.Closed {
				if tick.State != Succeeded || tick.Scheduled.In(w.Spec.Zone).YearDay() != i+1 {
					t.Fatalf("%s in %s: run %d is %+v", spec, zone, i+1, tick)
				}
			}
			if len(w.Closed) != 365 {
				t.Errorf("%s in %s ran %d times", spec, zone, len(w.Closed))
			}
		}
	}
}

func TestPausingAndChangingFireNothingLater(t *testing.T) {
	w := everyMinute(t, Definition{Overlap: OverlapQueue, Missed: CatchUpAll})
	w.tick(2)
	w.redefine(func(d *Definition) { d.Paused = true })
	w.step(5 * time.Minute)
	w.finish(Succeeded)
	w.redefine(func(d *Definition) { d.Paused = false })
	w.step(time.Second)
	w.want("1 succeeded, 2-7(6) skipped")

	w.redefine(func(d *Definition) { d.Spec = "@daily" })
	w.step(3*time.Minute - time.Second)
	w.redefine(func(d *Definition) { d.Spec = "@every 2m" })
	w.tick(1)
	w.want("1 succeeded, 2-7(6) skipped, 12 running")
}

func TestABackfillCostsNoTick(t *testing.T) {
	w := everyMinute(t, Definition{})
	must(w.Request(ByBackfill, []time.Time{w.Now.Add(-2 * time.Minute), w.Now.Add(-time.Minute)}))(t)
	w.tick(1)
	w.finish(Succeeded)
	w.want("-2 succeeded, -1 queued, 1 running")
}

func TestAFailureStaysOpenUntilItIsTold(t *testing.T) {
	w := everyMinute(t, Definition{})
	w.tick(1)
	w.End(1, Ending{State: Failed, Err: errors.New(strings.Repeat("é", maxError)), Notify: true})
	w.End(1, Ending{State: Succeeded})
	w.tick(1)
	w.want("1 failed, 2 running")
	if w.Notified(1, "delivered"); len(w.Closed) != 1 || w.Closed[0].Webhook != "delivered" || len(w.Closed[0].Error) > maxError+3 {
		t.Errorf("closed are %+v", w.Closed)
	}
}

func TestTheQueueIsBounded(t *testing.T) {
	w := everyMinute(t, Definition{Overlap: OverlapAllow})
	w.tick(MaxOpen + 5)
	running := slices.IndexFunc(w.Open, func(t Tick) bool { return t.State == Queued })
	if _, err := w.Request(ByTrigger, []time.Time{w.Now}); err == nil || running != maxBusy || len(w.Open) != MaxOpen || w.Closed[0].Count != 5 {
		t.Errorf("%d are open and %d running, closed are %+v, and a trigger gave %v", len(w.Open), running, w.Closed, err)
	}
}

func TestEveryTickIsAccountedForOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := Definition{
			Spec:    rapid.SampledFrom([]string{"* * * * * *", "@every 7s", "*/5 * * * *", "30 2 * * *"}).Draw(t, "spec"),
			Zone:    "Europe/Berlin",
			Overlap: rapid.SampledFrom([]Overlap{OverlapSkip, OverlapQueue, OverlapAllow, OverlapReplace}).Draw(t, "overlap"),
			Missed:  rapid.SampledFrom([]CatchUp{CatchUpLatest, CatchUpAll, CatchUpNone}).Draw(t, "missed"),
		}
		w := newWorld(t, d, at(t, "2027-03-28T00:00:00.3Z"))
		while := rapid.Map(rapid.Int64Range(1, 4e6), func(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond })
		t.Repeat(map[string]func(*rapid.T){
			"step":    func(t *rapid.T) { w.step(while.Draw(t, "while")) },
			"restart": func(t *rapid.T) { w.restartAfter(while.Draw(t, "while")) },
			"finish":  func(*rapid.T) { w.finish(Succeeded) },
			"trigger": func(*rapid.T) { _, _ = w.Request(ByTrigger, []time.Time{w.Now}) }, // the queue may be full
			"pause": func(*rapid.T) {
				w.Now = w.Now.Add(time.Millisecond)
				w.redefine(func(d *Definition) { d.Paused = !d.Paused })
			},
			"": func(t *rapid.T) { w.checkAccounts(t) },
		})
	})
}

func (w *world) checkAccounts(t *rapid.T) {
	last, runs, running := w.began, map[string]bool{"": false}, 0
	for _, tick := range slices.Backward(w.History()) {
		if runs[tick.Run] {
			t.Fatalf("two ticks have run %s", tick.Run)
		}
		if runs[tick.Run] = tick.Run != ""; tick.State == Running {
			running++
		}
		if tick.Cause == ByTrigger {
			continue
		}
		if !tick.Scheduled.Equal(w.Spec.Next(last)) || tick.Count != w.Spec.Count(last, tick.last()) {
			t.Fatalf("after %v comes %+v", last, tick)
		}
		last = tick.last()
	}
	if next := w.Spec.Next(last); !w.Schedule.Paused && !next.After(w.Now) {
		t.Fatalf("at %v, tick %v has no entry", w.Now, next)
	}
	if running > 1 && w.Schedule.Overlap != OverlapAllow {
		t.Fatalf("%d runs overlap", running)
	}
}
