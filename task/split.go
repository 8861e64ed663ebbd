package task

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/job"
)

// A SplitTask turns an argument into jobs, and their results into one value.
type SplitTask[In, Out any] struct {
	named
	erased step.Task
}

// Split declares a task whose jobs the grid places. split returns the argument of each job, and do
// runs one. reduce gets their results in job order while they still run; if it returns before the
// last, the remaining jobs are cancelled.
func Split[In, Arg, Res, Out any](
	name string,
	split func(context.Context, In) ([]Arg, error),
	do func(context.Context, Arg) (Res, error),
	reduce func(context.Context, iter.Seq[Res]) (Out, error),
) SplitTask[In, Out] {
	return newSplit(name, do, reduce, func(ctx context.Context, in In) ([]Arg, []job.Placement, error) {
		args, err := split(ctx, in)
		return args, nil, err
	})
}

// Map declares a task that places its own jobs. place gets the nodes that the run may use, sorted
// by name, and builds each job with [job.On], [job.Near], [job.OnPartition] or [job.Anywhere]. The rest is as for [Split].
func Map[In, Arg, Res, Out any](
	name string,
	place func(context.Context, []job.Node, In) ([]job.Spec[Arg], error),
	do func(context.Context, Arg) (Res, error),
	reduce func(context.Context, iter.Seq[Res]) (Out, error),
) SplitTask[In, Out] {
	return newSplit(name, do, reduce, func(ctx context.Context, in In) ([]Arg, []job.Placement, error) {
		answer, err := step.AttemptOf(ctx).Ask(ctx, protocol.Question{Eligible: true})
		if err != nil {
			return nil, nil, err
		}
		specs, err := place(ctx, answer.Nodes, in)
		args, placements := make([]Arg, len(specs)), make([]job.Placement, len(specs))
		for i, spec := range specs {
			args[i], placements[i] = spec.Arg, spec.Placement
			if err == nil && spec.Err != nil {
				err = step.Permanent(fmt.Errorf("job %d: %w", i, spec.Err))
			}
		}
		return args, placements, err
	})
}

// Unordered hands reduce the results as the jobs finish, rather than in job order.
func (t SplitTask[In, Out]) Unordered() SplitTask[In, Out] {
	t.erased.Info.Unordered = true
	return t
}

// Speculate lets the grid start a copy of a job that takes much longer than the others, on an idle
// node. The first result counts. Both may run at once, so they must not get in each other's way.
func (t SplitTask[In, Out]) Speculate() SplitTask[In, Out] {
	t.erased.Info.Speculate = true
	return t
}

// Types returns zero values, from which package client infers the task's argument and result.
func (SplitTask[In, Out]) Types() (in In, out Out) { return in, out }

// Erase implements [Task].
func (t SplitTask[In, Out]) Erase() step.Task { return t.erased }

func newSplit[In, Arg, Res, Out any](
	name string,
	do func(context.Context, Arg) (Res, error),
	reduce func(context.Context, iter.Seq[Res]) (Out, error),
	plan func(context.Context, In) ([]Arg, []job.Placement, error),
) SplitTask[In, Out] {
	in, out := formOf[In]("argument"), formOf[Out]("result")
	arg, res := formOf[Arg]("a job's argument"), formOf[Res]("a job's result")

	split := func(a *step.Attempt, v In) (list protocol.JobList, err error) {
		args, placements, err := plan(a, v)
		if err != nil {
			return list, err
		}
		list.Placements = placements
		list.Args, err = encodeArgs(arg, args)
		return list, err
	}
	fold := func(a *step.Attempt, _ struct{}) (Out, error) {
		results := &resultFeed[Res]{attempt: a, form: res}
		value, err := reduce(a, results.all)
		return value, cmp.Or(results.err, err)
	}
	return SplitTask[In, Out]{named{name}, step.Task{
		Info: protocol.TaskInfo{Name: name, Kind: protocol.KindSplit},
		Err:  cmp.Or(in.err, arg.err, res.err, out.err),
		Steps: map[protocol.Step]step.Func{
			protocol.StepCheck: checkArg(in),
			protocol.StepSplit: erase(in, formOf[protocol.JobList]("jobs"), split),
			protocol.StepJob:   eraseUser(arg, res, do),
			protocol.StepFold:  erase(formOf[struct{}]("nothing"), out, fold),
		},
	}}
}

func encodeArgs[Arg any](arg form[Arg], args []Arg) ([]codec.Raw, error) {
	if len(args) > limit.Jobs {
		return nil, step.Permanent(fmt.Errorf("%d jobs, but the limit is %d; give each job more to do", len(args), limit.Jobs))
	}
	var all []byte
	ends := make([]int, len(args))
	for i := range args {
		var err error
		if all, err = arg.append(all, &args[i]); err != nil {
			return nil, err
		}
		if ends[i] = len(all); len(all) > limit.Value {
			return nil, step.Permanent(fmt.Errorf("the jobs' arguments take more than %d MiB; put bulk data in a dataset", limit.Value>>20))
		}
	}
	encoded, start := make([]codec.Raw, len(args)), 0
	for i, end := range ends {
		encoded[i], start = all[start:end], end
	}
	return encoded, nil
}

// A resultFeed fetches the jobs' results from the coordinator as reduce asks for them.
type resultFeed[Res any] struct {
	attempt *step.Attempt
	form    form[Res]
	err     error // reduce cannot tell a failure from the end, so its value must not count
}

func (f *resultFeed[Res]) all(yield func(Res) bool) {
	var result Res
	for next, last := 0, false; !last && f.err == nil; {
		var answer protocol.Answer
		if answer, f.err = f.attempt.Ask(f.attempt, protocol.Question{Results: &next}); f.err != nil {
			return
		}
		for _, raw := range answer.Results {
			if f.err = f.form.decode(raw, &result); f.err != nil || !yield(result) {
				return
			}
		}
		next, last = next+len(answer.Results), answer.Last
	}
}
