package scheduler

import (
	"slices"
	"time"

	"github.com/grid/grid/job"
)

// Holds reports whether the batch is live and holds the job.
func (s *Scheduler) Holds(id BatchID, j int) bool { return s.holder(id, j) != nil }

func (s *Scheduler) holder(id BatchID, j int) *batch {
	if st, b := s.current(), s.batches[id]; b != nil && j >= 0 && j < st.Jobs && st.holds(b, j) {
		return b
	}
	return nil
}

// Queued says whether a batch waits for a slot. Until told so, the scheduler takes it to be running.
func (s *Scheduler) Queued(id BatchID, queued bool) {
	if b := s.batches[id]; b != nil {
		s.setQueued(b, queued)
		b.since = time.Time{}
	}
}

func (s *Scheduler) setQueued(b *batch, queued bool) {
	if b.queued {
		s.queued--
	}
	if b.queued = queued; queued {
		s.queued++
	}
}

// Succeeded reports a job's result, and returns whether this is the attempt that counts.
func (s *Scheduler) Succeeded(id BatchID, j int) bool {
	b := s.holder(id, j)
	if b == nil {
		return false
	}
	if b.twin != nil {
		s.spend(j)
		s.revoke(b.twin)
	}
	s.spend(j)
	s.current().finish(j, b.node)
	return true
}

// Failed reports a job's error. It is not held against a job that has another attempt running.
func (s *Scheduler) Failed(now time.Time, id BatchID, j int, err job.Error) {
	switch st, b := s.current(), s.holder(id, j); {
	case b == nil:
	case b.twin != nil:
		s.spend(j)
		st.leaveToTwin(b)
	default:
		s.charge(j, b.node, err)
		st.delay(j, b.node.ID, now.Add(backoff(int(st.jobs[j].failures))))
	}
}

// Overran reports that a batch has used up its time and gives back every job but the one it runs.
func (s *Scheduler) Overran(id BatchID, running int, elapsed time.Duration) {
	if b := s.holder(id, running); b != nil {
		s.setQueued(b, false)
		s.current().keepOnly(b, running)
		s.current().measure(1, elapsed)
	}
}

// Finished reports that a node is done with a batch, or does not know it, having run some of its
// jobs in the given time. The jobs that have no outcome yet are placed again, at no charge.
func (s *Scheduler) Finished(id BatchID, ran int, elapsed time.Duration) {
	if b := s.batches[id]; b != nil {
		st := s.current()
		st.measure(ran, elapsed)
		st.ran, st.ranFor = st.ran+ran, st.ranFor+elapsed
		s.close(b)
	}
}

// Crashed reports that the process died under a batch. Its job is charged only if nothing else was
// in the process; otherwise each job is a suspect and runs again alone.
func (s *Scheduler) Crashed(now time.Time, id BatchID, sole bool, err job.Error) {
	b := s.batches[id]
	if b == nil {
		return
	}
	st := s.current()
	held := st.held(b)
	for _, j := range held {
		st.jobs[j].suspect = true
		if sole && len(held) == 1 {
			s.Failed(now, id, j, err)
		} else {
			s.spend(j)
		}
	}
	s.close(b)
}

// OutputLost reports that a batch could not fetch what an earlier stage left on a node.
func (s *Scheduler) OutputLost(id BatchID, nodeID string) {
	b := s.batches[id]
	if b == nil {
		return
	}
	s.close(b)
	if i := slices.IndexFunc(s.nodes, func(n *node) bool { return n.ID == nodeID }); i >= 0 {
		s.loseOutput(s.nodes[i])
	}
}

// spend notes that an attempt at the job has taken place.
func (s *Scheduler) spend(j int) {
	state := &s.current().jobs[j]
	if state.attempts++; state.attempts > 1 {
		s.reruns++
	}
}

// charge holds a failure against a job, and ends the run if it may not be tried again.
func (s *Scheduler) charge(j int, n *node, err job.Error) {
	st := s.current()
	s.spend(j)
	st.jobs[j].failures++
	if retriable := err.Kind == job.Failed || err.Kind == job.Lost; !retriable || int(st.jobs[j].failures) > s.retries {
		s.fail(st.blame(j, n.Name, err))
	}
}

func (st *stage) holds(b *batch, j int) bool {
	holder := st.jobs[j].batch
	return holder == b.id || (b.twin != nil && holder == b.twin.id)
}

func (st *stage) held(b *batch) []int {
	var held []int
	for _, j := range b.jobs {
		if st.holds(b, j) {
			held = append(held, j)
		}
	}
	return held
}

// keepOnly takes all jobs but one back from a batch.
func (st *stage) keepOnly(b *batch, kept int) {
	for _, j := range st.held(b) {
		if j != kept {
			st.requeue(j, b.lane.avoid)
		}
	}
	b.jobs = []int{kept}
}

// leaveToTwin makes the other attempt at a batch's job the only one.
func (st *stage) leaveToTwin(b *batch) {
	st.jobs[b.jobs[0]].batch = b.twin.id
	b.twin.twin, b.twin = nil, nil
}
