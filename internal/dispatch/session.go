package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/timeline"
	"github.com/grid/grid/scheduler"
)

const (
	tickEvery = 100 * time.Millisecond

	// probeTicks is how often nodes are probed; well within a worker's lease.
	probeTicks = 5

	// frozenAfter is a gap between ticks that no load explains.
	frozenAfter = 2 * time.Second

	maxBatchJobs  = 2048
	maxBatchBytes = 256 << 10
)

// A session is one plan being carried out. Only its own goroutine touches its state; others post
// events to it.
type session struct {
	*Dispatcher
	id     string
	serial uint64
	plan   Plan

	inbox chan event
	done  chan struct{}

	scheduler *scheduler.Scheduler
	tracker   *timeline.Tracker
	stages    []*Stage
	out       map[scheduler.BatchID]string // to the id of its node
	nodes     map[string]bool              // that were ever sent a batch, or hold output
	ticks     int
}

func newSession(d *Dispatcher, id string, serial uint64, plan Plan) *session {
	return &session{
		Dispatcher: d,
		id:         id,
		serial:     serial,
		plan:       plan,
		inbox:      make(chan event, inboxSize(plan)),
		done:       make(chan struct{}),
		tracker:    plan.Timeline.Track(plan.Work.Lane),
	}
}

func (s *session) setUp() {
	s.scheduler, s.out, s.nodes = scheduler.New(s.plan.Retries), map[scheduler.BatchID]string{}, map[string]bool{}
}

// inboxSize keeps a call's session small. A full inbox only makes the listener wait for it.
func inboxSize(plan Plan) int {
	if plan.Work.Lane == protocol.LaneCall {
		return 4
	}
	return 64
}

// An event is a worker's news, something to do, or nothing.
type event struct {
	update *protocol.Update
	do     func()
}

func (s *session) post(e event) {
	select {
	case s.inbox <- e:
	case <-s.done:
	}
}

func (s *session) handle(e event) error {
	if e.do != nil {
		e.do()
	}
	if e.update != nil {
		return s.update(e.update)
	}
	return nil
}

func (s *session) run(ctx context.Context) error {
	finished, err := s.open(ctx)
	if !finished && err == nil {
		err = s.loop(ctx)
	}
	close(s.done)
	s.tracker.Close(time.Now())
	s.end(err != nil && !errors.Is(err, ErrEnough))
	s.reportProgress()
	return err
}

func (s *session) loop(ctx context.Context) error {
	changed := s.refreshNodes()
	nextTick := time.Now().Add(tickEvery)
	timer := time.NewTimer(tickEvery)
	defer timer.Stop()
	for looked := time.Now(); ; {
		if err := s.goOn(ctx, looked); err != nil {
			return err
		}
		looked = time.Now()
		wake, finished, err := s.act(ctx)
		if deadline, ok := ctx.Deadline(); err != nil && ok && !time.Now().Before(deadline) {
			<-ctx.Done() // a job has seen the deadline before the context's timer has
			return context.Cause(ctx)
		}
		if finished || err != nil {
			return err
		}
		if wake.IsZero() || wake.After(nextTick) {
			wake = nextTick
		}
		timer.Reset(time.Until(wake))

		select {
		case <-ctx.Done():
		case <-s.bus.Closed():
			return bus.ErrClosed
		case <-changed:
			changed = s.refreshNodes()
		case e := <-s.inbox:
			if err := s.handle(e); err != nil {
				return err
			}
		case now := <-timer.C:
			if !now.Before(nextTick) {
				nextTick = now.Add(tickEvery)
				changed = s.refreshNodes()
				s.tick()
			}
		}
	}
}

// goOn fails if the session should end, given when it last looked.
func (s *session) goOn(ctx context.Context, looked time.Time) error {
	if ctx.Err() == nil && s.plan.Confirm != nil && time.Since(looked) > frozenAfter {
		return s.plan.Confirm(ctx)
	}
	return context.Cause(ctx)
}

// act does what the scheduler decides, moving on to the next stage when one is done.
func (s *session) act(ctx context.Context) (wake time.Time, finished bool, err error) {
	for {
		d := s.scheduler.Decide(time.Now())
		for _, r := range d.Revoke {
			s.revoke(r)
		}
		if d.Err != nil {
			return wake, false, d.Err
		}
		for _, r := range d.Recall {
			s.send(r.Node, protocol.Order{Recall: []uint64{uint64(r.Batch)}})
		}
		for _, b := range d.Start {
			s.start(ctx, b)
		}
		if !d.StageDone {
			return d.Wake, false, nil
		}
		if s.scheduler.Depth() == len(s.plan.Stages) {
			return wake, true, nil
		}
		if err := s.begin(); err != nil {
			return wake, false, err
		}
	}
}

func (s *session) begin() error {
	depth := s.scheduler.Depth()
	next, err := s.plan.Stages[depth]()
	if err != nil {
		return err
	}
	s.stages = append(s.stages[:depth], &next)
	for _, node := range next.Holders {
		s.nodes[node] = true
	}
	s.scheduler.Begin(scheduler.Stage{
		Name:       next.Name,
		Jobs:       len(next.Jobs.Args),
		Placements: next.Jobs.Placements,
		Done:       next.Done,
		Holders:    next.Holders,
		MaxBatch:   batchLimit(next),
		Local:      next.Local,
		Balance:    s.plan.Work.Lane == protocol.LaneJob,
		Speculate:  s.plan.Speculate,
	})
	s.reportProgress()
	return nil
}

// batchLimit keeps batches to a moderate number of bytes. Jobs with bulk data travel singly.
func batchLimit(st Stage) int {
	if st.Step != protocol.StepJob {
		return 1
	}
	bytes := 1
	for _, arg := range st.Jobs.Args {
		bytes += len(arg)
	}
	return min(maxBatchJobs, maxBatchBytes*len(st.Jobs.Args)/bytes)
}

func (s *session) current() *Stage { return s.stages[s.scheduler.Depth()-1] }

// refreshNodes tells the scheduler about the eligible nodes. Each session starts at another one,
// so that sessions of a single job spread over idle nodes.
func (s *session) refreshNodes() (changed <-chan struct{}) {
	members, changed := s.roster.Members()
	nodes := make([]scheduler.Node, 0, len(members))
	for _, m := range members {
		if !s.plan.Nodes.Allows(m) {
			continue
		}
		n := scheduler.Node{ID: m.ID, Name: m.Name, Slots: m.Slots, Draining: m.Draining}
		if s.plan.Work.Lane == protocol.LaneJob {
			n.Busy = m.Busy(s.plan.Work.Run)
		}
		nodes = append(nodes, n)
	}
	if len(nodes) > 1 {
		first := s.serial % uint64(len(nodes))
		nodes = append(nodes[first:], nodes[:first]...)
	}
	for id := range s.nodes {
		if s.roster.Excused(id) { // the session may not have looked while it was draining
			s.scheduler.Excuse(id)
		}
	}
	s.scheduler.SetNodes(nodes)
	s.tracker.SetNodes(time.Now(), nodes)
	return changed
}

func (s *session) tick() {
	s.reportProgress()
	if s.ticks++; s.ticks%probeTicks == 0 {
		s.probe()
	}
}

func (s *session) reportProgress() {
	if s.plan.Progress != nil {
		s.plan.Progress(s.scheduler.Progress(), s.scheduler.Reruns())
	}
}
