package task

import (
	"cmp"
	"context"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
)

// A FuncTask is a single function. A client that imports it gets checked calls.
type FuncTask[Arg, Res any] struct {
	named
	f func(context.Context, Arg) (Res, error)
}

// Func declares a function for client.Call, client.Apply and client.Broadcast.
// It can also be submitted, as a run of one job.
func Func[Arg, Res any](name string, f func(context.Context, Arg) (Res, error)) FuncTask[Arg, Res] {
	return FuncTask[Arg, Res]{named{name}, f}
}

// Types returns zero values, from which package client infers the task's argument and result.
func (FuncTask[Arg, Res]) Types() (arg Arg, res Res) { return arg, res }

// Erase implements [Task].
func (t FuncTask[Arg, Res]) Erase() step.Task {
	arg, res := formOf[Arg]("argument"), formOf[Res]("result")
	return step.Task{
		Info: protocol.TaskInfo{Name: t.name, Kind: protocol.KindFunc},
		Err:  cmp.Or(arg.err, res.err),
		Steps: map[protocol.Step]step.Func{
			protocol.StepCheck: checkArg(arg),
			protocol.StepJob:   eraseUser(arg, res, t.f),
		},
	}
}
