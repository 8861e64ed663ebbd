package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/job"
)

// TestJobs has one cluster go through everything that jobs do and do wrong, one case after the
// other, which also shows that none of them harms it.
func TestJobs(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "--label zone=east", "--label zone=east", "--label zone=west")
	for _, c := range []struct {
		name string
		run  func(*testing.T, *grid)
	}{
		{"results come in job order", resultsInOrder},
		{"unordered results come as they finish", unorderedResults},
		{"a reduce that returns cancels the rest", earlyReturn},
		{"a reduce that dies gets the results again", reduceRunsAgain},
		{"placement", placement},
		{"a failed job is retried elsewhere with its checkpoint", retryElsewhere},
		{"a permanent failure is not retried", permanentFailure},
		{"faults are bounded and explained", faults},
		{"a crash is charged only to its cause", crashSparesOthers},
		{"a run is not charged for what an earlier one left", leftovers},
		{"timeouts", timeouts},
		{"cancel ends processes and frees slots", cancelRun},
		{"two versions run side by side", twoVersions},
		{"large values", largeValues},
		{"names and datasets from a client", namesAndDatasets},
		{"logs", logs},
		{"calls", calls},
		{"calls fail and stop", failingCalls},
		{"calls are not starved by runs", callsBesideRuns},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, g) })
	}
}

func resultsInOrder(t *testing.T, g *grid) {
	orders := make([]probe.Order, 3000)
	for i := range orders {
		orders[i].ID = i
	}
	run := g.submit(t, probe.All, orders)
	seen := result(t, run)
	wantEqual(t, "results", len(seen), len(orders))
	for i, s := range seen {
		if s.ID != i || s.Attempt != 1 || s.Nodes != 3 || s.Token != "" {
			t.Fatalf("result %d is %+v", i, s)
		}
	}
	wantEqual(t, "nodes used", len(tally(seen, byNode)), 3)
	wantEqual(t, "counter", status(t, run).Counters["jobs"], 3000)
	wantEqual(t, "results of no jobs", len(result(t, g.submit(t, probe.All, nil))), 0)
}

func unorderedResults(t *testing.T, g *grid) {
	s := newStage(t)
	orders := s.orders(2, probe.Order{})
	orders[0].Gate = "open"
	run := g.submit(t, probe.Unordered, orders)
	await(t, "the second job", func() bool { return done(status(t, run)) == 1 })
	s.open(t, "open")
	wantEqual(t, "first result", result(t, run)[0].ID, 1)
}

func done(run job.Run) (n int) {
	for _, stage := range run.Stages {
		n += stage.Done
	}
	return n
}

func earlyReturn(t *testing.T, g *grid) {
	s := newStage(t)
	orders := s.orders(50, probe.Order{Do: "child"})
	orders[0] = probe.Order{Dir: string(s), Gate: "open"}
	run := must[*client.Run[probe.Seen]](t)(client.Submit(deadline(t), g.probe, probe.First, orders))
	await(t, "a child", func() bool { return len(processes(t, string(s))) > 0 })
	s.open(t, "open")
	wantEqual(t, "result", must[probe.Seen](t)(run.Wait(deadline(t))).ID, 0)
	awaitGone(t, string(s))
}

func reduceRunsAgain(t *testing.T, g *grid) {
	s := newStage(t)
	wantEqual(t, "results", len(result(t, g.submit(t, probe.Fragile, s.orders(20, probe.Order{})))), 20)
	wantEqual(t, "attempts at jobs", len(s.marks("job-*")), 20)
}

func placement(t *testing.T, g *grid) {
	var orders []probe.Order
	for i := range 12 {
		orders = append(orders, probe.Order{Node: g.Nodes[i%3].Name})
	}
	for i, s := range result(t, g.submit(t, probe.Placed, orders)) {
		wantEqual(t, "node", s.Node, orders[i].Node)
	}
	west := result(t, g.submit(t, probe.All, orders, client.Label("zone", "west")))
	wantEqual(t, "jobs in the west", tally(west, byNode)["c"], 12)

	_, err := client.Submit(deadline(t), g.probe, probe.All, orders, client.Label("zone", "north"))
	wantContains(t, fmt.Sprint(err), "no live node has the labels zone=north")
}

func retryElsewhere(t *testing.T, g *grid) {
	s := newStage(t)
	run := g.submit(t, probe.All, s.orders(6, probe.Order{Do: "error", Times: 1}))
	for _, seen := range result(t, run) {
		wantEqual(t, "attempt", seen.Attempt, 2)
		wantEqual(t, "checkpoint", seen.Checkpoint, 100+seen.ID)
		wantEqual(t, "first attempts on the same node", len(s.marks(fmt.Sprintf("job-%d.%s.1", seen.ID, seen.Node))), 0)
	}
	final := status(t, run)
	wantEqual(t, "counter", final.Counters["jobs"], 6)
	wantEqual(t, "retries", final.Retries, 6)
}

func permanentFailure(t *testing.T, g *grid) {
	s := newStage(t)
	e := failure(t, g.submit(t, probe.All, s.orders(1, probe.Order{Do: "fail"})))
	wantEqual(t, "error", fmt.Sprint(e.Kind, " ", e.Code, " ", e.Message), "permanent E42 wrapped: hopeless")
	wantEqual(t, "attempts", len(s.marks("job-*")), 1)
}

func faults(t *testing.T, g *grid) {
	for do, want := range map[string]struct{ cause, stack string }{
		"error": {"out of luck", ""},
		"panic": {"panic: on purpose", "probe.act"},
		"crash": {"panic: in a goroutine", "probe.act"},
		"exit":  {"exit status 7", ""},
		"hog":   {"memory limit of 200 MiB", ""},
	} {
		s := newStage(t)
		orders := s.orders(2, probe.Order{})
		orders[1].Do = do
		e := failure(t, g.submit(t, probe.All, orders, client.Retries(1), client.MemoryLimit(200<<20)))
		wantContains(t, e.Error(), "job 1 failed on node ", want.cause)
		wantContains(t, e.Stack, want.stack)
		if attempts := len(s.marks("job-1.*")); attempts < 2 || attempts > 3 { // one may be as a mere suspect
			t.Errorf("%s: %d attempts with one retry", do, attempts)
		}
	}
}

func crashSparesOthers(t *testing.T, g *grid) {
	s, other := newStage(t), newStage(t)
	bystander := g.submit(t, probe.All, other.orders(2, probe.Order{Gate: "open"}), client.Retries(0), client.Label("zone", "east"))
	other.await(t, "job-*", 2)

	// The two jobs share a process, and the first dies only once the second is in it.
	orders := s.orders(2, probe.Order{Gate: "open"})
	orders[0].Do, orders[0].Times, orders[0].Gate = "exit", 1, "job-1.c.1"
	run := g.submit(t, probe.All, orders, client.Retries(0), client.Label("zone", "west"))
	s.await(t, "job-1.c.2", 1)
	s.open(t, "open")
	if seen := result(t, run); seen[0].Attempt != 2 || seen[1].Attempt != 2 {
		t.Errorf("the suspects did not both run again: %+v", seen)
	}
	other.open(t, "open")
	wantEqual(t, "first attempts of the other run", tally(result(t, bystander), byAttempt)[1], 2)
}

func leftovers(t *testing.T, g *grid) {
	s, west := newStage(t), client.Label("zone", "west")
	trapped := result(t, g.submit(t, probe.All, s.orders(1, probe.Order{Do: "trap"}), west))
	next := g.submit(t, probe.All, []probe.Order{{ID: 1, Dir: string(s), Gate: "job-1.c.2"}}, west, client.Retries(0))
	if seen := result(t, next); seen[0].PID == trapped[0].PID {
		t.Error("the job finished in the process that was to crash")
	}
}

func timeouts(t *testing.T, g *grid) {
	for _, o := range []probe.Order{{Gate: "never"}, {Do: "spin"}} {
		run := g.submit(t, probe.All, newStage(t).orders(1, o), client.JobTimeout(100*time.Millisecond), client.Retries(1))
		wantContains(t, failure(t, run).Error(), "after 2 attempts: timed out after 100ms")
	}
	run := g.submit(t, probe.All, newStage(t).orders(9, probe.Order{Gate: "never"}), client.Timeout(200*time.Millisecond))
	wantEqual(t, "error", failure(t, run).Error(), "the run timed out after 200ms")
}

func cancelRun(t *testing.T, g *grid) {
	s := newStage(t)
	run := g.submit(t, probe.All, s.orders(100, probe.Order{Do: "child"}))
	await(t, "a child in every slot", func() bool { return len(processes(t, string(s))) >= 6 })
	check(t, run.Cancel(deadline(t)))
	if _, err := run.Wait(deadline(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	wantEqual(t, "state", status(t, run).State, job.RunCanceled)
	awaitGone(t, string(s))

	next := newStage(t)
	run = g.submit(t, probe.All, next.orders(6, probe.Order{Gate: "open"}))
	next.await(t, "job-*", 6)
	next.open(t, "open")
	result(t, run)
}

func twoVersions(t *testing.T, g *grid) {
	file := filepath.Join(t.TempDir(), "v2")
	output(t, exec.Command("go", "build", "-ldflags=-s -w -X github.com/grid/grid/e2e/probe.Version=2", "-o", file, "./probe/plugin"))
	s := newStage(t)
	orders := s.orders(30, probe.Order{})
	orders[0].Gate, orders[0].Do, orders[0].Times = "open", "exit", 1 // so version 1 must start again afterwards
	old := g.submit(t, probe.All, orders)
	s.await(t, "job-0.*", 1)

	v2 := &grid{probe: must[*client.Plugin](t)(g.client.Deploy(deadline(t), file))}
	byVersion := func(s probe.Seen) string { return s.Version }
	wantEqual(t, "jobs of version 2", tally(result(t, v2.submit(t, probe.All, make([]probe.Order, 30))), byVersion)["2"], 30)
	s.open(t, "open")
	wantEqual(t, "jobs of version 1", tally(result(t, old), byVersion)["1"], 30)
}

func largeValues(t *testing.T, g *grid) {
	const size = 3 << 20
	seen := result(t, g.submit(t, probe.All, slices.Repeat([]probe.Order{{Size: size}}, 4)))
	wantEqual(t, "results", len(seen), 4)
	for _, s := range seen {
		wantEqual(t, "padding", strings.Count(s.Padding, "x"), size)
	}
	long := strings.Repeat("y", size)
	wantEqual(t, "length by call", must[int](t)(client.Call(deadline(t), g.probe, probe.Length, long)), size)
	run := must[*client.Run[int]](t)(client.Submit(deadline(t), g.probe, probe.Length, long))
	wantEqual(t, "length by run", must[int](t)(client.Attach(g.client, probe.Length, run.ID()).Wait(deadline(t))), size)
}

func namesAndDatasets(t *testing.T, g *grid) {
	ctx := deadline(t)
	check(t, g.probe.SetName(ctx, "probe"))
	named := must[*client.Plugin](t)(g.client.Plugin(ctx, "probe"))
	wantEqual(t, "has its tasks", slices.Contains(named.Tasks(), "count"), true)

	run, err := client.SubmitRows(ctx, named, probe.Count, client.Input{Reader: strings.NewReader("b a b")}, client.ToDataset("counted"), client.Detach())
	check(t, err)
	var rows []string
	for row, err := range client.AttachRows(g.client, probe.Count, run.ID()).Rows(ctx) {
		check(t, err)
		rows = append(rows, fmt.Sprint(row))
	}
	wantEqual(t, "rows", fmt.Sprint(rows), "[{a 1} {b 2}]")
	check(t, g.client.RemoveDataset(ctx, "counted"))
	wantError(t, g.client.RemoveDataset(ctx, "counted"), client.ErrNotFound)
}

func logs(t *testing.T, g *grid) {
	run := g.submit(t, probe.All, newStage(t).orders(9, probe.Order{Do: "talk"})) // its prints end in no newline
	result(t, run)
	text := output(t, g.Nodes[1].Command("run", "logs", run.ID()))
	for i := range 9 {
		wantContains(t, text, fmt.Sprintf("WARN logged job=%d id=%[1]d\n", i), fmt.Sprintf("printed %d \x1b[2J", i))
	}

	run = g.submit(t, probe.All, []probe.Order{{Do: "flood"}})
	result(t, run)
	if text = output(t, g.Command("run", "logs", run.ID())); !strings.HasSuffix(text, "the rest is dropped\n") {
		t.Errorf("a flooded log ends with %q", text[max(0, len(text)-100):])
	}
}

// TestSharing needs a node whose one slot is free.
func TestSharing(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "--slots 1")
	hold := func(s stage, jobs int, opts ...client.RunOption) *client.Run[[]probe.Seen] {
		orders := s.orders(jobs, probe.Order{})
		for i := range orders {
			orders[i].Gate = fmt.Sprint("open-", i)
		}
		return g.submit(t, probe.All, orders, opts...)
	}
	awaitQueued := func(batches int) {
		await(t, "batches in line", func() bool {
			return strings.Contains(output(t, g.Command("nodes")), fmt.Sprintf(`"queued":%d,`, batches))
		})
	}

	low, high := newStage(t), newStage(t)
	lowRun := hold(low, 3)
	low.await(t, "job-0.*", 1)
	awaitQueued(0)
	highRun := hold(high, 2, client.Priority(1))
	awaitQueued(3)
	low.open(t, "open-0")
	high.await(t, "job-0.*", 1)
	high.open(t, "open-0")
	high.await(t, "job-1.*", 1)
	wantEqual(t, "jobs of the low priority that have begun", len(low.marks("job-*")), 1)
	high.open(t, "open-1")
	result(t, highRun)

	// A newcomer of the same priority finishes while the first run still has jobs to do.
	low.await(t, "job-1.*", 1)
	newcomer := g.submit(t, probe.All, make([]probe.Order, 1))
	await(t, "the newcomer's job", func() bool { return len(status(t, newcomer).Stages) > 0 })
	awaitQueued(2)
	low.open(t, "open-1")
	result(t, newcomer)
	low.open(t, "open-2")
	result(t, lowRun)
}
