package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

// A run is one that this node coordinates.
type run struct {
	*Coordinator
	spec    *protocol.Spec
	claim   *store.Claim
	adopted bool

	ctx      context.Context
	cancel   context.CancelCauseFunc
	admitted chan struct{}
	over     chan struct{} // closed once the final record is stored

	shuffle     shuffleBook // of a keyed run
	steps       stepBook    // of a flow
	ledger      *ledger     // of any other
	checkpoints checkpoints
	journal     *journal
	log         runLog
	timeline    runTimeline

	mu     sync.Mutex
	record job.Run
}

func (c *Coordinator) newRun(spec *protocol.Spec) *run {
	r := &run{
		Coordinator: c,
		spec:        spec,
		admitted:    make(chan struct{}),
		over:        make(chan struct{}),
		ledger:      newLedger(c.Home.Scratch()),
		timeline:    newRunTimeline(),
		record: job.Run{
			ID:          spec.ID,
			Task:        spec.Task.Name,
			State:       job.RunQueued,
			Plugin:      spec.Binary.Hash,
			Coordinator: c.Self.Name,
			Priority:    spec.Policy.Priority,
			Schedule:    spec.Schedule,
			Flow:        spec.Flow,
			Scheduled:   spec.Scheduled.Time(),
			Submitted:   time.Now().UTC(),
			Stages:      []job.Stage{},
		},
	}
	r.journal = &journal{run: r, book: listBook{r.ledger, r.count}}
	switch spec.Task.Kind {
	case protocol.KindKeyed:
		r.journal.book = &r.shuffle
	case protocol.KindFlow:
		r.journal.book = &r.steps
	default:
	}
	r.ctx, r.cancel = context.WithCancelCause(c.ctx)
	return r
}

// carryOut takes the run to its end, or abandons it to another coordinator.
func (r *run) carryOut() {
	defer r.ledger.close()
	switch err := r.perform(); {
	case errors.Is(err, errClosing):
	case errors.Is(err, store.ErrFenced):
		r.Log.Info("another node has taken a run", "run", r.spec.ID)
	case errors.Is(err, errHandedOver):
		r.letGo()
	case err != nil && r.doubts(err):
		r.Log.Warn("a run failed while this node was out of touch, and will be tried again", "run", r.spec.ID, "err", err)
		r.letGo()
	default:
		r.conclude(err)
	}
}

func (r *run) conclude(failure error) {
	ctx := r.Coordinator.ctx
	_ = r.cancelSteps(ctx, r.steps.unsettled()) // tidy tries again
	if failure != nil {
		r.keepRecipe(ctx)
	}
	keepTimeline := r.claim.AttachTimeline(r.timeline.Snapshot(time.Now()))
	if err := r.finish(ctx, failure); err != nil {
		r.Log.Warn("could not record the end of a run", "run", r.spec.ID, "err", err)
		return
	}
	close(r.over)
	if err := keepTimeline(ctx); err != nil && ctx.Err() == nil {
		r.Log.Warn("could not store the timeline of a run", "run", r.spec.ID, "err", err)
	}
	r.tidy(ctx, r.spec, r.snapshot().State)
}

// perform computes the run, unless an earlier coordinator has, and publishes the outcome.
func (r *run) perform() error {
	ctx := r.ctx
	if timeout := r.spec.Policy.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		cause := fmt.Errorf("the run timed out after %v", timeout)
		ctx, cancel = context.WithDeadlineCause(ctx, r.snapshot().Submitted.Add(timeout), cause)
		defer cancel()
	}
	defer r.regularly(r.claim.Confirm)()
	if r.adopted {
		if err := r.journal.replay(r.Coordinator.ctx); err != nil {
			return err
		}
	}
	defer r.regularly(r.journal.flush)()
	select {
	case <-r.admitted:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := r.checkFlow(ctx); err != nil {
		return err
	}
	r.update(func(record *job.Run) { record.State = job.RunRunning })
	outcome, err := r.outcome(ctx)
	if err == nil {
		r.discardMapOutput(r.spec)
		err = r.publish(ctx, outcome)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *run) outcome(ctx context.Context) (protocol.Outcome, error) {
	if r.adopted {
		if outcome, err := r.Store.Outcome(r.Coordinator.ctx, r.spec.ID); !errors.Is(err, store.ErrNotFound) {
			r.update(func(record *job.Run) { record.Stages, record.Counters = outcome.Stages, outcome.Counters })
			return outcome, err
		}
	}
	outcome, err := r.runTask(ctx)
	if err != nil {
		return outcome, err
	}
	r.update(func(record *job.Run) { outcome.Stages, outcome.Counters = record.Stages, maps.Clone(record.Counters) })
	return r.fix(ctx, outcome)
}

func (r *run) runTask(ctx context.Context) (protocol.Outcome, error) {
	switch r.spec.Task.Kind {
	case protocol.KindFunc:
		return r.runFunc(ctx)
	case protocol.KindSplit:
		return r.runSplit(ctx)
	case protocol.KindTransform:
		return r.runTransform(ctx)
	case protocol.KindFlow:
		return r.runFlow(ctx)
	default:
		return r.runKeyed(ctx)
	}
}

// finish stores the final record.
func (r *run) finish(ctx context.Context, failure error) error {
	if err := r.log.save(ctx, r.claim); err != nil {
		return err
	}
	final := r.snapshot()
	final.State, final.Finished = job.RunSucceeded, time.Now().UTC()
	if failure != nil {
		final.State, final.Error = job.RunFailed, bus.AsError(failure)
		if final.Error.Kind == job.Canceled {
			final.State = job.RunCanceled
		}
	}
	if err := r.claim.Finish(ctx, final); err != nil {
		return err
	}
	r.counters.noteEnd(final)
	r.update(func(record *job.Run) { *record = final })
	return nil
}

// jobPlan returns the plan that runs the given stages on the run's nodes.
func (r *run) jobPlan(stages ...func() (dispatch.Stage, error)) dispatch.Plan {
	earlier := r.snapshot().Retries
	return dispatch.Plan{
		Work:      r.spec.Work(protocol.LaneJob),
		Nodes:     jobNodes(r.spec),
		Retries:   r.spec.Policy.Retries,
		Speculate: r.spec.Task.Speculate,
		Stages:    stages,
		Log:       r.log.add,
		Timeline:  r.timeline.Recorder,
		Confirm:   r.claim.Confirm,
		Progress: func(stages []job.Stage, reruns int) {
			r.update(func(record *job.Run) { record.Stages, record.Retries = stages, earlier+reruns })
		},
	}
}

func (r *run) update(change func(*job.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.record)
}

func (r *run) count(counters map[string]int64) {
	if len(counters) == 0 {
		return
	}
	r.update(func(record *job.Run) {
		if record.Counters == nil {
			record.Counters = map[string]int64{}
		}
		for name, n := range counters {
			record.Counters[name] += n
		}
	})
}

func (r *run) snapshot() job.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.record
	record.Counters = map[string]int64{}
	maps.Copy(record.Counters, r.record.Counters)
	take := func(name string) int64 {
		defer delete(record.Counters, name)
		return record.Counters[name]
	}
	if read, local := take(protocol.BytesRead), take(protocol.BytesReadLocally); read > 0 {
		record.BytesRead, record.LocalShare = read, float64(local)/float64(read)
	}
	record.BytesShuffled += take(protocol.BytesShuffled)
	record.BadRecords += take(protocol.BadRecords)
	return record
}
