package scheduler

import "time"

const (
	reviewEvery = 100 * time.Millisecond

	// A straggler has run for stragglerFactor times as long as its stage's jobs do on average,
	// and for stragglerTime, below which a copy would gain nothing.
	stragglerFactor = 3
	stragglerTime   = time.Second
)

// review looks for batches that would do better elsewhere. It remembers no recall, so one that is
// lost on the way is simply made again.
func (s *Scheduler) review(now time.Time, st *stage, d *Decisions) {
	if st.left == 0 || (s.queued == 0 && !st.Speculate) {
		return
	}
	if !now.Before(s.nextReview) {
		s.nextReview = now.Add(reviewEvery)
		free, batches := s.vacancies(), s.liveBatches()
		for _, b := range batches {
			if b.queued && s.shouldMove(st, b, free) {
				d.Recall = append(d.Recall, Revocation{b.id, b.node.ID})
			}
		}
		if st.Speculate {
			d.Start = append(d.Start, s.speculate(now, st, batches, free)...)
		}
	}
	d.wakeBy(s.nextReview)
}

func (s *Scheduler) shouldMove(st *stage, b *batch, free *vacancies) bool {
	r := s.reach(b.lane, nil)
	if b.node.Draining && s.leastReluctance(r, b.lane.avoid) < draining {
		return true
	}
	return st.Balance && free.take(r, b) != nil
}

// speculate copies stragglers to where they would go if their nodes died.
func (s *Scheduler) speculate(now time.Time, st *stage, batches []*batch, free *vacancies) (copies []Batch) {
	for _, b := range batches {
		if b.queued || b.copied {
			continue
		}
		if b.since.IsZero() {
			b.since = now
		}
		if !st.straggles(now.Sub(b.since)) {
			continue
		}
		if held := st.held(b); len(held) > 0 {
			if n := free.take(s.reach(b.lane, b.node), b); n != nil {
				copies = append(copies, s.copyTo(n, st, b, held[0]))
			}
		}
	}
	return copies
}

func (st *stage) straggles(running time.Duration) bool {
	return st.ran > 0 && running >= max(stragglerTime, stragglerFactor*st.ranFor/time.Duration(st.ran))
}

// copyTo starts a second attempt at a batch's running job. Neither is copied again, so the failure
// of the later one is charged, and a job that always fails slowly does not run for ever.
func (s *Scheduler) copyTo(n *node, st *stage, b *batch, j int) Batch {
	st.keepOnly(b, j) // it has others only if its node is too slow even to give them back
	twin := s.newBatch(n, b.lane, b.jobs)
	b.twin, twin.twin = twin, b
	b.copied, twin.copied = true, true
	second := twin.carrying([]Attempt{{Job: j, Number: int(st.jobs[j].attempts) + 2}})
	second.Copy = true
	return second
}

// vacancies are the free slots that a review has yet to give away.
type vacancies struct {
	nodes []*node
	slots map[*node]int
}

func (s *Scheduler) vacancies() *vacancies {
	free := &vacancies{slots: map[*node]int{}}
	for _, n := range s.nodes {
		if !n.Draining && n.load() < n.Slots {
			free.nodes, free.slots[n] = append(free.nodes, n), n.Slots-n.load()
		}
	}
	return free
}

// take returns another node in reach with a slot for the batch, or nil.
func (v *vacancies) take(r reach, b *batch) *node {
	if r.anywhere {
		r.nodes = v.nodes
	}
	for _, n := range r.nodes {
		if v.slots[n] > 0 && n != b.node && n.ID != b.lane.avoid {
			if v.slots[n]--; v.slots[n] == 0 {
				v.nodes = remove(v.nodes, n)
			}
			return n
		}
	}
	return nil
}
