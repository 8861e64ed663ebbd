// Package coordinator carries runs from submission to outcome.
//
// A run is recorded before it is acknowledged, and one node at a time holds the claim on it. When
// that node is gone or lets go, another adopts the run and goes on from its journal. Output is
// published only after the last job, and the final record is written last. A flow's steps are
// runs like any other.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/router"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/scheduler"
)

// maxActive is how many runs of one line a node coordinates at once; each may hold a process on every
// node. Others are queued, by priority.
const maxActive = 64

// Config is what a coordinator needs from its node.
type Config struct {
	Self       cluster.Member
	Home       home.Dir
	Bus        *bus.Bus
	Roster     *cluster.Roster
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	Router     *router.Router
	Conn       *remote.Conn // for the steps of flows
	Log        *slog.Logger
}

// A Coordinator serves clients until it is closed.
type Coordinator struct {
	Config
	ctx  context.Context
	stop context.CancelCauseFunc
	wg   sync.WaitGroup

	orphaned chan struct{} // a run has been let go
	counters counters

	mu    sync.Mutex
	runs  map[string]*run // from before they are recorded until they are tidied
	lines [limit.FlowDepth + 1]*scheduler.Queue[*run]
}

var errClosing = errors.New("the node is stopping")

// New returns a coordinator that listens at the node's address.
func New(cfg Config) (*Coordinator, error) {
	c := &Coordinator{Config: cfg, runs: map[string]*run{}}
	for i := range c.lines {
		c.lines[i] = scheduler.NewQueue[*run](maxActive)
	}
	c.orphaned = make(chan struct{}, 1)
	c.ctx, c.stop = context.WithCancelCause(context.Background())
	return c, errors.Join(
		protocol.Inspect.Serve(c.Bus, c.Self.ID, c.inspect),
		protocol.Submit.Serve(c.Bus, c.Self.ID, done(c.submit)),
		protocol.Rehearse.Serve(c.Bus, c.Self.ID, done(c.check)),
		protocol.WatchRun.Serve(c.Bus, c.Self.ID, c.watch),
		protocol.Trace.Serve(c.Bus, c.Self.ID, c.trace),
		protocol.Cancel.Serve(c.Bus, c.Self.ID, done(c.cancel)),
		protocol.Release.Serve(c.Bus, c.Self.ID, done(c.release)),
		protocol.Orphaned.Listen(c.Bus, bus.All, c.noteOrphan),
	)
}

// done adapts a handler that has nothing to reply but its error.
func done[Req any](handle func(context.Context, Req) error) func(context.Context, Req) (struct{}, error) {
	return func(ctx context.Context, req Req) (struct{}, error) { return struct{}{}, handle(ctx, req) }
}

// Close leaves the unfinished runs to be adopted.
func (c *Coordinator) Close() {
	c.mu.Lock()
	c.stop(errClosing)
	c.mu.Unlock()
	c.wg.Wait()
}

// Idle reports whether the node coordinates no run.
func (c *Coordinator) Idle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.runs) == 0
}

// inspect starts a plugin and asks it for its tasks.
func (c *Coordinator) inspect(ctx context.Context, binary protocol.Binary) ([]protocol.TaskInfo, error) {
	tasks, err := c.vet(ctx, protocol.Work{Lane: protocol.LaneDriver, Binary: binary}, protocol.StepDescribe, nil)
	if err != nil {
		return nil, err
	}
	return codec.Unmarshal[[]protocol.TaskInfo](tasks)
}

// vet runs a step of Grid's own, whose failure is the submitter's to fix rather than a job's.
func (c *Coordinator) vet(ctx context.Context, work protocol.Work, step protocol.Step, arg codec.Raw) (codec.Raw, error) {
	plan := dispatch.Plan{Work: work, Nodes: c.driverNodes(work.Binary)}
	if _, err := c.Roster.Eligible(plan.Nodes); err != nil {
		return nil, err
	}
	result, err := c.Dispatcher.One(ctx, plan, "", step, arg)
	return result.Value, err
}

// driverNodes picks where a run's split and reduce go: here, if the plugin runs here.
func (c *Coordinator) driverNodes(b protocol.Binary) cluster.Filter {
	if b.Platform == c.Self.Platform {
		return cluster.Filter{Platform: b.Platform, Only: c.Self.ID}
	}
	return cluster.Filter{Platform: b.Platform}
}

// submit records a run and starts it. Submitting the same id again does nothing.
func (c *Coordinator) submit(ctx context.Context, spec *protocol.Spec) error {
	if err := c.check(ctx, spec); err != nil {
		return err
	}
	if err := c.checkTick(ctx, spec); err != nil {
		return err
	}
	return c.start(ctx, spec)
}

func (c *Coordinator) start(ctx context.Context, spec *protocol.Spec) error {
	r := c.newRun(spec)
	if !c.reserve(r) {
		return c.awaitEarlier(ctx, spec.ID)
	}
	claim, err := c.Store.CreateRun(ctx, spec, r.snapshot(), c.Self.ID)
	if err != nil {
		c.forget(r)
		if errors.Is(err, store.ErrFenced) {
			return nil
		}
		return fmt.Errorf("record run %s, which may start nonetheless: %w", spec.ID, err)
	}
	c.launch(r, claim)
	return nil
}

// awaitEarlier answers a submission that has been sent again, while the first may still be recording the run.
func (c *Coordinator) awaitEarlier(ctx context.Context, id string) error {
	for {
		_, gone := c.find(id)
		if _, err := c.Store.Run(ctx, id); gone != nil || !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if err := wait.For(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

func (c *Coordinator) check(ctx context.Context, spec *protocol.Spec) error {
	if _, err := c.Roster.Eligible(jobNodes(spec)); err != nil {
		return err
	}
	return c.checkArg(ctx, spec)
}

// checkTick refuses a tick that is over. It comes from a node that was frozen, and its run may have
// been swept by now, which none is within a second.
func (c *Coordinator) checkTick(ctx context.Context, spec *protocol.Spec) error {
	if spec.Schedule == "" || time.Since(ident.Time(spec.ID)) < time.Second {
		return nil
	}
	progress, err := c.Store.Progress(ctx, spec.Schedule)
	if err == nil && !progress.Awaits(spec.ID) {
		return fmt.Errorf("schedule %q no longer waits for run %s", spec.Schedule, spec.ID)
	}
	return err
}

// checkArg has the task turn the submitter's argument into its own type.
func (c *Coordinator) checkArg(ctx context.Context, spec *protocol.Spec) error {
	if spec.Arg.Text == nil && len(spec.Arg.Value) == 0 {
		return nil
	}
	given, err := codec.Marshal(spec.Arg)
	if err != nil {
		return err
	}
	spec.Arg = protocol.Arg{}
	spec.Arg.Value, err = c.vet(ctx, spec.Work(protocol.LaneDriver), protocol.StepCheck, given)
	return err
}

func jobNodes(spec *protocol.Spec) cluster.Filter {
	return cluster.Filter{Platform: spec.Binary.Platform, Labels: spec.Policy.Labels}
}

func (c *Coordinator) reserve(r *run) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runs[r.spec.ID] != nil {
		r.cancel(nil)
		return false
	}
	c.runs[r.spec.ID] = r
	return true
}

func (c *Coordinator) launch(r *run, claim *store.Claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return
	}
	r.claim = claim
	r.line().Add(time.Now(), r.spec.ID, r.spec.Policy.Priority, r)
	admit(r.line())
	c.wg.Go(func() {
		defer c.forget(r)
		r.carryOut()
	})
}

// line returns the run's queue. Flows have one for each depth, so none waits for a run behind it.
func (r *run) line() *scheduler.Queue[*run] {
	if r.spec.Task.Kind == protocol.KindFlow {
		return r.lines[r.spec.Depth+1]
	}
	return r.lines[0]
}

func admit(line *scheduler.Queue[*run]) {
	for r, ok := line.Next(time.Now()); ok; r, ok = line.Next(time.Now()) {
		close(r.admitted)
	}
}

func (c *Coordinator) forget(r *run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.cancel(nil)
	delete(c.runs, r.spec.ID)
	if r.claim != nil && !r.line().Remove(r.spec.ID, r) {
		r.line().Release(time.Now(), r.spec.ID)
		admit(r.line())
	}
}

func (c *Coordinator) find(id string) (*run, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.runs[id]; r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("node %s does not coordinate run %s", c.Self.Name, id)
}
