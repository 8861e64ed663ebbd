// Package step runs a task's functions once their types are erased.
// A task process and tasktest both go through [Task.Run], so a unit test sees what a node would.
package step

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

const maxMessage = 16 << 10

// A Func is a step on encoded values. The argument is never reused, so it may be aliased.
type Func func(a *Attempt, arg codec.Raw) (codec.Raw, error)

// A Task is a task without its types.
type Task struct {
	Info  protocol.TaskInfo
	Steps map[protocol.Step]Func
	Err   error // why the task cannot run, such as a type that cannot travel
}

// Run makes one attempt at a job of the scope's batch.
func (t Task) Run(ctx context.Context, scope *Scope, step protocol.Step, j protocol.Job) protocol.Result {
	if timeout := scope.Work.JobTimeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, protocol.TimeoutError(timeout))
		defer cancel()
	}
	a := &Attempt{Context: ctx, scope: scope, step: step, job: j}
	value, err := t.call(a, step)
	if ctx.Err() != nil {
		// A job that was told to stop may have returned half an answer as if it were whole.
		err = context.Cause(ctx)
	}
	if err == nil && len(value) > limit.Value {
		err = Permanent(fmt.Errorf("the result takes %s, but the limit is %s; use a task that emits rows",
			humanize.IBytes(uint64(len(value))), humanize.IBytes(limit.Value)))
	}
	if err != nil {
		return protocol.Result{Index: j.Index, Err: a.explain(err)}
	}
	return protocol.Result{Index: j.Index, Value: value, Counters: a.takeCounters()}
}

func (t Task) call(a *Attempt, step protocol.Step) (value codec.Raw, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = &job.Error{Kind: job.Failed, Message: fmt.Sprint("panic: ", r), Stack: panicStack()}
		}
	}()
	f := t.Steps[step]
	if f == nil {
		return nil, Permanent(fmt.Errorf("task %q is a %s task, and cannot be run this way", t.Info.Name, t.Info.Kind))
	}
	return f(a, a.job.Arg)
}

// panicStack returns the frames between a panic and the code that ran the task.
func panicStack() string {
	stack := string(debug.Stack())
	if i := strings.LastIndex(stack, "\npanic("); i >= 0 {
		lines := strings.SplitN(stack[i+1:], "\n", 3)
		stack = lines[len(lines)-1]
	}
	stack, _, _ = strings.Cut(stack, "github.com/grid/grid/internal/step.Task.call")
	return clip(stack)
}

// Permanent marks an error that another attempt would only repeat.
func Permanent(err error) error { return job.Fail("", err) }

// explain turns an error into the form that travels, with the place at which the job was.
func (a *Attempt) explain(err error) *job.Error {
	e := job.Error{Kind: job.Failed, Message: err.Error()}
	if inner, ok := errors.AsType[*job.Error](err); ok {
		e.Code, e.Stack = inner.Code, inner.Stack
		if inner.Kind == job.Permanent {
			e.Kind = job.Permanent
		}
	}
	if a.At != nil {
		e.Message = a.At.String() + ": " + e.Message
	}
	e.Message = clip(e.Message)
	return &e
}

func clip(s string) string {
	if len(s) <= maxMessage {
		return s
	}
	end := maxMessage
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}
