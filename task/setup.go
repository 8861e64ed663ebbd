package task

import (
	"cmp"
	"context"
	"fmt"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
)

// A Preparer is a [State] of any type.
type Preparer interface {
	check() (step.Func, error)
	prepare(*step.Attempt) error
}

// A State is a value that the jobs of a run share within a process, such as a compiled pattern or
// a lookup table. They run concurrently, so it must be safe for that.
type State[Arg, T any] struct {
	arg  form[Arg]
	load func(context.Context, Arg) (T, error)
}

// Setup declares a task's argument and the state that is built from it, once for each run and
// process. Pass it to the task's With method, and call Get in the task's functions.
func Setup[Arg, T any](load func(context.Context, Arg) (T, error)) *State[Arg, T] {
	return &State[Arg, T]{formOf[Arg]("argument"), load}
}

type prepared[Arg, T any] struct {
	from  *State[Arg, T]
	value T
}

// Get returns the state. It panics unless ctx belongs to a task that was declared With it.
func (s *State[Arg, T]) Get(ctx context.Context) T {
	if a := step.AttemptOf(ctx); a != nil {
		if p, ok := a.State().(*prepared[Arg, T]); ok && p.from == s {
			return p.value
		}
	}
	panic("task: Get of a state that the task was not declared With")
}

func (s *State[Arg, T]) check() (step.Func, error) { return checkArg(s.arg), s.arg.err }

func (s *State[Arg, T]) prepare(a *step.Attempt) error {
	return a.Prepare(func() (any, error) {
		var arg Arg
		if err := s.arg.decode(a.Work().Arg, &arg); err != nil {
			return nil, err
		}
		value, err := s.load(context.WithoutCancel(a), arg) // the state outlives this job
		if err != nil {
			return nil, fmt.Errorf("setup: %w", err)
		}
		return &prepared[Arg, T]{s, value}, nil
	})
}

// withSetup has each of a task's steps prepare the state first, and gives the task its argument.
func withSetup(t step.Task, setup Preparer) step.Task {
	if setup == nil {
		setup = Setup(func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	}
	check, err := setup.check()
	steps := map[protocol.Step]step.Func{protocol.StepCheck: check}
	for name, run := range t.Steps {
		steps[name] = func(a *step.Attempt, arg codec.Raw) (codec.Raw, error) {
			if err := setup.prepare(a); err != nil {
				return nil, err
			}
			return run(a, arg)
		}
	}
	return step.Task{Info: t.Info, Steps: steps, Err: cmp.Or(t.Err, err)}
}
