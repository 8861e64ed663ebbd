package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/router"
	"github.com/grid/grid/job"
)

func (r *run) runFunc(ctx context.Context) (protocol.Outcome, error) {
	if !r.ledger.listed() {
		placement, err := r.Router.Place(ctx, job.Placement{Near: r.spec.Near}, r.spec.Policy.Prefer)
		if err != nil {
			return protocol.Outcome{}, err
		}
		r.ledger.list(protocol.JobList{Args: []codec.Raw{r.spec.Arg.Value}, Placements: []job.Placement{placement}}, nil)
	}
	if err := r.runListed(ctx, "job", protocol.StepJob); err != nil {
		return protocol.Outcome{}, err
	}
	value, err := r.ledger.result(0)
	return protocol.Outcome{Value: value, Single: true}, err
}

// runSplit runs the jobs and, beside them, the reduce that asks for their results.
func (r *run) runSplit(ctx context.Context) (protocol.Outcome, error) {
	if !r.ledger.listed() {
		if err := r.split(ctx); err != nil {
			return protocol.Outcome{}, err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	jobsEnded := make(chan struct{})
	go func() {
		defer close(jobsEnded)
		if err := r.runListed(ctx, "job", protocol.StepJob); err != nil {
			stop(err)
		}
	}()
	result, err := r.drive(ctx, "reduce", protocol.StepFold, nil, r.answer)
	stop(cmp.Or(err, dispatch.ErrEnough))
	<-jobsEnded
	r.count(result.Counters)
	return protocol.Outcome{Value: result.Value, Single: true}, err
}

func (r *run) split(ctx context.Context) error {
	result, err := r.drive(ctx, "split", protocol.StepSplit, r.spec.Arg.Value, r.answer)
	if err != nil {
		return err
	}
	jobs, err := codec.Unmarshal[protocol.JobList](result.Value)
	if err == nil && jobs.Placements != nil {
		jobs, err = r.place(ctx, jobs)
	}
	if err != nil {
		return err
	}
	r.ledger.list(jobs, result.Counters)
	r.count(result.Counters)
	// A split may give other jobs another time, so none runs before the list is safe.
	return r.journal.write(ctx)
}

// place sends the jobs that are near data to its nodes, and leaves out those whose partition the
// run's preference does.
func (r *run) place(ctx context.Context, jobs protocol.JobList) (placed protocol.JobList, err error) {
	for i, p := range jobs.Placements {
		switch p, err := r.Router.Place(ctx, p, r.spec.Policy.Prefer); {
		case err == nil:
			placed.Args, placed.Placements = append(placed.Args, jobs.Args[i]), append(placed.Placements, p)
		case !errors.Is(err, router.ErrLeftOut):
			return placed, fmt.Errorf("place job %d: %w", i, err)
		}
	}
	return placed, nil
}

// drive runs a split, a reduce or a flow.
func (r *run) drive(ctx context.Context, name string, step protocol.Step, arg codec.Raw, answer dispatch.Answerer) (protocol.Result, error) {
	return r.Dispatcher.One(ctx, dispatch.Plan{
		Work:     r.spec.Work(protocol.LaneDriver),
		Nodes:    r.driverNodes(r.spec.Binary),
		Retries:  r.spec.Policy.Retries,
		Log:      r.log.add,
		Timeline: r.timeline.Recorder,
		Answer:   answer,
	}, name, step, arg)
}

func (r *run) answer(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	switch {
	case q.Eligible:
		members, err := r.Roster.Eligible(jobNodes(r.spec))
		return protocol.Answer{Nodes: cluster.Nodes(members)}, err
	case q.Results != nil:
		return r.ledger.feed(ctx, *q.Results, r.spec.Task.Unordered)
	}
	return protocol.Answer{}, errors.New("the question is empty")
}

// runListed runs those of the ledger's jobs that have no result yet.
func (r *run) runListed(ctx context.Context, name string, step protocol.Step) error {
	jobs, done := r.ledger.state()
	accept := func(_ string, result protocol.Result) error {
		r.count(result.Counters)
		r.checkpoints.drop(result.Index)
		if err := r.ledger.add(result); err != nil || result.Counters[protocol.BadRecords] == 0 {
			return err
		}
		return r.checkRejects(r.snapshot().BadRecords, result)
	}
	return r.Dispatcher.RunStage(ctx, r.jobPlan(), dispatch.Stage{
		Name: name, Step: step, Jobs: jobs, Done: done, Accept: accept,
		Checkpoints: r.checkpoints.all(), Checkpointed: r.checkpoints.set,
	})
}
