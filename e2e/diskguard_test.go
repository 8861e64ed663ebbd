package e2e

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/future"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/natstest"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/worker"
	"github.com/grid/grid/job"
)

// A guarded is a worker in the test's own process, so that the test can say when its disk is full.
type guarded struct {
	t          *testing.T
	dispatcher *dispatch.Dispatcher
	binary     protocol.Binary
	full       atomic.Bool
}

var errNoRoom = errors.New("no room")

func (g *guarded) diskFull() error {
	if g.full.Load() {
		return errNoRoom
	}
	return nil
}

func startGuarded(t *testing.T) *guarded {
	g := &guarded{t: t, binary: protocol.Binary{Hash: hash(t, "plugin")}}
	dir := home.Dir(t.TempDir())
	check(t, os.Mkdir(dir.Plugins(), 0o700))
	check(t, os.WriteFile(filepath.Join(dir.Plugins(), g.binary.Hash), must[[]byte](t)(os.ReadFile(bin.Path("plugin"))), 0o700))

	b := bus.New(natstest.Start(t)(), slog.Default())
	t.Cleanup(b.Close)
	roster := must[*cluster.Roster](t)(cluster.Follow(b))
	t.Cleanup(roster.Close)
	self := cluster.Member{ID: "w", Node: job.Node{Name: "w", Slots: 3}}
	t.Cleanup(must[*worker.Worker](t)(worker.Start(worker.Config{
		Self: self, Home: dir, Bus: b, Roster: roster, Log: slog.Default(), MemoryLimit: 1 << 30, DiskFull: g.diskFull,
	})).Close)
	t.Cleanup(must[func()](t)(roster.Join(self, func() cluster.Condition { return cluster.Condition{} })))
	g.dispatcher = must[*dispatch.Dispatcher](t)(dispatch.New(b, roster))
	return g
}

// start runs one job as a run of its own, and returns a function that waits for it.
func (g *guarded) start(work protocol.Work, step protocol.Step, arg codec.Raw) func() error {
	work.Run, work.Binary = ident.New(), g.binary
	ctx := deadline(g.t)
	f := future.Go(ctx, func(ctx context.Context) (protocol.Result, error) {
		return g.dispatcher.One(ctx, dispatch.Plan{Work: work, Retries: 1}, "job", step, arg)
	})
	return func() error { _, err := f.Wait(ctx); return err }
}

func (g *guarded) sh(script string) func() error {
	return g.start(protocol.Work{Task: "sh"}, protocol.StepJob, must[codec.Raw](g.t)(codec.Marshal(script)))
}

// mapper is held at the stage's gate.
func (g *guarded) mapper(s stage) func() error {
	encoded := must[codec.Raw](g.t)
	const line = "word\n"
	read := protocol.ReadJob{Spans: []block.Span{{
		Path: writeFile(g.t, "input", line), Layout: block.Layout{Format: block.Lines},
		Blocks: []block.Block{{Size: len(line), Line: 500, Sum: block.Sum([]byte(line))}},
	}}}
	work := protocol.Work{Task: "count", Arg: encoded(codec.Marshal(probe.Hold{Dir: string(s), Stage: "map"}))}
	return g.start(work, protocol.StepMap, encoded(codec.Marshal(read)))
}

func TestFullDiskStopsOnlyJobsThatWrite(t *testing.T) {
	t.Parallel()
	g, s := startGuarded(t), newStage(t)
	hold := "; until test -e " + string(s) + "/open; do sleep 0.01; done"
	mapper, writer, idler := g.mapper(s), g.sh("touch file "+string(s)+"/writer"+hold), g.sh("mkdir "+string(s)+"/idler"+hold)
	s.await(t, "*", 3)

	g.full.Store(true)
	for _, wait := range []func() error{mapper, writer} {
		wantContains(t, jobError(t, wait()).Error(), "after 2 attempts: no room")
	}
	wantEqual(t, "attempts at the mapper that began", len(s.marks("map.*")), 1)
	s.open(t, "open")
	check(t, idler())

	g.full.Store(false)
	check(t, g.mapper(s)())
}
