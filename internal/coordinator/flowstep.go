package coordinator

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/job"
)

const (
	// stepPause is the time between tries at a step while the store is away.
	stepPause = 250 * time.Millisecond

	// keptValue is the size of the largest value that stays in memory for the rest of the flow.
	keptValue = 16 << 10
)

// A flowStep is a run that a flow has asked for. Its record and outcome are all that a later attempt
// at the flow needs, and any node may adopt it.
type flowStep struct {
	*flow
	protocol.FlowStep
	key      string
	wanted   context.Context
	withdraw context.CancelFunc

	done    chan struct{} // the rest is set by then
	id      string
	outcome protocol.Outcome
	failure *job.Error
}

func (s *flowStep) succeeded() bool {
	select {
	case <-s.done:
		return s.failure == nil
	default:
		return false
	}
}

func (s *flowStep) carryOut() {
	defer close(s.done)
	defer func() { s.Arg = nil }() // it may be large, and the step stays for the rest of the flow
	if s.failure = s.steps.entry(s.key).failure; s.failure != nil {
		return
	}
	err := s.persist(s.try)
	if err == nil {
		s.tally(0, 1)
		return
	}
	cause := bus.AsError(err)
	s.failure = &job.Error{Kind: job.Permanent, Code: cause.Code, Stack: cause.Stack, Message: fmt.Sprintf("step %s: %v", s.name(), err)}
	if s.wanted.Err() == nil {
		s.steps.add(store.FlowStep{Key: s.key, Failure: s.failure})
		if err := s.persist(s.journal.write); err != nil && s.following.Err() == nil {
			s.cancel(err)
		}
	}
}

// persist bears with a store that is away, which is no failure for the flow to act on.
func (s *flowStep) persist(try func(context.Context) error) error {
	ctx := s.following
	err := try(ctx)
	for store.Unreachable(err) && wait.For(ctx, stepPause) == nil {
		err = try(ctx)
	}
	if errors.Is(err, store.ErrFenced) {
		s.cancel(err)
	}
	return err
}

func (s *flowStep) name() string {
	if s.id == "" {
		return s.Task
	}
	return fmt.Sprintf("%s (run %s)", s.Task, s.id)
}

func (s *flowStep) try(ctx context.Context) error {
	fresh, err := s.findOrSubmit(ctx)
	if err != nil {
		return err
	}
	var news func(protocol.Status)
	if fresh { // otherwise the flow's log has it already, as far as it went
		news = func(status protocol.Status) { s.log.add(status.Log) }
	}
	final, err := s.Conn.Wait(s.wanted, s.id, news)
	if err != nil && s.wanted.Err() != nil && ctx.Err() == nil {
		final, err = s.Conn.Cancel(ctx, s.id)
	}
	if err != nil {
		return err
	}
	s.steps.settle(s.id)
	if s.outcome, err = s.Conn.Outcome(ctx, final); len(s.outcome.Value) > keptValue {
		s.outcome.Value = nil
	}
	return err
}

func (s *flowStep) findOrSubmit(ctx context.Context) (submitted bool, _ error) {
	id := s.steps.entry(s.key).run
	known := id != ""
	if known {
		switch record, err := s.Store.Run(ctx, id); {
		case err == nil && record.State != job.RunCanceled:
			s.id = id
			return false, nil
		case err == nil: // no attempt has heard of that
			known = false
		case !errors.Is(err, store.ErrNotFound):
			return false, err
		}
	}
	spec, err := s.prepare(ctx)
	if err != nil {
		return false, err
	}
	if known {
		spec.ID = id // an earlier submission may be on its way
	} else {
		s.steps.add(store.FlowStep{Key: s.key, Run: spec.ID})
	}
	if err := s.journal.write(ctx); err != nil {
		return false, err
	}
	s.id = spec.ID
	return true, s.start(ctx, spec)
}

func (s *flowStep) prepare(ctx context.Context) (*protocol.Spec, error) {
	known, err := s.knownSources()
	if err != nil {
		return nil, err
	}
	policy := s.spec.Policy
	policy.Timeout = 0
	spec, err := s.Conn.Prepare(ctx, remote.Submission{
		Plugin: s.plugin, Task: s.Task, Arg: protocol.Arg{Value: s.Arg}, Sink: s.Sink, Policy: policy, Scheduled: s.spec.Scheduled,
		Input: remote.Input{Sources: s.Sources, Left: s.Left, Known: known},
	})
	if err != nil {
		return nil, err
	}
	if spec.Flow, spec.Depth = s.spec.ID, s.spec.Depth+1; spec.Task.Kind == protocol.KindFlow && spec.Depth == limit.FlowDepth {
		return nil, fmt.Errorf("flows are more than %d deep within one another; use a loop", limit.FlowDepth)
	}
	return spec, nil
}

func (s *flowStep) knownSources() (known map[string]protocol.Source, _ error) {
	known = map[string]protocol.Source{}
	for _, name := range s.Sources {
		switch key, ofStep := strings.CutPrefix(name, protocol.FlowPrefix); {
		case name == protocol.FlowInput && !s.spec.HasInput:
			return nil, errors.New("it reads the flow's input; give the flow --input")
		case name == protocol.FlowInput:
			known[name] = s.spec.Input
		case ofStep:
			spans, err := s.rows(key)
			if err != nil {
				return nil, err
			}
			known[name] = protocol.Source{Spans: spans}
		case name == "" || remote.IsPath(name):
			return nil, fmt.Errorf("%q is not dataset:NAME or cache:NAME; give files to the flow as --input, and read task.Input", name)
		}
	}
	return known, nil
}
