package scheduler

import (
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
	jobs   []int // some may have left since; jobState.batch is the truth
	queued bool  // the node has said that it waits for a slot
}

// place fills the nodes' credit, always giving the next batch to the least loaded node.
func (s *Scheduler) place(st *stage) []Batch {
	if st.waiting == 0 {
		return nil
	}
	var open []*node
	slots := 0
	for _, n := range s.nodes {
		slots += n.Slots
		if n.batches < n.credit(st) {
			open = append(open, n)
		}
	}
	var batches []Batch
	for len(open) > 0 && st.waiting > 0 {
		n := slices.MinFunc(open, compareLoad)
		l := n.nextLane()
		if l != nil {
			batches = append(batches, s.assign(st, l, n, st.batchSize(l, slots)))
		}
		if l == nil || n.batches >= n.credit(st) {
			open = slices.DeleteFunc(open, func(o *node) bool { return o == n })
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

func (s *Scheduler) assign(st *stage, l *lane, n *node, size int) Batch {
	s.lastID++
	b := &batch{id: s.lastID, node: n, jobs: l.take(size)}
	s.batches[b.id] = b
	n.batches++
	st.waiting -= len(b.jobs)

	attempts := make([]Attempt, len(b.jobs))
	for i, j := range b.jobs {
		st.jobs[j].batch = b.id
		attempts[i] = Attempt{Job: j, Number: int(st.jobs[j].attempts) + 1}
	}
	return Batch{ID: b.id, Node: n.ID, Alone: l.alone, Jobs: attempts}
}
