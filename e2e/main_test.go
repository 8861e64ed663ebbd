// Package e2e tests Grid as users meet it: real gridctl nodes and task processes, on loopback.
package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	_ "github.com/grid/grid/internal/cli" // so that a change to gridctl is one to these tests, for go test's cache
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/job"
)

var raceNodes = flag.Bool("race-nodes", false, "build gridctl and the plugins with the race detector")

var bin testbed.Bin

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // tests mostly wait for elections; the command line can still say otherwise
	flag.Parse()
	if err := withBin(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withBin(m *testing.M) error {
	dir, err := os.MkdirTemp("", "grid-bin")
	if err != nil {
		return err
	}
	flags := []string{"-ldflags=-s -w"}
	if *raceNodes {
		flags = append(flags, "-race")
	}
	bin, err = testbed.Build(dir, flags, "e2e/probe/plugin",
		"e2e/testdata/noserve", "e2e/testdata/hang", "e2e/testdata/noisy", "e2e/testdata/oldprotocol",
		"examples/charcount", "examples/wordcount", "examples/weather", "examples/sort", "examples/pi",
		"examples/payroll", "examples/transfer", "examples/join", "examples/sessions", "examples/topwords",
		"examples/tfidf", "examples/kmeans", "examples/score", "examples/score/scorer")
	if err == nil {
		m.Run()
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// A grid is a running cluster, a client of its first node, and the probe plugin.
type grid struct {
	*testbed.Cluster
	client *client.Client
	probe  *client.Plugin
}

// startGrid starts a node for each string of flags.
func startGrid(t *testing.T, flags ...string) *grid {
	t.Helper()
	args := make([][]string, len(flags))
	for i, f := range flags {
		args[i] = append([]string{"--slots", "2"}, strings.Fields(f)...)
	}
	return takeOn(t, must[*testbed.Cluster](t)(testbed.Start(bin, t.TempDir(), args...)))
}

// takeOn makes a grid of a running cluster, which it stops when the test ends.
func takeOn(t *testing.T, c *testbed.Cluster) *grid {
	t.Helper()
	t.Cleanup(func() {
		c.Stop()
		for _, n := range c.Nodes {
			awaitGone(t, n.Home) // no task process outlives its node, however that ended
		}
		if logs := c.Logs(); t.Failed() || strings.Contains(logs, "DATA RACE") || strings.Contains(logs, "panic:") {
			t.Errorf("the nodes logged:\n%s", logs)
		}
	})
	g := &grid{Cluster: c}
	g.client = must[*client.Client](t)(c.Connect(deadline(t)))
	t.Cleanup(g.client.Close)
	g.probe = must[*client.Plugin](t)(g.client.Deploy(deadline(t), bin.Path("plugin")))
	return g
}

// deadline bounds a test that has gone wrong. It measures nothing.
func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](t *testing.T) func(T, error) T {
	return func(v T, err error) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	check(t, testbed.Await(deadline(t), what, condition))
}

func processes(t *testing.T, containing string) []testbed.Process {
	t.Helper()
	return must[[]testbed.Process](t)(testbed.Processes(containing))
}

func awaitGone(t *testing.T, containing string) {
	t.Helper()
	await(t, "the end of processes with "+containing, func() bool { return len(processes(t, containing)) == 0 })
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	return must[string](t)(testbed.Output(cmd))
}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	return string(must[[]byte](t)(json.Marshal(v)))
}

// A stage is a folder in which the probe's jobs leave marks and wait for gates.
type stage string

// newStage is open to all, as the jobs of a node that runs as root are another user's.
func newStage(t *testing.T) stage {
	dir := must[string](t)(os.MkdirTemp("", "grid-stage"))
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o777))
	return stage(dir)
}

// orders returns n copies of an order, numbered and set on the stage.
func (s stage) orders(n int, o probe.Order) []probe.Order {
	orders := make([]probe.Order, n)
	for i := range orders {
		orders[i] = o
		orders[i].ID, orders[i].Dir = i, string(s)
	}
	return orders
}

func (s stage) marks(pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(string(s), pattern)) // the patterns are well formed
	return found
}

func (s stage) await(t *testing.T, pattern string, n int) {
	t.Helper()
	await(t, fmt.Sprint(n, " marks like ", pattern), func() bool { return len(s.marks(pattern)) >= n })
}

func (s stage) open(t *testing.T, gate string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(string(s), gate), nil, 0o600))
}

type orderTask = client.Task[[]probe.Order, []probe.Seen]

func (g *grid) submit(t *testing.T, task orderTask, orders []probe.Order, opts ...client.RunOption) *client.Run[[]probe.Seen] {
	t.Helper()
	return must[*client.Run[[]probe.Seen]](t)(client.Submit(deadline(t), g.probe, task, orders, opts...))
}

func result(t *testing.T, run *client.Run[[]probe.Seen]) []probe.Seen {
	t.Helper()
	return must[[]probe.Seen](t)(run.Wait(deadline(t)))
}

func failure(t *testing.T, run *client.Run[[]probe.Seen]) *job.Error {
	t.Helper()
	_, err := run.Wait(deadline(t))
	return jobError(t, err)
}

func jobError(t *testing.T, err error) *job.Error {
	t.Helper()
	e, ok := errors.AsType[*job.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *job.Error", err)
	}
	return e
}

func status(t *testing.T, run interface {
	Status(context.Context) (job.Run, error)
}) job.Run {
	t.Helper()
	return must[job.Run](t)(run.Status(deadline(t)))
}

func wantContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, got)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.500s, want %.500s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func tally[K comparable](seen []probe.Seen, by func(probe.Seen) K) map[K]int {
	counts := map[K]int{}
	for _, s := range seen {
		counts[by(s)]++
	}
	return counts
}

func byNode(s probe.Seen) string { return s.Node }
func byAttempt(s probe.Seen) int { return s.Attempt }
