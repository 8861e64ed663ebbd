package coordinator

import (
	"context"
	"errors"
	"os"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

// fix stores the outcome, with what it is to replace. From then on the run is never computed again,
// which matters when its sink is also its input.
func (r *run) fix(ctx context.Context, outcome protocol.Outcome) (_ protocol.Outcome, err error) {
	switch outcome.Sink = r.spec.Sink; {
	case outcome.Sink.Cache != "":
		outcome.Replaces, err = r.openSink(ctx, outcome)
	case outcome.Sink.Dataset != "":
		outcome, err = r.prepareDataset(ctx, outcome)
	}
	if err != nil {
		return outcome, err
	}
	return outcome, r.claim.Fix(ctx, outcome)
}

func (r *run) prepareDataset(ctx context.Context, outcome protocol.Outcome) (protocol.Outcome, error) {
	if outcome.Single {
		w := r.Store.NewWriter(ctx, r.spec.ID)
		row := block.Block{Size: len(outcome.Value), Line: 1, Sum: block.Sum(outcome.Value)}
		err := w.Add(&block.Span{Source: r.outputName(), Layout: block.Layout{Format: block.Rows}}, row, outcome.Value)
		if err := errors.Join(err, w.Close()); err != nil {
			return outcome, err
		}
		outcome.Single, outcome.Value, outcome.Spans = false, nil, w.Take()
	}
	old, err := r.Store.Dataset(ctx, outcome.Sink.Dataset)
	if outcome.Replaces = old.Owner; errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return outcome, err
}

// publish hands a fixed outcome to its sink. It can be repeated. A sink that has been written since
// the outcome was fixed is left alone, as if that had come just after.
func (r *run) publish(ctx context.Context, outcome protocol.Outcome) error {
	switch {
	case outcome.Sink.Cache != "":
		return r.fillCache(ctx, outcome)
	case outcome.Sink.Dataset != "":
		if err := r.claim.Confirm(ctx); err != nil {
			return err
		}
		d := store.Dataset{Name: outcome.Sink.Dataset, Owner: r.spec.ID, Spans: outcome.Spans}
		return r.Store.ReplaceDataset(r.Coordinator.ctx, d, outcome.Replaces)
	}
	return nil
}

// outputName is what a later task's messages call this run's rows.
func (r *run) outputName() string {
	switch {
	case r.spec.Sink.Dataset != "":
		return "dataset:" + r.spec.Sink.Dataset
	case r.spec.Flow != "":
		return "output of " + r.spec.Task.Name
	}
	return "output"
}

// discardMapOutput may be called only once the store has the run's outcome or end, which no
// coordinator that has been replaced can put there.
func (c *Coordinator) discardMapOutput(spec *protocol.Spec) {
	if spec.Task.Kind == protocol.KindKeyed {
		_ = protocol.Discard.Send(c.Bus, bus.All, &spec.ID) // it also goes by itself, later
	}
}

func (c *Coordinator) tidy(ctx context.Context, spec *protocol.Spec, state job.State) {
	c.discardMapOutput(spec)
	var err error
	if state != job.RunSucceeded {
		err = os.RemoveAll(c.Home.Output(spec.ID))
	}
	if spec.Sink.Cache != "" && !spec.Sink.Merge {
		err = errors.Join(err, c.Router.Catalog.Discard(ctx, spec.Sink.Cache, spec.ID))
	}
	var stepRows []string
	if err == nil && spec.Task.Kind == protocol.KindFlow {
		stepRows, err = c.endSteps(ctx, spec.ID)
	}
	if err == nil {
		err = c.Store.Tidy(ctx, spec, state, stepRows...)
	}
	if err != nil && ctx.Err() == nil {
		c.Log.Warn("could not tidy a run", "run", spec.ID, "err", err)
	}
}
