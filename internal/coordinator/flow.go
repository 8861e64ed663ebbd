package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

// A flow serves a flow's function, in all its attempts under one coordinator.
type flow struct {
	*run
	following context.Context // ends when the function's work here does; the steps' runs may go on
	plugin    protocol.Plugin
	wg        sync.WaitGroup
	retrace   retrace
	stage     job.Stage // guarded by the run's mutex

	mu    sync.Mutex
	byKey map[string]*flowStep
	order []*flowStep
}

func (r *run) runFlow(ctx context.Context) (protocol.Outcome, error) {
	plugin, err := r.Store.Plugin(ctx, r.spec.Binary.Hash)
	if err != nil {
		return protocol.Outcome{}, err
	}
	following, stop := context.WithCancel(ctx)
	f := &flow{run: r, following: following, plugin: plugin, byKey: map[string]*flowStep{}}
	f.stage = job.Stage{Name: "step", Nodes: map[string]int{}}
	result, err := r.drive(ctx, "flow", protocol.StepFlow, r.spec.Arg.Value, f.answer)
	f.mu.Lock()
	stop()
	f.mu.Unlock()
	f.wg.Wait()

	r.count(result.Counters)
	var outcome protocol.Outcome
	for _, s := range f.order {
		if f.byKey[s.key] == s {
			r.count(s.outcome.Counters)
			outcome.Rejects.Add(s.outcome.Rejects)
		}
	}
	if err != nil {
		return outcome, err
	}
	if !r.spec.Task.Rows {
		outcome.Value, outcome.Single = result.Value, true
		return outcome, nil
	}
	outcome.Spans, err = f.takeRows(ctx, result.Value)
	return outcome, err
}

// takeRows copies the rows that the function has returned, as those of its steps go when it ends.
func (f *flow) takeRows(ctx context.Context, value codec.Raw) ([]block.Span, error) {
	key, err := codec.Unmarshal[string](value)
	if err != nil {
		return nil, err
	}
	spans, err := f.rows(key)
	if err != nil {
		return nil, job.Fail("", err)
	}
	for i := range spans {
		spans[i].Source = f.outputName()
	}
	return f.Store.Copy(ctx, f.spec.ID, spans)
}

// rows returns those of a step that has succeeded. The empty key is of no rows.
func (f *flow) rows(key string) ([]block.Span, error) {
	if key == "" {
		return nil, nil
	}
	id := f.steps.entry(key).run
	if id == "" {
		return nil, errors.New("the dataset is not from a step of this flow")
	}
	outcome, err := f.outcomeOf(key, id)
	if err == nil && outcome.Sink.Cache != "" {
		err = fmt.Errorf("the rows of the step went to cache %s; read them from there", outcome.Sink.Cache)
	}
	return slices.Clone(outcome.Spans), err
}

func (f *flow) outcomeOf(key, id string) (protocol.Outcome, error) {
	if s := f.step(key); s != nil && s.succeeded() {
		return s.outcome, nil
	}
	return f.Store.Outcome(f.ctx, id) // the function has gone on from a checkpoint
}

func (f *flow) step(key string) *flowStep {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byKey[key]
}

func (f *flow) answer(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	if q.Flow == nil {
		return f.run.answer(ctx, q)
	}
	answer, err := f.serve(ctx, q.Batch, q.Flow)
	return protocol.Answer{Flow: &answer}, err
}

func (f *flow) serve(ctx context.Context, batch uint64, q *protocol.FlowQuestion) (protocol.FlowAnswer, error) {
	if q.Block != nil {
		data, err := f.block(ctx, q.Key, *q.Block)
		return protocol.FlowAnswer{Block: data}, err
	}
	if q.Start != nil {
		f.retrace.ask(batch, q, &f.steps)
		if err := f.begin(q.Key, *q.Start); err != nil {
			return protocol.FlowAnswer{Err: bus.AsError(err)}, nil
		}
	}
	s := f.step(q.Key)
	if s == nil {
		return protocol.FlowAnswer{}, errors.New("the step has not been started")
	}
	if q.Cancel {
		s.withdraw()
		return protocol.FlowAnswer{}, nil
	}
	return f.await(ctx, s)
}

// await answers with a step's end, or after a while with nothing.
func (f *flow) await(ctx context.Context, s *flowStep) (protocol.FlowAnswer, error) {
	timeout := time.After(feedWait)
	for next := (<-chan struct{})(s.done); next != nil; next = f.retrace.holds(f.steps.entry(s.key)) {
		select {
		case <-next:
		case <-timeout:
			return protocol.FlowAnswer{}, nil
		}
	}
	if err := f.following.Err(); err != nil {
		return protocol.FlowAnswer{}, err // a hand-over must not pass for the step's failure
	}
	f.steps.add(store.FlowStep{Key: s.key, Answered: true})
	var err error
	outcome := s.outcome
	if outcome.Single && outcome.Value == nil {
		if outcome, err = f.Store.Outcome(ctx, s.id); err != nil && !store.Unreachable(err) {
			return protocol.FlowAnswer{Err: bus.AsError(err)}, nil
		}
	}
	return protocol.FlowAnswer{Over: true, Value: outcome.Value, Err: s.failure}, err
}

func (f *flow) block(ctx context.Context, key string, n int) ([]byte, error) {
	spans, err := f.rows(key)
	if err != nil {
		return nil, err
	}
	for data, err := range f.Store.Blocks(ctx, block.Pick(spans, n)) {
		return data, err
	}
	return nil, nil
}

// begin starts to carry out a step, unless it has been. One that an earlier attempt withdrew runs anew.
func (f *flow) begin(key string, wanted protocol.FlowStep) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	earlier := f.byKey[key]
	switch {
	case f.following.Err() != nil, earlier != nil && earlier.wanted.Err() == nil:
		return nil
	case len(f.order) == limit.FlowSteps:
		return job.Fail("", fmt.Errorf("a flow may run %d steps; give each more to do", limit.FlowSteps))
	}
	s := &flowStep{flow: f, FlowStep: wanted, key: key, done: make(chan struct{})}
	s.wanted, s.withdraw = context.WithCancel(f.following)
	f.byKey[key], f.order = s, append(f.order, s)
	f.steps.add(store.FlowStep{Key: key, Asked: true})
	f.tally(1, 0)
	f.wg.Go(func() {
		if earlier != nil {
			<-earlier.done
		}
		s.carryOut()
	})
	return nil
}

// tally shows the steps as the run's one stage.
func (f *flow) tally(begun, done int) {
	f.update(func(record *job.Run) {
		f.stage.Jobs, f.stage.Done = f.stage.Jobs+begun, f.stage.Done+done
		record.Stages = []job.Stage{f.stage}
	})
}
