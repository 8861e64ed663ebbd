package scheduler

import (
	"cmp"
	"container/heap"
)

// openNodes are those that may be able to take a batch, the least loaded first. A node leaves when
// it turns out not to, and comes back when that can have changed, so an event costs no look at the others.
type openNodes []*node

// add puts a node in its place, which depends on its load.
func (h *openNodes) add(n *node) {
	if n.inOpen > 0 {
		heap.Fix(h, n.inOpen-1)
	} else {
		heap.Push(h, n)
	}
}

func (h *openNodes) dropFirst() { heap.Pop(h) }

// rest sets aside the first open node, which has credit but nothing to take.
func (s *Scheduler) rest(n *node) {
	s.open.dropFirst()
	if !n.resting {
		n.resting, s.resting = true, append(s.resting, n)
	}
}

func (s *Scheduler) wakeResting() {
	for _, n := range s.resting {
		n.resting = false
		s.open.add(n)
	}
	s.resting = s.resting[:0]
}

func (h openNodes) Len() int { return len(h) }

func (h openNodes) Less(i, j int) bool {
	a, b := h[i], h[j]
	return cmp.Or(a.load()*b.Slots-b.load()*a.Slots, a.position-b.position) < 0
}

func (h openNodes) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].inOpen, h[j].inOpen = i+1, j+1
}

func (h *openNodes) Push(x any) {
	*h = append(*h, x.(*node))
	x.(*node).inOpen = len(*h)
}

func (h *openNodes) Pop() any {
	last := (*h)[len(*h)-1]
	*h, last.inOpen = (*h)[:len(*h)-1], 0
	return last
}
