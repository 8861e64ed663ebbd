package scheduler

import (
	"slices"
	"time"

	"github.com/grid/grid/job"
)

// Holds reports whether the batch is live and holds the job.
func (s *Scheduler) Holds(id BatchID, j int) bool {
	st := s.current()
	return s.batches[id] != nil && j >= 0 && j < st.Jobs && st.jobs[j].batch == id
}

// Queued says whether a batch waits for a slot. Until told so, the scheduler takes it to be running.
func (s *Scheduler) Queued(id BatchID, queued bool) {
	if b := s.batches[id]; b != nil {
		b.queued = queued
	}
}

// Succeeded reports a job's result, and returns whether this is the attempt that counts.
func (s *Scheduler) Succeeded(id BatchID, j int) bool {
	if !s.Holds(id, j) {
		return false
	}
	st, n := s.current(), s.batches[id].node
	s.spend(j)
	st.jobs[j].batch, st.jobs[j].doneOn = 0, n
	st.left--
	st.finished[n]++
	return true
}

// Failed reports a job's error.
func (s *Scheduler) Failed(now time.Time, id BatchID, j int, err job.Error) {
	if !s.Holds(id, j) {
		return
	}
	st, n := s.current(), s.batches[id].node
	s.charge(j, n, err)
	st.delay(j, n.ID, now.Add(backoff(int(st.jobs[j].failures))))
}

// Overran reports that a batch has used up its time and gives back every job but the one it runs.
func (s *Scheduler) Overran(id BatchID, running int, elapsed time.Duration) {
	if !s.Holds(id, running) {
		return
	}
	st, b := s.current(), s.batches[id]
	for _, j := range st.held(b) {
		if j != running {
			st.requeue(j, "")
		}
	}
	b.jobs, b.queued = []int{running}, false
	st.measure(1, elapsed)
}

// Finished reports that a node is done with a batch, or does not know it, having run some of its
// jobs in the given time. The jobs that have no outcome yet are placed again, at no charge.
func (s *Scheduler) Finished(id BatchID, ran int, elapsed time.Duration) {
	if b := s.batches[id]; b != nil {
		s.current().measure(ran, elapsed)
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

// close ends a batch's life and requeues the jobs that it still holds.
func (s *Scheduler) close(b *batch) {
	st := s.current()
	for _, j := range st.held(b) {
		st.requeue(j, "")
	}
	b.node.batches--
	delete(s.batches, b.id)
}

func (st *stage) held(b *batch) []int {
	var held []int
	for _, j := range b.jobs {
		if st.jobs[j].batch == b.id {
			held = append(held, j)
		}
	}
	return held
}
