package e2e

import (
	"context"
	"os"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/job"
)

// stop sends SIGTERM, waits until the client takes the node to be draining, and returns a function
// that waits for its exit.
func (g *grid) stop(t *testing.T, node *testbed.Node) (awaitExit func()) {
	exited := make(chan int, 1)
	go func() { exited <- node.Terminate() }()
	await(t, "a broadcast to leave the node out", func() bool {
		seen, err := client.Broadcast(deadline(t), g.probe, probe.Do, probe.Order{})
		_, reached := seen[node.Name]
		return err == nil && !reached
	})
	return func() { wantEqual(t, "exit status", <-exited, 0) }
}

func (g *grid) restart(t *testing.T, nodes ...*testbed.Node) {
	for _, node := range nodes {
		check(t, node.Start())
	}
	check(t, g.AwaitReady())
	await(t, "the client to know all nodes", func() bool { return len(g.client.Nodes()) == len(g.Nodes) })
}

func TestStoppingNodesHandOver(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "--stop-timeout 3m", "--stop-timeout 1s", "--stop-timeout 3m")
	a, b, c := g.Nodes[0], g.Nodes[1], g.Nodes[2]

	t.Run("running jobs finish and the others move", func(t *testing.T) {
		s, rival := newStage(t), newStage(t)
		running := g.submit(t, probe.Placed, s.orders(6, probe.Order{Node: "c", Gate: "open"}), client.Retries(0))
		s.await(t, "job-*.c.1", 2)
		queued := g.submit(t, probe.Placed, rival.orders(3, probe.Order{Node: "c"}), client.Retries(0))
		await(t, "the rival's jobs to be sent", func() bool { return jobsDone(t, queued, 0) == 0 })

		awaitExit := g.stop(t, c)
		s.await(t, "job-*.[ab].1", 4)
		s.open(t, "open")
		seen := result(t, running)
		wantEqual(t, "jobs on the stopping node", tally(seen, byNode)["c"], 2)
		wantEqual(t, "first attempts", tally(seen, byAttempt)[1], 6)
		wantEqual(t, "the rival's first attempts", tally(result(t, queued), byAttempt)[1], 3)
		awaitExit()
		g.restart(t, c)
	})

	t.Run("a call that outlasts its node is not charged", func(t *testing.T) {
		s := newStage(t)
		calls := client.ApplyAsync(deadline(t), g.probe, probe.Do, s.orders(6, probe.Order{Gate: "open"}), client.Retries(0))
		s.await(t, "job-*.b.1", 2)
		g.stop(t, b)()
		s.open(t, "open")
		wantEqual(t, "second attempts", tally(must[[]probe.Seen](t)(calls.Wait(deadline(t))), byAttempt)[2], 2)
		g.restart(t, b)
	})

	t.Run("the coordinator lets go of its run", func(t *testing.T) {
		s := newStage(t)
		orders := s.orders(21, probe.Order{Node: "b"})
		orders[20].Gate = "open"
		run := g.submit(t, probe.Placed, orders, client.Retries(0))
		await(t, "all jobs but one", func() bool { return jobsDone(t, run, 0) == 20 })
		s.await(t, "job-20.*", 1)
		s.clear(t, "job-*")

		// A job of its own keeps the node up, so the run moves because it is handed over.
		anchor := newStage(t)
		call := client.BroadcastAsync(deadline(t), g.probe, probe.Do, anchor.orders(1, probe.Order{Gate: "open"})[0])
		anchor.await(t, "job-0.a.1", 1)
		awaitExit := g.stop(t, a)
		await(t, "another coordinator", func() bool { return status(t, run).Coordinator != "a" })
		anchor.open(t, "open")
		wantEqual(t, "nodes that answered", len(must[map[string]probe.Seen](t)(call.Wait(deadline(t)))), 3)
		awaitExit()

		s.open(t, "open")
		wantEqual(t, "checkpoint of the job that began again", result(t, run)[20].Checkpoint, 120)
		wantEqual(t, "finished jobs that ran again", len(s.marks("job-?.*"))+len(s.marks("job-1?.*")), 0)
		wantEqual(t, "counter", status(t, run).Counters["jobs"], 21)
	})
}

// clear removes marks, so that those that come later can be told apart.
func (s stage) clear(t *testing.T, pattern string) {
	for _, mark := range s.marks(pattern) {
		check(t, os.Remove(mark))
	}
}

// jobsDone returns how many jobs of a run's nth stage have finished, or -1 before it has begun.
func jobsDone(t *testing.T, run interface {
	Status(context.Context) (job.Run, error)
}, n int) int {
	if stages := status(t, run).Stages; n < len(stages) {
		return stages[n].Done
	}
	return -1
}
