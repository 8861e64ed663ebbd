package e2e

import (
	"fmt"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
)

func TestSlowNodesHoldNothingUp(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	occupy := func(node string) (stage, *client.Run[[]probe.Seen]) {
		s := newStage(t)
		run := g.submit(t, probe.Placed, s.orders(2, probe.Order{Node: node, Gate: "open"}))
		s.await(t, "job-*", 2)
		return s, run
	}

	t.Run("queued jobs move to a node that has become free", func(t *testing.T) {
		onA, runA := occupy("a")
		onB, runB := occupy("b")
		onC, runC := occupy("c")
		run := g.submit(t, probe.All, newStage(t).orders(12, probe.Order{}), client.Retries(0))
		await(t, "the jobs to be sent", func() bool { return jobsDone(t, run, 0) == 0 })
		onB.open(t, "open")
		seen := result(t, run)
		wantEqual(t, "jobs on the free node", tally(seen, byNode)["b"], 12)
		wantEqual(t, "first attempts", tally(seen, byAttempt)[1], 12)
		onA.open(t, "open")
		onC.open(t, "open")
		for _, rival := range []*client.Run[[]probe.Seen]{runA, runB, runC} {
			result(t, rival)
		}
	})

	t.Run("copies overtake stragglers", func(t *testing.T) {
		s := newStage(t)
		run := g.submit(t, probe.HastyPlaced, []probe.Order{
			{ID: 0, Node: "a"},
			{ID: 1, Node: "c", Do: "spin", Times: 1}, // deaf to its context
			{ID: 2, Node: "c", Pin: true, Dir: string(s), Gate: "open"},
		}, client.Retries(0))
		await(t, "the copy's result", func() bool { return jobsDone(t, run, 0) == 2 })

		// This takes longer than a job has to stop before its process is killed.
		path, _ := corpus(t)
		hold := probe.Hold{Dir: string(newStage(t)), Stage: "reduce", Node: "b", Random: true}
		count, err := client.SubmitRows(deadline(t), g.probe, probe.HastyCount, client.From(path), client.Arg(hold), client.Retries(0))
		check(t, err)
		wantEachWordOnce(t, count)
		wantEqual(t, "reducers on the slow node", status(t, count).Stages[1].Nodes["b"], 0)

		s.open(t, "open")
		seen := result(t, run)
		wantEqual(t, "the straggler's attempt", seen[1].Attempt, 2)
		wantEqual(t, "the attempt beside the loser", fmt.Sprint(seen[2].Node, seen[2].Attempt), "c1")
		wantEqual(t, "counter", status(t, run).Counters["jobs"], 3)
	})
}
