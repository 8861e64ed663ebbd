package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
)

func calls(t *testing.T, g *grid) {
	ctx, words := deadline(t), strings.Fields("How many characters")
	direct, later := 0, 0
	for _, word := range words {
		future := client.CallAsync(ctx, g.probe, probe.Length, word)
		direct += must[int](t)(client.Call(ctx, g.probe, probe.Length, word))
		later += must[int](t)(future.Wait(ctx))
	}
	wantEqual(t, "by calls", direct, 17)
	wantEqual(t, "by asynchronous calls", later, 17)
	wantEqual(t, "applied", fmt.Sprint(must[[]int](t)(client.Apply(ctx, g.probe, probe.Length, words))), "[3 4 10]")
	wantEqual(t, "applied later", fmt.Sprint(must[[]int](t)(client.ApplyAsync(ctx, g.probe, probe.Length, words).Wait(ctx))), "[3 4 10]")
	wantEqual(t, "applied to nothing", len(must[[]int](t)(client.Apply(ctx, g.probe, probe.Length, nil))), 0)

	s := newStage(t)
	everywhere := must[map[string]probe.Seen](t)(client.Broadcast(ctx, g.probe, probe.Do, probe.Order{Dir: string(s)}))
	wantEqual(t, "broadcast", fmt.Sprint(slices.Sorted(maps.Keys(everywhere))), "[a b c]")
	wantEqual(t, "executions", len(s.marks("job-*")), 3)
	for node, seen := range everywhere {
		wantEqual(t, "node", seen.Node, node)
		wantEqual(t, "has the caller's deadline", seen.Deadline, true)
	}
	east := must[map[string]probe.Seen](t)(client.BroadcastAsync(ctx, g.probe, probe.Do, probe.Order{}, client.Label("zone", "east")).Wait(ctx))
	wantEqual(t, "broadcast to a label", fmt.Sprint(slices.Sorted(maps.Keys(east))), "[a b]")

	again := must[probe.Seen](t)(client.Call(ctx, g.probe, probe.Do, probe.Order{}, client.Label("zone", "west")))
	wantEqual(t, "the warm process", again.PID, everywhere["c"].PID)
}

func failingCalls(t *testing.T, g *grid) {
	ctx := deadline(t)
	_, err := client.Call(ctx, g.probe, probe.Do, probe.Order{Do: "fail"})
	wantEqual(t, "code", jobError(t, err).Code, "E42")

	seen := must[probe.Seen](t)(client.Call(ctx, g.probe, probe.Do, probe.Order{Do: "exit", Times: 1, Dir: string(newStage(t))}))
	wantEqual(t, "checkpoint after an exit", seen.Checkpoint, 100)

	_, err = client.Call(ctx, g.probe, client.Named[int, int]("length"), 5)
	wantContains(t, fmt.Sprint(err), "argument", "string")
	_, err = client.Call(ctx, g.probe, client.Named[int, int]("nothing"), 5)
	wantContains(t, fmt.Sprint(err), `no task "nothing"`, "length")
	_, err = client.Call(ctx, g.probe, probe.All, nil)
	wantContains(t, fmt.Sprint(err), "not a task.Func")

	short, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if _, err = client.Call(short, g.probe, probe.Do, probe.Order{Dir: string(newStage(t)), Gate: "never"}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}

	s := newStage(t)
	future := client.CallAsync(ctx, g.probe, probe.Do, probe.Order{Do: "child", Dir: string(s)})
	await(t, "the child", func() bool { return len(processes(t, string(s))) > 0 })
	future.Cancel()
	if _, err = future.Wait(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	awaitGone(t, string(s))
}

func callsBesideRuns(t *testing.T, g *grid) {
	s := newStage(t)
	run := g.submit(t, probe.All, s.orders(20, probe.Order{Gate: "open"}))
	s.await(t, "job-*", 6)
	wantEqual(t, "call", must[int](t)(client.Call(deadline(t), g.probe, probe.Length, "abc")), 3)
	s.open(t, "open")
	result(t, run)
}

func TestCallsOfAClosedClientEnd(t *testing.T) {
	t.Parallel()
	g, s := startGrid(t, ""), newStage(t)
	future := client.CallAsync(context.Background(), g.probe, probe.Do, probe.Order{Do: "child", Dir: string(s)})
	await(t, "the child", func() bool { return len(processes(t, string(s))) > 0 })
	g.client.Close()
	if _, err := future.Wait(deadline(t)); err == nil || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a closed connection", err)
	}
	awaitGone(t, string(s))
}
