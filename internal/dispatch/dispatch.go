// Package dispatch carries out a scheduler's decisions over the bus.
//
// It is the one path by which jobs reach nodes: a coordinator uses it for runs, and a client for
// calls. The bus may drop any message, so a session probes its nodes about old batches, and places
// again what they do not know. The same probes keep the session's lease on each node alive.
package dispatch

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/timeline"
	"github.com/grid/grid/job"
)

// A Stage is jobs that can run side by side.
type Stage struct {
	Name string // what one job is called in messages
	Step protocol.Step
	Jobs protocol.JobList
	Done []int // jobs that need not run

	// Local means that the jobs leave their output on their nodes. If it is lost, they run again,
	// and the later stages are planned anew.
	Local   bool
	Holders []string // the id of the node with the output of each job that is Done

	Checkpoints  map[int][]byte                   // by job; the session takes the map over
	Checkpointed func(job int, checkpoint []byte) // optional

	// Accept takes the result that counts for a job, with the id of its node.
	// In a Local stage, a later call for the same job replaces the earlier.
	Accept func(node string, result protocol.Result) error
}

// A Plan is the jobs of a session, and what to do with their news.
// Its functions, except Answer, are called one at a time and should not block.
type Plan struct {
	Work      protocol.Work
	Nodes     cluster.Filter
	Retries   int
	Speculate bool // with copies of stragglers

	// Stages are made one after the other, each when the one before is done.
	Stages []func() (Stage, error)

	Log      func([]protocol.LogLine)             // optional
	Progress func(stages []job.Stage, reruns int) // optional
	Timeline *timeline.Recorder                   // optional

	Answer Answerer // optional

	// Confirm, if set, may end the session when this process turns out to have been frozen. The nodes
	// then all seem lost, and their jobs would be started again.
	Confirm func(context.Context) error

	only *Stage // if that is all of Stages, and known from the start
}

// An Answerer serves what a split, a fold or a flow asks about its run.
type Answerer func(context.Context, protocol.Question) (protocol.Answer, error)

// ErrEnough, as the cause of a cancelled context, ends a session without blaming it.
var ErrEnough = errors.New("no more results are needed")

// A Dispatcher runs sessions for one process.
type Dispatcher struct {
	bus    *bus.Bus
	roster *cluster.Roster

	started  atomic.Uint64
	sessions sync.Map // id → *session
}

// New returns a dispatcher that listens until the bus is closed.
func New(b *bus.Bus, roster *cluster.Roster) (*Dispatcher, error) {
	d := &Dispatcher{bus: b, roster: roster}
	return d, b.OnEachLine(func(line *bus.Bus) error {
		return errors.Join(protocol.Updates.Listen(line, line.Address(), d.deliver), protocol.Ask.Serve(line, line.Address(), d.answer))
	})
}

// Run carries out a plan. It returns a *[job.Error] if a job fails for good, or the cause of the
// context's end; either way the jobs that are still out are withdrawn.
func (d *Dispatcher) Run(ctx context.Context, plan Plan) error {
	serial := d.started.Add(1)
	s := newSession(d, d.bus.Address()+"-"+strconv.FormatUint(serial, 36), serial, plan)
	d.sessions.Store(s.id, s)
	defer d.sessions.Delete(s.id)
	return s.run(ctx)
}

// RunStage runs one stage in place of the plan's.
func (d *Dispatcher) RunStage(ctx context.Context, plan Plan, stage Stage) error {
	plan.Stages, plan.only = []func() (Stage, error){func() (Stage, error) { return stage, nil }}, &stage
	return d.Run(ctx, plan)
}

// One runs a single job in place of the plan's stages, and returns its result.
func (d *Dispatcher) One(ctx context.Context, plan Plan, name string, step protocol.Step, arg codec.Raw) (protocol.Result, error) {
	var result protocol.Result
	err := d.RunStage(ctx, plan, Stage{
		Name:   name,
		Step:   step,
		Jobs:   protocol.JobList{Args: []codec.Raw{arg}},
		Accept: func(_ string, r protocol.Result) error { result = r; return nil },
	})
	return result, err
}

func (d *Dispatcher) session(id string) (*session, bool) {
	s, ok := d.sessions.Load(id)
	if !ok {
		return nil, false
	}
	return s.(*session), true
}

func (d *Dispatcher) deliver(u *protocol.Update) {
	if s, ok := d.session(u.Session); ok {
		s.post(event{update: u})
	}
}

var errStale = errors.New("this attempt has been given up")

func (d *Dispatcher) answer(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	s, ok := d.session(q.Session)
	if !ok {
		return protocol.Answer{}, errStale
	}
	if q.Save == nil && s.plan.Answer != nil {
		return s.plan.Answer(ctx, q)
	}
	saved := make(chan error, 1)
	s.post(event{do: func() { saved <- s.save(q) }})
	select {
	case err := <-saved:
		return protocol.Answer{}, err
	case <-s.done:
		return protocol.Answer{}, errStale
	}
}
