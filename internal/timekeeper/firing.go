package timekeeper

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/job"
)

// launchTime is how long a run keeps its turn to be launched. So short runs come only as fast as they
// end, and long ones hold nobody up.
const launchTime = time.Second

var errOvertaken = errors.New("another node has seen to the tick")

// A firing is an open tick, with its schedule as that was when this node took the tick up.
type firing struct {
	*term
	cron.Schedule
	entry *entry
	tick  cron.Tick
	fresh bool // this node has just started it, so that its run cannot exist
}

// record changes the schedule's progress, unless another schedule has its name by now.
func (f *firing) record(ctx context.Context, change func(*cron.Progress)) {
	f.entry.step(ctx, func(p *cron.Progress) {
		if p.Schedule == f.ID {
			change(p)
		}
	})
}

func (f *firing) scheduled() *protocol.Scheduled {
	return &protocol.Scheduled{At: f.tick.Scheduled, Zone: f.Zone}
}

// carryOut takes a running tick to its end, from wherever it has come to.
func (f *firing) carryOut(ctx context.Context) {
	run, err := f.run(ctx)
	ending := cron.Ending{State: cron.State(run.State), Duration: run.Finished.Sub(run.Submitted), NoRun: run.ID == "", Notify: f.Webhook != ""}
	var written protocol.Outcome
	if err == nil && run.State == job.RunSucceeded && remote.IsPath(f.Output) {
		err = persist(ctx, func() (err error) {
			written, err = f.writeFile(ctx, run)
			return err
		})
	}
	if err != nil {
		ending.State, ending.Err = cron.Failed, err
	} else if run.Error != nil {
		ending.Err = run.Error
	}
	f.noteFailure(ctx, ending)
	f.record(ctx, func(p *cron.Progress) { p.End(f.tick.Number, ending) })
	if err == nil { // not before the record, or another node might have no rows to write
		f.Conn.Delivered(f.ctx, run.ID, written)
	}
}

func (f *firing) noteFailure(ctx context.Context, ending cron.Ending) {
	if ending.State == cron.Failed && ctx.Err() == nil {
		f.Log.Warn("a tick failed", "schedule", f.Name, "scheduled", f.tick.Scheduled, "err", ending.Err)
	}
}

// run returns the final record of the tick's run, which it submits if nobody has.
func (f *firing) run(ctx context.Context) (run job.Run, err error) {
	endTurn, err := f.launches.take(ctx)
	if err != nil {
		return run, err
	}
	defer endTurn()
	if err := persist(ctx, func() error { return f.launch(ctx) }); err != nil {
		return run, err
	}
	defer time.AfterFunc(launchTime, endTurn).Stop()
	return f.Conn.Wait(ctx, f.tick.Run, nil)
}

// persist repeats something for as long as the store is away, and once more after any other error,
// which the death of a node may have caused.
func persist(ctx context.Context, try func() error) error {
	for repeated := false; ; {
		err := try()
		if err == nil || (repeated && !store.Unreachable(err)) {
			return err
		}
		if repeated = !store.Unreachable(err); wait.For(ctx, retryPause) != nil {
			return err
		}
	}
}

// launch sees to it that the run exists. Only the store can say that it does not: another node may
// have submitted it, and a submission that fails may have gone through.
func (f *firing) launch(ctx context.Context) error {
	if !f.fresh {
		if missing, err := f.missing(ctx); !missing {
			return err
		}
	}
	f.fresh = false
	failure := f.submit(ctx)
	if failure == nil {
		return nil
	}
	if missing, err := f.missing(ctx); !missing {
		return err
	}
	return failure
}

func (f *firing) missing(ctx context.Context) (bool, error) {
	_, err := f.Conn.Store.Run(ctx, f.tick.Run)
	return errors.Is(err, store.ErrNotFound), err
}

func (f *firing) submit(ctx context.Context) error {
	command, err := f.At(f.scheduled().Time())
	if err != nil {
		return err
	}
	s, err := remote.NewSubmission(command)
	if err != nil {
		return err
	}
	if err := f.admit(command); err != nil {
		return err
	}
	if s.Plugin, err = f.Conn.Store.PluginOf(ctx, f.Definition); err != nil {
		return err
	}
	s.ID, s.Schedule, s.Scheduled, s.Detached, s.Input.Admit = f.tick.Run, f.Name, f.scheduled(), true, f.Folders.Check
	_, err = f.Conn.Submit(ctx, s)
	return err
}

func (f *firing) writeFile(ctx context.Context, run job.Run) (protocol.Outcome, error) {
	outcome, err := f.Conn.Outcome(ctx, run)
	if err != nil || (outcome.Sink != protocol.Sink{}) { // the schedule has been changed since the run began
		return outcome, err
	}
	file, err := cron.Expand(f.Output, f.scheduled().Time())
	if err == nil {
		err = f.Folders.Check(file)
	}
	if err == nil {
		err = output.MakeFolder(file)
	}
	if err != nil {
		return outcome, err
	}
	return outcome, output.WriteFile(file, func(w io.Writer) error {
		opts := output.Options{Format: f.Format, Raw: f.Raw}.For(file, outcome.Single)
		if err := output.Write(w, f.Conn.Rows(ctx, outcome), opts); err != nil {
			return err
		}
		return f.confirm(ctx)
	})
}

// confirm keeps a node that was frozen from putting an old file in place of a newer one.
func (f *firing) confirm(ctx context.Context) error {
	p, err := f.Conn.Store.Progress(ctx, f.Name)
	if err == nil && !p.Awaits(f.tick.Run) {
		return errOvertaken
	}
	return err
}

// cancelRun stops a run that may have yet to be submitted.
func (f *firing) cancelRun(ctx context.Context) {
	for {
		if _, err := f.Conn.Cancel(ctx, f.tick.Run); err == nil || wait.For(ctx, retryPause) != nil {
			return
		}
	}
}
