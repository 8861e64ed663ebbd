package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

const (
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = 5 * time.Second

	// dismissalGrace is how long a runner that has been dismissed has to finish its batch.
	dismissalGrace = 10 * time.Second
)

// A dismissal asks a job's runner to stop between batches, and to leave the job in a state.
// That only saves time and repeats: storing the job takes it from any runner.
type dismissal struct {
	Job   string `json:"job"` // its id
	State string `json:"state"`
}

func (dismissal) Error() string { return "the job was asked to stop" }

// dismiss reports whether a job had a runner that has now stopped.
func (k *Keeper) dismiss(ctx context.Context, job store.SQLJob, state string) bool {
	if !k.Roster.Alive(job.Holder) {
		return false
	}
	ctx, cancel := k.Roster.While(ctx, job.Holder, 2*dismissalGrace)
	defer cancel()
	stopped, _ := dismissals.Call(ctx, k.Bus, job.Holder, dismissal{job.ID, state})
	return stopped
}

func (k *Keeper) serveDismissal(ctx context.Context, d dismissal) (bool, error) {
	r := k.running()[d.Job]
	if r == nil {
		return false, nil
	}
	r.dismiss(d.State)
	select {
	case <-r.done:
		return true, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// A runner runs one job on this node, for as long as it has the claim.
type runner struct {
	keeper *Keeper
	*claim
	done chan struct{}

	// window is how many messages to try together, and halves until it has isolated a bad one. It outlasts
	// an attempt, because a write that a bad row cuts short has an unknown outcome, as in an outage.
	window int

	writing context.Context // lets a batch be finished after a dismissal
	abort   context.CancelFunc
	reading context.Context
	stop    context.CancelCauseFunc
}

func (k *Keeper) newRunner(c *claim) *runner {
	r := &runner{keeper: k, claim: c, done: make(chan struct{}), window: batchRows}
	r.writing, r.abort = context.WithCancel(k.life)
	r.reading, r.stop = context.WithCancelCause(r.writing)
	return r
}

func (r *runner) dismiss(state string) {
	r.stop(dismissal{State: state})
	time.AfterFunc(dismissalGrace, r.abort)
}

func (r *runner) run() {
	defer r.abort()
	err := r.persist()
	dismissed, isDismissed := errors.AsType[dismissal](context.Cause(r.reading))
	switch {
	case err == nil:
		r.leave(func(j *store.SQLJob) { j.State, j.Error, j.Writing = store.SQLCompleted, "", false })
	case isDismissed:
		r.leave(func(j *store.SQLJob) { j.State, j.Error = dismissed.State, "" })
	case lasting(r.reading, err):
		r.keeper.Log.Warn("a SQL job has stopped", "job", r.job().Name, "err", err)
		r.leave(func(j *store.SQLJob) {
			if j.State, j.Error, j.Writing = store.SQLSuspended, cause(err), false; j.Stream == "" {
				j.State = store.SQLFailed
			}
		})
	}
}

// leave ends the claim. If that fails, the job is somebody else's or is adopted again.
func (r *runner) leave(conclude func(*store.SQLJob)) {
	_ = r.update(r.keeper.life, func(j *store.SQLJob) {
		j.Holder = ""
		conclude(j)
	})
}

// persist makes attempts for as long as they end in outages.
func (r *runner) persist() error {
	for backoff := firstBackoff; ; backoff = min(2*backoff, lastBackoff) {
		err := r.attempt()
		if err == nil || errors.Is(err, store.ErrMoved) || !outage(err) || r.reading.Err() != nil {
			return err
		}
		if job := r.job(); job.Error == "" { // it has got further since the last one
			backoff = firstBackoff
			r.keeper.Log.Warn("a SQL job waits out an outage", "job", job.Name, "err", err)
		}
		if err := r.update(r.reading, func(j *store.SQLJob) { j.Error = cause(err) }); errors.Is(err, store.ErrMoved) {
			return err
		}
		if err := wait.For(r.reading, backoff); err != nil {
			return err
		}
	}
}
