package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/job"
)

type planTask = client.Task[probe.Plan, []probe.Seen]

func (g *grid) flow(t *testing.T, task planTask, plan probe.Plan) *client.Run[[]probe.Seen] {
	t.Helper()
	return must[*client.Run[[]probe.Seen]](t)(client.Submit(deadline(t), g.probe, task, plan))
}

// stepStates counts the steps of a flow, and theirs, by state.
func (g *grid) stepStates(t *testing.T, flow string) string {
	t.Helper()
	var runs []job.Run
	check(t, json.Unmarshal([]byte(output(t, g.Command("run", "list", "--format", "json"))), &runs))
	within, states := map[string]bool{flow: true}, map[job.State]int{}
	for range 2 {
		for _, run := range runs {
			if within[run.Flow] && !within[run.ID] {
				within[run.ID] = true
				states[run.State]++
			}
		}
	}
	return fmt.Sprint(states)
}

func TestFlowsOnOneSlot(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "--slots 1")

	t.Run("more flows than a node admits", func(t *testing.T) {
		var runs []*client.Run[[]probe.Seen]
		for i := range 70 {
			runs = append(runs, g.flow(t, probe.Rounds, probe.Plan{{{ID: i}}}))
		}
		for i, run := range runs {
			wantEqual(t, "the step's result", result(t, run)[0].ID, i)
		}
	})

	t.Run("like steps each run, also within a flow's flow", func(t *testing.T) {
		run := g.flow(t, probe.Nested, probe.Plan{{{Do: "talk"}, {Do: "talk"}}, {{Do: "talk", Size: 100_000}}})
		wantEqual(t, "a large value", len(result(t, run)[2].Padding), 100_000)
		wantEqual(t, "jobs", status(t, run).Counters["jobs"], 3)
		wantEqual(t, "steps", g.stepStates(t, run.ID()), "map[succeeded:4]")
		wantEqual(t, "log lines", strings.Count(output(t, g.Command("run", "logs", run.ID())), "logged"), 3)
	})

	t.Run("cancelling it cancels its steps", func(t *testing.T) {
		s := newStage(t)
		run := g.flow(t, probe.Nested, probe.Plan{{{}}, s.orders(3, probe.Order{Gate: "never"})})
		s.await(t, "job-*", 1)
		await(t, "all steps", func() bool { return g.stepStates(t, run.ID()) == "map[running:4 succeeded:1]" })
		check(t, run.Cancel(deadline(t)))
		wantEqual(t, "steps", g.stepStates(t, run.ID()), "map[cancelled:4 succeeded:1]")
	})

	t.Run("a step's failure is the flow's", func(t *testing.T) {
		run := g.flow(t, probe.Rounds, probe.Plan{{{Do: "fail"}}, {{}}})
		err := failure(t, run)
		wantContains(t, err.Error(), "step do (run ", "hopeless")
		wantEqual(t, "code", err.Code, "E42")
		wantEqual(t, "steps", g.stepStates(t, run.ID()), "map[failed:1]")
		var step job.Run
		check(t, json.Unmarshal([]byte(output(t, g.Command("run", "list", "--flow", run.ID()))), &step))
		wantContains(t, refusal(t, g.Command("run", "replay", run.ID())), "replay one of the steps", step.ID)
		wantContains(t, refusal(t, g.Command("run", "replay", step.ID)), "job 0 failed", "hopeless")
	})

	t.Run("a step that one attempt has withdrawn runs anew in the next", func(t *testing.T) {
		s := newStage(t)
		run := must[*client.Run[probe.Seen]](t)(client.Submit(deadline(t), g.probe, probe.Fickle, s.orders(1, probe.Order{Gate: "open"})[0]))
		await(t, "a second step", func() bool { return g.stepStates(t, run.ID()) == "map[cancelled:1 running:1]" })
		s.open(t, "open")
		must[probe.Seen](t)(run.Wait(deadline(t)))
	})

	t.Run("after a restart it hears what it heard before", func(t *testing.T) {
		s := newStage(t)
		in := client.FlowInput(client.From(writeFile(t, "lines", "a\nb\n")))
		run := must[*client.Run[[]int]](t)(client.Submit(deadline(t), g.probe, probe.Accrue, s.orders(1, probe.Order{Gate: "again"})[0], in))
		s.await(t, "job-*", 1)
		g.Nodes[0].Kill()
		s.open(t, "again")
		g.restart(t, g.Nodes[0])
		wantEqual(t, "sizes", fmt.Sprint(run.Wait(deadline(t))), "[2 4 6 2 6] <nil>")
		wantEqual(t, "the dataset", strings.Count(output(t, g.Command("dataset", "cat", "tally")), "\n"), 6)
	})

	t.Run("flows within flows end", func(t *testing.T) {
		wantContains(t, refusal(t, g.Command("submit", bin.Path("plugin"), "endless")), "more than 8 deep")
	})
}

func TestFlowsOutliveTheirNode(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	a := g.Nodes[0]

	for name, strike := range map[string]func(t *testing.T) (undo func()){
		"killed": func(t *testing.T) func() { a.Kill(); return func() { g.restart(t, a) } },
		"frozen": func(t *testing.T) func() { a.Freeze(); return func() { a.Thaw(); check(t, g.AwaitReady()) } },
	} {
		t.Run(name, func(t *testing.T) {
			conn := must[*client.Client](t)(a.Connect(deadline(t)))
			plugin := must[*client.Plugin](t)(conn.Deploy(deadline(t), bin.Path("plugin")))
			s := newStage(t)
			orders := s.orders(5, probe.Order{})
			orders[3].Gate = "open"
			run := must[*client.Run[[]probe.Seen]](t)(client.Submit(deadline(t), plugin, probe.Nested, probe.Plan{orders[:2], orders[2:3], orders[3:4], orders[4:]}))
			wantEqual(t, "coordinator", status(t, run).Coordinator, "a")
			conn.Close()
			s.await(t, "job-3.*", 1)
			s.clear(t, "job-*")
			defer strike(t)()
			s.open(t, "open")

			conn = must[*client.Client](t)(g.Nodes[1].Connect(deadline(t)))
			defer conn.Close()
			run = client.Attach(conn, probe.Nested, run.ID())
			wantEqual(t, "results", len(result(t, run)), 5)
			wantEqual(t, "finished steps that ran again", len(s.marks("job-[012].*")), 0)
			wantEqual(t, "counters", fmt.Sprint(status(t, run).Counters), "map[jobs:5]")
		})
	}

	t.Run("with datasets", func(t *testing.T) {
		path, counted := corpus(t)
		s := newStage(t)
		arg := toJSON(t, probe.Hold{Dir: string(s), Stage: "reduce"})
		id := strings.TrimSpace(output(t, a.Command("submit", bin.Path("plugin"), "twice", "--input", path, "--arg", arg, "--detach")))
		s.await(t, "reduce.*", 1)
		a.Kill()
		s.open(t, "open")
		b := g.Nodes[1]
		wantEqual(t, "rows", strings.Count(output(t, b.Command("run", "wait", id)), "\n"), repeatedWords(counted))
		wantEqual(t, "the named dataset", output(t, b.Command("dataset", "cat", "counts")), counted)
	})
}
