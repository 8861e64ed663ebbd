package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

const corpusLines, corpusWords = 30_000, 8

// corpus writes a text, and returns its file and its word count as gridctl prints it.
func corpus(t *testing.T) (path, counted string) {
	random := rand.New(rand.NewPCG(7, 7))
	var text, want strings.Builder
	counts := map[string]int{}
	for range corpusLines {
		for range corpusWords {
			word := fmt.Sprint("w", random.IntN(1+random.IntN(3000)))
			counts[word]++
			text.WriteString(word + " ")
		}
		text.WriteString("\n")
	}
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&want, "{\"key\":%q,\"value\":%d}\n", word, counts[word])
	}
	path = filepath.Join(t.TempDir(), "corpus.txt")
	check(t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path, want.String()
}

func TestSameOutputOnOneNodeAndThree(t *testing.T) {
	t.Parallel()
	path, want := corpus(t)
	for _, g := range []*grid{startGrid(t, ""), startGrid(t, "", "", "")} {
		args := []string{"submit", bin.Path("wordcount"), "--input", path}
		wantEqual(t, "through the home folder", output(t, g.Nodes[0].LocalCommand(args...)), want)
		wantEqual(t, "through --server", output(t, g.Command(args...)), want)
		output(t, g.Command("dataset", "put", "corpus", path))
		wantEqual(t, "from a dataset", output(t, g.Command("submit", bin.Path("wordcount"), "--input", "dataset:corpus")), want)
	}
}

func TestSameOutputWithANodeKilled(t *testing.T) {
	t.Parallel()
	path, want := corpus(t)
	for _, stageName := range []string{"map", "reduce"} {
		t.Run(stageName, func(t *testing.T) {
			t.Parallel()
			g, s := startGrid(t, "", "", ""), newStage(t)
			// Node c is held late in the input, so that it dies holding finished map output too.
			hold := probe.Hold{Dir: string(s), Stage: stageName, Line: corpusLines / 3}
			cmd := g.Command("submit", bin.Path("plugin"), "count", "--input", path, "--arg", toJSON(t, hold))
			var stdout, stderr bytes.Buffer
			cmd.Stdout, cmd.Stderr = &stdout, &stderr
			check(t, cmd.Start())
			s.await(t, stageName+".c.*", 1)
			g.Nodes[2].Kill()
			awaitGone(t, g.Nodes[2].Home)
			s.open(t, "open")
			if err := cmd.Wait(); err != nil {
				t.Fatal(err, &stderr)
			}
			wantEqual(t, "output", stdout.String(), want)
			wantContains(t, output(t, g.Command("run", "list")), `"coordinator":"a"`, fmt.Sprintf(`"lines":%d,`, corpusLines))
		})
	}
}

func TestRandomMapperCountsEachRecordOnce(t *testing.T) {
	t.Parallel()
	path, _ := corpus(t)
	g, s := startGrid(t, "", "", ""), newStage(t)
	hold := probe.Hold{Dir: string(s), Stage: "reduce", Node: "c", Random: true}
	run, err := client.SubmitRows(deadline(t), g.probe, probe.Count, client.From(path), client.Arg(hold))
	check(t, err)

	// Some reducers have finished with map output that is about to be made again, differently.
	s.await(t, "reduce.c.*", 1)
	await(t, "a finished reducer", func() bool { return jobsDone(t, run, 1) > 0 })
	g.Nodes[2].Kill()

	wantEachWordOnce(t, run)
}

// wantEachWordOnce checks a count of the corpus by the random mapper.
func wantEachWordOnce(t *testing.T, run *client.RowRun[task.Entry[string, int]]) {
	t.Helper()
	total := 0
	for row, err := range run.Rows(deadline(t)) {
		check(t, err)
		total += row.Value
	}
	wantEqual(t, "words", total, corpusLines*corpusWords)
	wantEqual(t, "counters", fmt.Sprint(status(t, run).Counters), fmt.Sprintf("map[lines:%d words:200]", corpusLines))
}

func TestOnlyRunningJobsLoseAnAttempt(t *testing.T) {
	t.Parallel()
	g, s := startGrid(t, "", "", ""), newStage(t)
	run := g.submit(t, probe.Placed, s.orders(102, probe.Order{Node: "c", Gate: "open"}))
	pinned := g.submit(t, probe.Placed, newStage(t).orders(1, probe.Order{Node: "c", Gate: "never", Pin: true}))
	await(t, "the pinned job's turn to wait", func() bool { return len(status(t, pinned).Stages) > 0 })
	s.await(t, "job-0.c.1", 1)
	await(t, "both slots to be taken", func() bool {
		return strings.Contains(output(t, g.Command("nodes")), `"name":"c","slots":2,"labels":{},"busy":2`)
	})
	running := len(s.marks("job-*.c.1"))
	g.Nodes[2].Kill()
	awaitGone(t, g.Nodes[2].Home)
	s.open(t, "open")

	seen := result(t, run)
	if again := tally(seen, byAttempt)[2]; again < running || again > 2 {
		t.Errorf("%d jobs lost an attempt, but %d were running", again, running)
	}
	wantEqual(t, "checkpoint of a job that moved", seen[0].Checkpoint, 100)
	e := failure(t, pinned)
	wantEqual(t, "kind", e.Kind, job.Lost)
	wantContains(t, e.Error(), "pinned to node c")
}

func TestFrozenNode(t *testing.T) {
	t.Parallel()
	g, s := startGrid(t, "", "", ""), newStage(t)
	run := g.submit(t, probe.All, s.orders(30, probe.Order{Gate: "open"}))
	s.await(t, "job-*.c.1", 2)
	g.Nodes[2].Freeze()
	s.open(t, "open")
	s.await(t, "job-*.2", 2)
	g.Nodes[2].Thaw() // with results that must not count

	wantEqual(t, "second attempts", tally(result(t, run), byAttempt)[2], 2)
	wantEqual(t, "counter", status(t, run).Counters["jobs"], 30)
	await(t, "the node's return", func() bool { return len(g.client.Nodes()) == 3 })
	seen := must[map[string]probe.Seen](t)(client.Broadcast(deadline(t), g.probe, probe.Do, probe.Order{}))
	wantEqual(t, "nodes that work", len(seen), 3)
}

func TestCallFailsOver(t *testing.T) {
	t.Parallel()
	g, s := startGrid(t, "", "--label x=y", "--label x=y"), newStage(t)
	future := client.ApplyAsync(deadline(t), g.probe, probe.Do, s.orders(4, probe.Order{Gate: "open"}), client.Label("x", "y"))
	s.await(t, "job-*", 4)
	g.Nodes[2].Kill()
	s.open(t, "open")
	wantEqual(t, "calls on the survivor", tally(must[[]probe.Seen](t)(future.Wait(deadline(t))), byNode)["b"], 4)
}

func TestRunOutlivesItsCoordinator(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"lone node restarted": {""}, "cluster": {"", "", ""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, s := startGrid(t, flags...), newStage(t)
			orders := s.orders(21, probe.Order{})
			orders[20].Gate = "open"
			run := g.submit(t, probe.All, orders)
			await(t, "the journal", func() bool { return journalled(t, g.Nodes[0], run.ID()) == 20 })
			s.clear(t, "job-*")

			g.Nodes[0].Kill()
			if len(flags) == 1 {
				check(t, g.Nodes[0].Start())
			}
			s.await(t, "job-20.*", 1)
			s.open(t, "open")
			wantEqual(t, "results", len(result(t, run)), 21)
			wantEqual(t, "jobs that ran after the death", len(s.marks("job-*")), 1)
			wantEqual(t, "counter", status(t, run).Counters["jobs"], 21)
		})
	}
}

func TestNoTaskProcessOutlivesItsNode(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "--slots 4")
	node := g.Nodes[0]
	for _, stop := range []func(){node.Kill, func() { wantEqual(t, "exit status", node.Terminate(), 0) }} {
		s := newStage(t)
		g.submit(t, probe.All, s.orders(1, probe.Order{Do: "child"}))
		starting := g.Command("plugin", "deploy", bin.Path("hang"))
		check(t, starting.Start())
		await(t, "a child, and a plugin that hangs at its start", func() bool {
			return len(processes(t, string(s))) > 0 && len(processes(t, filepath.Join(node.Home, "plugins", hash(t, "hang")))) > 0
		})
		stop()
		awaitGone(t, node.Home)
		awaitGone(t, string(s))
		check(t, starting.Process.Kill())
		_ = starting.Wait() // it was killed
		check(t, node.Start())
		check(t, g.AwaitReady())
	}
}
