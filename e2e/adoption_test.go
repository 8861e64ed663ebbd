package e2e

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/task"
)

// count starts a count with random keys that node a coordinates.
func (g *grid) count(t *testing.T, path string, hold probe.Hold, opts ...client.RunOption) *client.RowRun[task.Entry[string, int]] {
	t.Helper()
	conn := must[*client.Client](t)(g.Connect(deadline(t)))
	t.Cleanup(conn.Close)
	plugin := must[*client.Plugin](t)(conn.Deploy(deadline(t), bin.Path("plugin")))
	hold.Random = true
	run, err := client.SubmitRows(deadline(t), plugin, probe.Count, client.From(path), append(opts, client.Arg(hold))...)
	check(t, err)
	wantEqual(t, "coordinator", status(t, run).Coordinator, "a")
	return run
}

// awaitJournalledReducer waits until the journal has all mappers and a reducer.
func (g *grid) awaitJournalledReducer(t *testing.T, run *client.RowRun[task.Entry[string, int]]) {
	t.Helper()
	await(t, "a reducer in the journal", func() bool {
		return jobsDone(t, run, 1) > 0 && journalled(t, g.Nodes[1], run.ID()) > jobsDone(t, run, 0)
	})
}

func TestKeyedRunsAreAdopted(t *testing.T) {
	t.Parallel()
	path, _ := corpus(t)
	g := startGrid(t, "", "--label x=y", "--label x=y")
	a, offA := g.Nodes[0], client.Label("x", "y")

	t.Run("no mapper or finished reducer runs again", func(t *testing.T) {
		s := newStage(t)
		run := g.count(t, path, probe.Hold{Dir: string(s), Stage: "reduce", Node: "c"}, offA)
		g.awaitJournalledReducer(t, run)
		await(t, "node b's reducers", func() bool { return jobsDone(t, run, 1) == 2 })
		s.clear(t, "[lk]*")
		wantEqual(t, "exit status", a.Terminate(), 0)
		s.open(t, "open")
		wantEachWordOnce(t, run)
		wantEqual(t, "lines mapped again", len(s.marks("line-*")), 0)
		if keys := len(s.marks("key-*")); keys == 200 {
			t.Error("all keys were reduced again")
		}
		g.restart(t, a)
	})

	t.Run("output that died with the coordinator takes the reducers with it", func(t *testing.T) {
		s := newStage(t)
		run := g.count(t, path, probe.Hold{Dir: string(s), Stage: "reduce", Node: "c"})
		g.awaitJournalledReducer(t, run)
		onA := len(s.marks("line-*.a.*"))
		s.clear(t, "line-*")
		a.Kill()
		s.open(t, "open")
		wantEachWordOnce(t, run)
		wantEqual(t, "lines mapped again", len(s.marks("line-*")), onA)
		g.restart(t, a)
	})

	t.Run("a woken coordinator takes nothing away", func(t *testing.T) {
		s := newStage(t)
		run := g.count(t, path, probe.Hold{Dir: string(s), Stage: "map", Line: corpusLines}, offA)
		await(t, "all mappers but the last in the journal", func() bool {
			stages := status(t, run).Stages
			return len(stages) > 0 && journalled(t, g.Nodes[1], run.ID()) == stages[0].Jobs-1
		})
		s.await(t, "map.*", 1)
		s.clear(t, "[lm]*")
		a.Freeze()
		s.await(t, "map.*", 1)
		a.Thaw()
		await(t, "the woken node to give up", func() bool { return strings.Contains(g.Logs(), "another node has taken a run") })
		s.open(t, "open")
		wantEachWordOnce(t, run)
		if again := len(s.marks("line-*")); again > corpusLines/500/4 {
			t.Errorf("%d stretches of 500 lines were mapped again, which is more than the last mapper has", again)
		}
	})

	for _, n := range g.Nodes {
		await(t, "the removal of map output", func() bool {
			return len(must[[]string](t)(filepath.Glob(filepath.Join(home.Dir(n.Home).Scratch(), "*", "*.out")))) == 0
		})
	}
}

func TestRunsOutlastOutages(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")

	t.Run("the coordinator loses sight of all others", func(t *testing.T) {
		s := newStage(t)
		run := g.submit(t, probe.All, s.orders(6, probe.Order{Gate: "open"}), client.Retries(0))
		s.await(t, "job-*", 6)
		working := func() bool { return len(processes(t, filepath.Join(g.Nodes[0].Home, "plugins"))) > 0 }
		wantEqual(t, "node a has task processes", working(), true)
		g.Nodes[1].Freeze()
		g.Nodes[2].Freeze()
		await(t, "the run to stop, with a job charged", func() bool { return !working() })
		g.Nodes[1].Thaw()
		g.Nodes[2].Thaw()
		s.open(t, "open")
		wantEqual(t, "results", len(result(t, run)), 6)
		wantEqual(t, "counter", status(t, run).Counters["jobs"], 6)
	})

	t.Run("every node is killed under a waiting submit", func(t *testing.T) {
		s := newStage(t)
		path, want := corpus(t)
		cmd := g.Command("submit", bin.Path("plugin"), "count", "--input", path, "--arg", toJSON(t, probe.Hold{Dir: string(s), Stage: "reduce"}))
		var stdout, stderr bytes.Buffer
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		check(t, cmd.Start())
		s.await(t, "reduce.*", 1)
		g.Stop()
		s.open(t, "open")
		g.restart(t, g.Nodes...)
		if err := cmd.Wait(); err != nil {
			t.Fatal(err, &stderr)
		}
		wantEqual(t, "output", stdout.String(), want)
	})
}
