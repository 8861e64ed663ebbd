// Package tasktest runs tasks inside a unit test, with no node and no task process.
//
// A task goes through the same encoding, record readers, sorting and combining as on a cluster, so
// a value that would not survive the journey fails the test. Jobs run one after the other, once.
package tasktest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// A ValueTask is what task.Func, task.Split, task.Map and task.Flow return.
type ValueTask[In, Out any] interface {
	task.Task
	Types() (In, Out)
}

// An Option changes the cluster that a task seems to run on, or looks into the run.
type Option func(*harness)

// Nodes replaces the default nodes, which are named a, b and c.
func Nodes(nodes ...job.Node) Option { return func(h *harness) { h.nodes = nodes } }

// Retries tries a failing job again, with its checkpoint, up to n times.
func Retries(n int) Option { return func(h *harness) { h.retries = n } }

// Counters adds the run's counters to a map.
func Counters(into map[string]int64) Option { return func(h *harness) { h.counters = into } }

// Scheduled makes the run one for a time, which job.Scheduled gives in the time's own zone.
func Scheduled(at time.Time) Option {
	return func(h *harness) { h.scope.Work.Scheduled = &protocol.Scheduled{At: at} }
}

// Arg gives a task that reads records the argument of its task.Setup, or a task.FlowRows its own.
func Arg[T any](arg T) Option {
	return func(h *harness) { h.scope.Work.Arg, h.err = codec.Marshal(arg) }
}

// Run returns a task's value, or the *[job.Error] that would have ended its run.
func Run[In, Out any](t testing.TB, task ValueTask[In, Out], arg In, opts ...Option) (out Out, err error) {
	return value[Out](newHarness(t, task, opts), arg)
}

func value[Out, In any](h *harness, arg In) (out Out, err error) {
	switch h.task.Info.Kind {
	case protocol.KindFunc:
		return call[Out](h, protocol.StepJob, 0, arg)
	case protocol.KindFlow:
		return call[Out](h, protocol.StepFlow, 0, arg)
	default:
	}
	jobs, err := call[protocol.JobList](h, protocol.StepSplit, 0, arg)
	if err != nil {
		return out, err
	}
	h.jobs = jobs
	out, err = call[Out](h, protocol.StepFold, 0, struct{}{})
	if h.err != nil {
		return out, h.err // a job's, which the reduce only passed on
	}
	return out, err
}

// A RecordTask is what task.RecordFunc returns.
type RecordTask[Arg, Res any] interface {
	task.Task
	RecordTypes() (Arg, Res)
}

// Invoke runs a record function on a record of the caches that [Caches] gives.
func Invoke[Arg, Res any](t testing.TB, f RecordTask[Arg, Res], cache string, key any, arg Arg, opts ...Option) (res Res, err error) {
	in, err := protocol.NewInvocation(cache, key, arg)
	if err != nil {
		return res, err
	}
	return call[Res](newHarness(t, f, opts), protocol.StepJob, 0, in)
}

// A world is what a flow shares with its steps.
type world struct {
	nodes    []job.Node
	retries  int
	counters map[string]int64
	caches   cacheop.Backend
	set      task.Set
	datasets map[string][]block.Span
	maxBad   int64
	rejected *[]job.Reject
}

// A harness stands in for the cluster.
type harness struct {
	world
	t     testing.TB
	task  step.Task
	scope step.Scope

	left, right protocol.Source
	jobs        protocol.JobList
	rejects     protocol.Rejects
	checkpoint  []byte
	err         error

	mu    sync.Mutex
	steps map[string]stepResult // by key
}

func newHarness(t testing.TB, declared task.Task, opts []Option) *harness {
	h := &harness{t: t, task: declared.Erase(), steps: map[string]stepResult{}}
	h.world = world{counters: map[string]int64{}, caches: NewCaches().Backend, datasets: map[string][]block.Span{}}
	h.scope = step.Scope{Scratch: t.TempDir(), Link: h, Shared: &step.Shared{}, Caches: &step.Caches{}, Work: protocol.Work{Run: ident.New()}}
	for _, name := range []string{"a", "b", "c"} {
		h.nodes = append(h.nodes, job.Node{Name: name, Slots: 1})
	}
	for _, opt := range opts {
		opt(h)
	}
	if _, err := step.Describe([]step.Task{h.task}); err != nil {
		h.err = err
	} else if len(h.nodes) == 0 {
		h.err = errors.New("tasktest: no nodes")
	}
	return h
}

// arg returns what [Arg] has given.
func (h *harness) arg() codec.Raw { return h.scope.Work.Arg }

// call runs one job until it succeeds or has no retry left.
func call[Out, In any](h *harness, s protocol.Step, index int, arg In) (out Out, err error) {
	if h.err != nil {
		return out, h.err
	}
	j := protocol.Job{Index: index}
	if j.Arg, err = codec.Marshal(arg); err != nil {
		return out, err
	}
	scope := h.scope
	scope.Node = h.nodeFor(s, index)
	defer func(outer []byte) { h.checkpoint = outer }(h.checkpoint) // jobs run within the reduce
	for h.checkpoint = nil; ; {
		j.Attempt, j.Checkpoint = j.Attempt+1, h.checkpoint
		result := h.task.Run(h.t.Context(), &scope, s, j)
		if result.Err == nil {
			for name, n := range result.Counters {
				if utf8.ValidString(name) { // the others are Grid's own
					h.counters[name] += n
				}
			}
			return codec.Unmarshal[Out](result.Value)
		}
		if result.Err.Kind == job.Permanent || j.Attempt > h.retries || h.err != nil {
			result.Err.Node, result.Err.Attempts = scope.Node.Name, j.Attempt
			return out, result.Err
		}
	}
}

func (h *harness) nodeFor(s protocol.Step, index int) job.Node {
	if s == protocol.StepJob && h.jobs.Placements != nil {
		for _, node := range h.nodes {
			if wanted := h.jobs.Placements[index].Nodes; len(wanted) > 0 && wanted[0] == node.Name {
				return node
			}
		}
	}
	return h.nodes[index%len(h.nodes)]
}

// Ask implements [step.Link]. A job runs when the reduce asks for its result.
func (h *harness) Ask(ctx context.Context, q protocol.Question) (answer protocol.Answer, err error) {
	switch {
	case q.Cache != nil:
		reply, err := h.caches.Call(ctx, q.Cache)
		reply.Failure, answer.Cache = cacheop.AsFailure(err, cacheop.Invalid), &reply
	case q.Flow != nil:
		answer.Flow, err = h.answerFlow(q.Flow)
		return answer, err
	case q.Save != nil:
		h.checkpoint = q.Save
	case q.Results == nil:
		answer.Nodes = h.nodes
	case *q.Results == len(h.jobs.Args):
		answer.Last = true
	default:
		answer.Results = make([]codec.Raw, 1)
		answer.Results[0], h.err = call[codec.Raw](h, protocol.StepJob, *q.Results, h.jobs.Args[*q.Results])
	}
	return answer, h.err
}

// Log implements [step.Link].
func (h *harness) Log(line protocol.LogLine) { h.t.Log(line.Level, line.Text) }
