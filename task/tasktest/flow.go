package tasktest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// Steps gives a flow the tasks that it may run. They run one at a time, and cannot write to a cache as their sink.
func Steps(tasks task.Set) Option { return func(h *harness) { h.set = tasks } }

// FlowInput gives a flow that is tested by [Run] what its steps read as task.Input.
func FlowInput(in Input) Option { return func(h *harness) { h.err = cmp.Or(h.err, h.load(in)) } }

// A stepResult is what a flow's step gave.
type stepResult struct {
	protocol.FlowAnswer
	rows []block.Span
}

func (h *harness) answerFlow(q *protocol.FlowQuestion) (*protocol.FlowAnswer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	result, done := h.steps[q.Key]
	switch {
	case q.Block != nil:
		for data, err := range block.Files(block.Pick(result.rows, *q.Block)) {
			return &protocol.FlowAnswer{Block: data}, err
		}
	case q.Start != nil && !done:
		if err := h.runStep(q.Start, &result); err != nil {
			result.Err = &job.Error{Kind: job.Permanent, Message: fmt.Sprintf("step %s: %v", q.Start.Task, err)}
			if cause, ok := errors.AsType[*job.Error](err); ok {
				result.Err.Code, result.Err.Stack = cause.Code, cause.Stack
			}
		}
		result.Over = true
		h.steps[q.Key] = result
	}
	return &result.FlowAnswer, nil
}

func (h *harness) runStep(s *protocol.FlowStep, result *stepResult) (err error) {
	i := slices.IndexFunc(h.set, func(t task.Task) bool { return t.Name() == s.Task })
	switch {
	case i < 0:
		return errors.New("the task is not among those of tasktest.Steps")
	case s.Sink.Cache != "":
		return errors.New("tasktest cannot write a step's rows to a cache")
	}
	sub := newHarness(h.t, h.set[i], []Option{func(sub *harness) {
		sub.world, sub.scope.Work.Arg, sub.scope.Work.Scheduled = h.world, s.Arg, h.scope.Work.Scheduled
	}})
	split := cmp.Or(s.Left, len(s.Sources))
	var leftErr, rightErr error
	sub.left, leftErr = h.sources(s.Sources[:split])
	sub.right, rightErr = h.sources(s.Sources[split:])
	if err := cmp.Or(sub.err, leftErr, rightErr); err != nil {
		return err
	}
	if !sub.task.Info.Rows {
		result.Value, err = value[codec.Raw](sub, sub.arg())
		return err
	}
	if result.rows, err = sub.rows(); err == nil && s.Sink.Dataset != "" {
		h.datasets[s.Sink.Dataset] = result.rows
	}
	return err
}

func (h *harness) sources(names []string) (source protocol.Source, _ error) {
	for _, name := range names {
		kind, rest, _ := strings.Cut(name, ":")
		switch rows, stored := h.datasets[rest]; {
		case name == protocol.FlowInput:
			source.Spans, source.Caches = append(source.Spans, h.left.Spans...), append(source.Caches, h.left.Caches...)
		case kind+":" == protocol.FlowPrefix:
			source.Spans = append(source.Spans, h.steps[rest].rows...)
		case kind == "cache":
			source.Caches = append(source.Caches, rest)
		case kind == "dataset" && stored:
			source.Spans = append(source.Spans, rows...)
		default:
			return source, fmt.Errorf("%q is neither a cache nor a dataset that a step has written", name)
		}
	}
	return source, nil
}
