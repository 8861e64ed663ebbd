package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/job"
)

const (
	everySecond = "* * * * * *"
	hardlyEver  = "@every 10000h"
)

// schedule adds one that has the probe carry out an order.
func (g *grid) schedule(t *testing.T, s client.Schedule, o probe.Order) {
	t.Helper()
	s.Plugin, s.Task, s.Options = g.probe.Hash(), probe.Do.Name(), append(s.Options, client.Arg(o))
	must[client.ScheduleStatus](t)(g.client.AddSchedule(deadline(t), s))
}

// ticks returns a schedule's history, oldest first.
func (g *grid) ticks(t *testing.T, name string) []client.Tick {
	t.Helper()
	ticks := must[[]client.Tick](t)(g.client.ScheduleHistory(deadline(t), name, 0))
	slices.Reverse(ticks)
	return ticks
}

func (g *grid) awaitTick(t *testing.T, name, what string, is func(client.Tick) bool) (found client.Tick) {
	t.Helper()
	await(t, "a tick of "+name+" that "+what, func() bool {
		ticks := g.ticks(t, name)
		i := slices.IndexFunc(ticks, is)
		if i >= 0 {
			found = ticks[i]
		} else {
			time.Sleep(50 * time.Millisecond) // each look is two writes
		}
		return i >= 0
	})
	return found
}

// awaitFiring waits for the success of a tick that is still to come.
func (g *grid) awaitFiring(t *testing.T, name string) client.Tick {
	t.Helper()
	now := time.Now()
	return g.awaitTick(t, name, "succeeds", func(tick client.Tick) bool { return tick.State == client.TickSucceeded && tick.Scheduled.After(now) })
}

// audit pauses an every-second schedule, and checks that each second has one entry and each run its tick.
func (g *grid) audit(t *testing.T, name string) (ticks []client.Tick) {
	t.Helper()
	check(t, g.client.PauseSchedule(deadline(t), name))
	ticks = must[[]client.Tick](t)(g.client.AwaitTicks(deadline(t), name, g.ticks(t, name)...))
	runs := map[int64]string{}
	for _, run := range must[[]job.Run](t)(g.untyped(t).Runs(deadline(t), 0, "")) {
		if other := runs[run.Scheduled.Unix()]; run.Schedule == name && other != "" {
			t.Errorf("tick %v has runs %s and %s", run.Scheduled, other, run.ID)
		} else if run.Schedule == name {
			runs[run.Scheduled.Unix()] = run.ID
		}
	}
	second := ticks[0].Scheduled.Unix()
	for _, tick := range ticks {
		if tick.Scheduled.Unix() != second || tick.Run != runs[second] || tick.State == client.TickFailed {
			t.Errorf("%s: want second %v with run %q, got %+v", name, time.Unix(second, 0).UTC(), runs[second], tick)
		}
		delete(runs, second)
		second = tick.Scheduled.Unix() + tick.Count
	}
	wantEqual(t, "runs without a tick", len(runs), 0)
	return ticks
}

func TestEveryTickOnceThroughDeaths(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	g.schedule(t, client.Schedule{Name: "plain", Spec: everySecond}, probe.Order{})
	g.schedule(t, client.Schedule{Name: "all", Spec: "@every 1s", Overlap: client.OverlapAllow, Missed: client.CatchUpAll}, probe.Order{})
	for _, n := range g.Nodes {
		g.awaitFiring(t, "all")
		n.Kill()
		g.awaitFiring(t, "all")
		check(t, errors.Join(n.Start(), g.AwaitReady()))
	}

	a := g.Nodes[0]
	g.client = must[*client.Client](t)(g.Nodes[1].Connect(deadline(t)))
	t.Cleanup(g.client.Close)
	g.awaitFiredBy(t, "all", a.Name)
	a.Freeze()
	g.awaitFiredBy(t, "all", "b")
	a.Thaw()
	g.awaitFiredBy(t, "all", a.Name)

	g.audit(t, "plain")
	for _, tick := range g.audit(t, "all") {
		if tick.State != client.TickSucceeded && !strings.Contains(tick.Reason, "paused") {
			t.Errorf("a tick was not run: %+v", tick)
		}
	}
}

// awaitFiredBy relies on the node that fires a tick coordinating its run.
func (g *grid) awaitFiredBy(t *testing.T, name, node string) {
	t.Helper()
	await(t, "node "+node+" to fire", func() bool {
		return status(t, client.Attach(g.client, probe.Do, g.awaitFiring(t, name).Run)).Coordinator == node
	})
}

func TestANodeJoinsTakesOverAndLeaves(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	g.schedule(t, client.Schedule{Name: "s", Spec: everySecond, Overlap: client.OverlapQueue}, probe.Order{})
	g.awaitFiredBy(t, "s", "a")
	newcomer := must[*testbed.Node](t)(g.Add("--name", "0-first"))
	g.awaitFiredBy(t, "s", "0-first")
	wantEqual(t, "exit status", newcomer.Terminate(), 0)
	g.awaitFiredBy(t, "s", "a")
	g.audit(t, "s")
}

func TestSchedulesOnALoneNode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	g := startGrid(t, "--allow-dir "+dir)
	for name, test := range map[string]func(*testing.T, *grid){
		"failures": failuresAreTold, "replace": aTickReplacesARun, "crowd": aCrowdIsDueTogether, "restore": aRestoredScheduleGoesOn,
		"abandoned": anAbandonedTickIsFinished,
	} {
		t.Run(name, func(t *testing.T) {
			test(t, g)
			must[[]client.ScheduleChange](t)(g.client.ApplySchedules(deadline(t), nil, client.ApplyOptions{Prune: true}))
		})
	}
	t.Run("downtime", func(t *testing.T) { downtime(t, g, dir) })
}

func failuresAreTold(t *testing.T, g *grid) {
	var tries atomic.Int64
	notices := make(chan map[string]any, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var notice map[string]any
		if tries.Add(1) == 1 || json.NewDecoder(r.Body).Decode(&notice) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if r.URL.Path == "/hush" && len(notices) == 0 {
			notices <- notice
		}
	}))
	defer hook.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()

	g.schedule(t, client.Schedule{Name: "told", Spec: hardlyEver, Webhook: hook.URL + "/hush"}, probe.Order{Do: "fail"})
	untold := client.Schedule{Name: "untold", Spec: everySecond, Webhook: hangsUp.URL + "/hush?key=hush", Options: []client.RunOption{client.Env("KEY", "hush")}}
	g.schedule(t, untold, probe.Order{Do: "fail"})
	must[client.Tick](t)(g.client.TriggerSchedule(deadline(t), "told", time.Time{}))

	tick := g.awaitTick(t, "told", "is told", func(tick client.Tick) bool { return tick.Webhook == "delivered" })
	wantContains(t, toJSON(t, <-notices), `"schedule":"told"`, `"state":"failed"`, tick.Run, "hopeless", tick.Scheduled.Format(time.RFC3339))
	g.awaitTick(t, "untold", "is not told", func(tick client.Tick) bool { return strings.HasPrefix(tick.Webhook, "failed: ") })
	g.awaitTick(t, "untold", "follows failures", func(tick client.Tick) bool { return tick.Number > 2 && tick.State == client.TickFailed })
	shown := g.Logs()
	for _, args := range []string{"list", "show untold", "show untold --format table", "history untold"} {
		shown += output(t, g.Command(strings.Fields("cron "+args)...))
	}
	if strings.Contains(shown, "hush") {
		t.Errorf("a secret is shown:\n%s", shown)
	}
}

func aTickReplacesARun(t *testing.T, g *grid) {
	stage := newStage(t)
	g.schedule(t, client.Schedule{Name: "s", Spec: everySecond, Overlap: client.OverlapReplace}, stage.orders(1, probe.Order{Gate: "go"})[0])
	tick := g.awaitTick(t, "s", "is cancelled", func(tick client.Tick) bool { return tick.State == client.TickCanceled })
	wantEqual(t, "its run", status(t, client.Attach(g.client, probe.Do, tick.Run)).State, job.RunCanceled)
	stage.open(t, "go")
	g.awaitFiring(t, "s")
	g.audit(t, "s")
}

// anAbandonedTickIsFinished plays a node that records a tick, freezes, and submits it much later.
func anAbandonedTickIsFinished(t *testing.T, g *grid) {
	g.schedule(t, client.Schedule{Name: "abandoned", Spec: hardlyEver}, probe.Order{})
	conn := g.untyped(t)
	agenda, err := conn.Store.Plan(deadline(t), "abandoned", time.Now().Add(-time.Minute), func(p cron.Planner) error {
		_, err := p.Request(cron.ByTrigger, []time.Time{p.Now})
		return err
	})
	check(t, err)
	id := agenda.Progress.Open[0].Run
	g.awaitTick(t, "abandoned", "succeeds", func(tick client.Tick) bool { return tick.State == client.TickSucceeded && tick.Run == id })

	plugin := must[protocol.Plugin](t)(conn.Plugin(deadline(t), g.probe.Hash()))
	_, err = conn.Submit(deadline(t), remote.Submission{Plugin: plugin, Task: agenda.Task, Schedule: "abandoned", ID: id})
	wantContains(t, fmt.Sprint(err), "no longer waits")
}

func aCrowdIsDueTogether(t *testing.T, g *grid) {
	crowd := make([]client.Schedule, 60)
	for i := range crowd {
		crowd[i] = client.Schedule{Name: fmt.Sprint("crowd ", i), Spec: everySecond, Plugin: g.probe.Hash(), Task: probe.When.Name()}
	}
	must[[]client.ScheduleChange](t)(g.client.ApplySchedules(deadline(t), crowd, client.ApplyOptions{}))
	for _, s := range crowd {
		g.awaitTick(t, s.Name, "succeeds", func(tick client.Tick) bool { return tick.State == client.TickSucceeded })
	}
}

func aRestoredScheduleGoesOn(t *testing.T, g *grid) {
	g.schedule(t, client.Schedule{Name: "kept", Spec: everySecond, Missed: client.CatchUpAll}, probe.Order{})
	var saved bytes.Buffer
	wantEqual(t, "schedules", must[client.BackupSummary](t)(g.client.Backup(deadline(t), &saved)).Schedules, 1)
	later := g.awaitFiring(t, "kept")

	other := startGrid(t, "")
	for range 2 { // the second finds nothing in its way
		must[client.BackupSummary](t)(other.client.Restore(deadline(t), bytes.NewReader(saved.Bytes()), client.RestoreOptions{}))
	}
	other.awaitFiring(t, "kept")
	if first := other.audit(t, "kept")[0]; !first.Scheduled.After(later.Scheduled) {
		t.Errorf("it went back to %+v", first)
	}
}

// downtime has a run end while only a background node is up, which neither fires nor writes the file.
func downtime(t *testing.T, g *grid, dir string) {
	stage, node, file := newStage(t), g.Nodes[0], filepath.Join(dir, "out.json")
	g.schedule(t, client.Schedule{Name: "file", Spec: hardlyEver, File: file}, stage.orders(1, probe.Order{Gate: "go"})[0])
	g.schedule(t, client.Schedule{Name: "none", Spec: everySecond, Missed: client.CatchUpNone}, probe.Order{})
	tick := must[client.Tick](t)(g.client.TriggerSchedule(deadline(t), "file", time.Time{}))
	node.Kill()
	stage.open(t, "go")
	t.Cleanup(func() { node.Kill(); awaitGone(t, node.Home) })
	output(t, node.LocalCommand("run", "wait", tick.Run))
	wantContains(t, messages(t, node.LocalCommand("cron", "add", "idle", everySecond, g.probe.Hash(), "when")), "nothing fires until")
	due := time.Now().Add(2 * time.Second)
	await(t, "two ticks' time", func() bool { return time.Now().After(due) })
	wantEqual(t, "history", output(t, node.LocalCommand("cron", "history", "idle")), "")
	output(t, node.LocalCommand("cron", "trigger", "idle", "--wait"))
	if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("before the node is back, the file gives %v", err)
	}

	check(t, node.Start())
	g.awaitTick(t, "file", "succeeds", func(now client.Tick) bool { return now.State == client.TickSucceeded && now.Run == tick.Run })
	wantContains(t, string(must[[]byte](t)(os.ReadFile(file))), `"node":"a"`)
	g.awaitTick(t, "idle", "is fired", func(tick client.Tick) bool { return tick.Cause == cron.BySpec && tick.State == client.TickSucceeded })
	g.awaitFiring(t, "none")
	if ticks := g.audit(t, "none"); !slices.ContainsFunc(ticks, func(tick client.Tick) bool { return tick.State == client.TickMissed && tick.Count >= 2 }) {
		t.Errorf("no ticks were missed: %+v", ticks)
	}
}

func TestRollupExample(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "")
	for _, args := range []string{
		"cache load orders ../examples/rollup/orders.csv --key id",
		"cron apply ../examples/rollup/schedules.yaml",
		"cron backfill rollup --from 2026-03-29 --to 2026-03-31 --wait",
	} {
		output(t, g.Command(strings.Fields(args)...))
	}
	wantContains(t, output(t, g.Command("cache", "scan", "revenue")),
		`["2026-03-28","tea"],"value":900`, `["2026-03-29","tea"],"value":1350`, `["2026-03-29","cake"],"value":1200`, `["2026-03-30","cake"],"value":600`)
}
