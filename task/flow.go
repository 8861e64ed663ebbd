package task

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/internal/wait"
)

// A FlowTask runs other tasks, and gives one value.
type FlowTask[In, Out any] struct {
	named
	f func(context.Context, In) (Out, error)
}

// Flow declares a function that runs other tasks of its [Set] with [Run] and [RunRows]: in sequence,
// in a loop, or in parallel from several goroutines. Each such step is a run of its own, with the
// flow's settings. The function takes no slot, and steps that it leaves running are cancelled.
//
// After a failure the function starts again, and a step that it asks for in the same way gives its
// result without running again. So what it does should follow from its argument and from its steps'
// results, not from the clock, chance or a cache.
func Flow[In, Out any](name string, f func(ctx context.Context, in In) (Out, error)) FlowTask[In, Out] {
	return FlowTask[In, Out]{named{name}, f}
}

// Types returns zero values, from which the task's argument and result are inferred.
func (FlowTask[In, Out]) Types() (in In, out Out) { return in, out }

// Erase implements [Task].
func (t FlowTask[In, Out]) Erase() step.Task {
	erased := eraseFlow(t.name, t.f)
	if reflect.TypeFor[Out]().Implements(reflect.TypeFor[Source]()) {
		erased.Err = errors.New("a flow that gives a dataset is declared with task.FlowRows")
	}
	return erased
}

func eraseFlow[In, Out any](name string, f func(context.Context, In) (Out, error)) step.Task {
	in, out := formOf[In]("argument"), formOf[Out]("result")
	return step.Task{
		Info:  protocol.TaskInfo{Name: name, Kind: protocol.KindFlow},
		Err:   cmp.Or(in.err, out.err),
		Steps: map[protocol.Step]step.Func{protocol.StepCheck: checkArg(in), protocol.StepFlow: eraseUser(in, out, f)},
	}
}

// A RowFlowTask runs other tasks, and gives the rows of one of them.
type RowFlowTask[In, Row any] struct {
	named
	f func(context.Context, In) (Dataset[Row], error)
}

// FlowRows is [Flow] for a function whose result is the rows of one of its steps.
func FlowRows[In, Row any](name string, f func(ctx context.Context, in In) (Dataset[Row], error)) RowFlowTask[In, Row] {
	return RowFlowTask[In, Row]{named{name}, f}
}

// Row returns a zero value, from which the type of the task's rows is inferred.
func (RowFlowTask[In, Row]) Row() (row Row) { return row }

// Erase implements [Task].
func (t RowFlowTask[In, Row]) Erase() step.Task {
	erased := eraseFlow(t.name, func(ctx context.Context, in In) (string, error) {
		rows, err := t.f(ctx, in)
		return rows.key, err
	})
	_, erased.Info.Pairs = any(new(Row)).(keyed)
	erased.Info.Rows = true
	return erased
}

// Run runs a task made by [Func], [Split], [Map] or [Flow] as a step of a flow, and returns its value.
//
// If the step fails, the error is a *[job.Error] with the step's code, and a flow that returns it is
// not tried again. If ctx ends before the flow does, the step is cancelled.
func Run[In, Out any](ctx context.Context, task interface {
	Name() string
	Types() (In, Out)
}, arg In) (out Out, err error) {
	s := protocol.FlowStep{Task: task.Name()}
	if err := Arg(arg).apply(&s); err != nil {
		return out, err
	}
	_, value, err := runStep(ctx, s)
	if err != nil {
		return out, err
	}
	return codec.Unmarshal[Out](value)
}

// RunRows is [Run] for a task that gives rows. Its options include the sources that it reads.
func RunRows[Row any](ctx context.Context, task interface {
	Name() string
	Row() Row
}, opts ...StepOption) (Dataset[Row], error) {
	s := protocol.FlowStep{Task: task.Name()}
	for _, opt := range opts {
		if err := opt.apply(&s); err != nil {
			return Dataset[Row]{}, err
		}
	}
	key, _, err := runStep(ctx, s)
	if err != nil {
		return Dataset[Row]{}, err
	}
	return Dataset[Row]{key}, nil
}

// runStep knows a step by what it is and by how many like it came before, so a later attempt that
// takes another course cannot get the result of a different step.
func runStep(ctx context.Context, s protocol.FlowStep) (key string, value codec.Raw, err error) {
	a, err := flowOf(ctx)
	if err != nil {
		return "", nil, err
	}
	encoded, err := codec.Marshal(s)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return "", nil, err
	}
	key = fmt.Sprintf("%.16x", sha256.Sum256(encoded))
	key = fmt.Sprint(key, "-", a.Occurrence(key))
	value, err = awaitStep(ctx, a, protocol.FlowQuestion{Key: key, Start: &s, Resumed: a.Resumed()})
	return key, value, err
}

// awaitStep fails only if the step does, or ctx ends. A coordinator that cannot answer is on its
// way out, and will take the attempt with it.
func awaitStep(ctx context.Context, a *step.Attempt, q protocol.FlowQuestion) (codec.Raw, error) {
	for ctx.Err() == nil {
		switch answer, err := a.Ask(ctx, protocol.Question{Flow: &q}); {
		case err != nil:
			_ = wait.For(ctx, 100*time.Millisecond) // the loop looks at ctx
		case answer.Flow.Err != nil:
			return nil, answer.Flow.Err
		case answer.Flow.Over:
			return answer.Flow.Value, nil
		default:
			q.Start = nil
		}
	}
	if a.Err() == nil { // otherwise the step goes on, for the next attempt
		_, _ = a.Ask(a, protocol.Question{Flow: &protocol.FlowQuestion{Key: q.Key, Cancel: true}}) // or at the flow's end
	}
	return nil, ctx.Err()
}

func flowOf(ctx context.Context) (*step.Attempt, error) {
	if a := step.AttemptOf(ctx); a != nil && a.Step() == protocol.StepFlow {
		return a, nil
	}
	return nil, step.Permanent(errors.New("only the function of a task.Flow can run other tasks and read their rows"))
}
