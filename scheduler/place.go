package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// batchTime is how much work a batch should hold: enough to pay for its messages, and little
// enough to spread evenly.
const batchTime = 4 * time.Millisecond

// A BatchID names a batch within its run. It is never zero.
type BatchID uint64

// A Batch is jobs of the current stage for one node to run in order, in one slot.
type Batch struct {
	ID    BatchID
	Node  string // its id
	Alone bool   // nothing else may run in the same process meanwhile
	Copy  bool   // it is a second attempt at a straggler
	Jobs  []Attempt
}

// An Attempt is one try at a job.
type Attempt struct {
	Job    int
	Number int // from 1
}

type batch struct {
	id     BatchID
	node   *node
	lane   *lane
	jobs   []int // some may have left since; [stage.holds] is the truth
	queued bool  // the node has said that it waits for a slot

	since  time.Time // when a review first saw it running
	twin   *batch    // the other live attempt at its one job
	copied bool      // it has had a twin
}

// place fills the nodes' credit, always giving the next batch to the least loaded node.
func (s *Scheduler) place(st *stage) (batches []Batch) {
	for len(s.open) > 0 && st.waiting > 0 {
		n := s.open[0]
		if len(n.batches) >= n.credit(st) {
			s.open.dropFirst()
		} else if l := st.nextLane(n); l == nil {
			s.rest(n)
		} else {
			batches = append(batches, s.assign(st, l, n))
		}
	}
	return batches
}

func (st *stage) batchSize(l *lane, slots int) int {
	if l.alone || st.jobTime == 0 {
		return 1
	}
	evenShare := (st.waiting + slots - 1) / slots
	return max(1, min(st.MaxBatch, int(batchTime/st.jobTime), evenShare))
}

func (s *Scheduler) assign(st *stage, l *lane, n *node) Batch {
	b := s.newBatch(n, l, l.take(st.batchSize(l, s.slots)))
	if st.waiting -= len(b.jobs); l.len() == 0 {
		st.withdraw(l)
	}
	attempts := make([]Attempt, len(b.jobs))
	for i, j := range b.jobs {
		st.jobs[j].batch = b.id
		attempts[i] = Attempt{Job: j, Number: int(st.jobs[j].attempts) + 1}
	}
	return b.carrying(attempts)
}

func (s *Scheduler) newBatch(n *node, l *lane, jobs []int) *batch {
	s.lastID++
	b := &batch{id: s.lastID, node: n, lane: l, jobs: jobs}
	s.batches[b.id] = b
	n.batches = append(n.batches, b)
	s.open.add(n)
	return b
}

func (b *batch) carrying(attempts []Attempt) Batch {
	return Batch{ID: b.id, Node: b.node.ID, Alone: b.lane.alone, Jobs: attempts}
}

// close ends a batch's life and requeues the jobs that it alone still holds.
func (s *Scheduler) close(b *batch) {
	st := s.current()
	if b.twin != nil {
		b.twin.copied = !b.queued // a copy that never ran does not use up the chance of one
		st.leaveToTwin(b)
	}
	for _, j := range st.held(b) {
		st.requeue(j, b.lane.avoid)
	}
	s.setQueued(b, false)
	delete(s.batches, b.id)
	b.node.batches = remove(b.node.batches, b)
	s.open.add(b.node) // if it is dead, routing starts over before anything is placed
}

func (s *Scheduler) revoke(b *batch) {
	s.revoked = append(s.revoked, Revocation{b.id, b.node.ID})
	s.close(b)
}

func (s *Scheduler) liveBatches() []*batch {
	return slices.SortedFunc(maps.Values(s.batches), func(a, b *batch) int { return cmp.Compare(a.id, b.id) })
}
