// Package scheduler decides which job runs where and when.
//
// It is pure: it does no I/O and has no clock or randomness of its own. The caller reports what
// happened through a [Scheduler]'s verbs, calls [Scheduler.Decide], and carries out the decisions.
// A Scheduler serves one run or call across the cluster; a [Queue] shares one node's slots between
// runs. Neither is safe for concurrent use.
//
// Invariants:
//   - A job is in at most one live batch, or in two if it has a speculative copy, and its first
//     result ends the other. A batch's id is never reused, and news of a batch that is no longer
//     live is ignored. So exactly one attempt of each job counts.
//   - A stage ends only when all of its jobs have succeeded. If output that it left on a node is
//     lost, its jobs are redone and every later stage starts over.
//   - The cost of a batch's news does not grow with the number of nodes, batches or jobs. What
//     takes a look at them all happens when the nodes are set, or in a review a few times a second.
package scheduler

import (
	"fmt"
	"time"

	"github.com/grid/grid/job"
)

const (
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = 10 * time.Second

	// patience is how long a run waits when no node can take its jobs.
	patience = 30 * time.Second

	// maxRewinds ends a run whose intermediate output keeps disappearing.
	maxRewinds = 20
)

// A Scheduler places the jobs of one run.
type Scheduler struct {
	retries int

	nodes       []*node
	byName      map[string]*node // made when needed
	best        [2]*node
	slots       int
	open        openNodes
	resting     []*node // with credit, but not open until there are jobs for any node
	noNodeSince time.Time

	stages  []*stage // the last one is being worked on
	batches map[BatchID]*batch
	lastID  BatchID
	revoked []Revocation

	queued     int // batches
	nextReview time.Time

	reruns  int
	rewinds int
	err     *job.Error
}

// New returns a scheduler that tries a failing job again up to the given number of times.
func New(retries int) *Scheduler {
	return &Scheduler{retries: retries, batches: map[BatchID]*batch{}}
}

// Decisions is what the caller must do.
type Decisions struct {
	Revoke []Revocation // tell these nodes to drop these batches
	Recall []Revocation // tell these nodes to drop these batches unless they have begun, and to say so
	Start  []Batch      // send these batches

	// StageDone means that every job of the current stage has succeeded.
	// The caller ends the run or calls Begin with the next stage.
	StageDone bool

	// Wake is when to call Decide even if nothing happens. It is zero if there is no need.
	Wake time.Time

	// Err ends the run.
	Err *job.Error
}

// A Revocation withdraws a batch from a node.
type Revocation struct {
	Batch BatchID
	Node  string
}

// Begin starts the stage after the current one, which must be done.
func (s *Scheduler) Begin(spec Stage) {
	s.stages = append(s.stages, s.newStage(spec))
}

// Depth returns the number of stages in force. It falls when lost output sends the run back.
func (s *Scheduler) Depth() int { return len(s.stages) }

// Reruns returns how many attempts were started beyond each job's first.
func (s *Scheduler) Reruns() int { return s.reruns }

// Progress returns the state of the stages in force.
func (s *Scheduler) Progress() []job.Stage {
	progress := make([]job.Stage, len(s.stages))
	for i, st := range s.stages {
		progress[i] = st.progress()
	}
	return progress
}

// Decide returns what follows from the events so far. Call Begin first.
func (s *Scheduler) Decide(now time.Time) Decisions {
	d := Decisions{Revoke: s.revoked}
	s.revoked = nil
	st := s.current()
	if s.err == nil && st.left > 0 {
		d.wakeBy(st.release(now))
		s.route(st)
		d.wakeBy(s.awaitNode(now))
	}
	if s.err == nil {
		d.Start = s.place(st)
		d.StageDone = st.left == 0
		s.review(now, st, &d)
	}
	d.Err = s.err
	return d
}

// wakeBy brings Wake forward to a time, unless that is zero.
func (d *Decisions) wakeBy(t time.Time) {
	if !t.IsZero() && (d.Wake.IsZero() || t.Before(d.Wake)) {
		d.Wake = t
	}
}

func (s *Scheduler) current() *stage { return s.stages[len(s.stages)-1] }

// awaitNode returns until when the run waits for a node, if it has none.
func (s *Scheduler) awaitNode(now time.Time) (deadline time.Time) {
	if len(s.nodes) > 0 {
		s.noNodeSince = time.Time{}
		return time.Time{}
	}
	if s.noNodeSince.IsZero() {
		s.noNodeSince = now
	}
	deadline = s.noNodeSince.Add(patience)
	if !now.Before(deadline) {
		s.fail(&job.Error{Kind: job.Lost, Message: fmt.Sprintf("no node that can run the jobs has been alive for %v", patience)})
	}
	return deadline
}

func (s *Scheduler) fail(err *job.Error) {
	if s.err == nil {
		s.err = err
	}
}

// backoff is the pause after a job's nth failure.
func backoff(failures int) time.Duration {
	return min(firstBackoff<<min(failures-1, 10), lastBackoff)
}
