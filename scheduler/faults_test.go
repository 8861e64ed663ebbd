package scheduler_test

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

func (w *world) addNode() {
	w.born++
	n := &worker{Node: node(fmt.Sprint("n", w.born), 1+w.random.IntN(4), 0), w: w, slowness: 1}
	w.nodes, w.byID[n.ID] = append(w.nodes, n), n
}

// fault befalls some node. Each that goes is replaced, so there is always one that takes jobs.
func (w *world) fault() {
	n := w.nodes[w.random.IntN(len(w.nodes))]
	if n.Draining {
		return
	}
	faults := []func(*worker){w.drain, w.slowDown, w.occupy}
	if !w.gentle {
		faults = append(faults, w.kill, w.withhold)
	}
	faults[w.random.IntN(len(faults))](n)
	w.refresh()
}

// later does something after a while, of which the scheduler learns at once.
func (w *world) later(within time.Duration, do func()) {
	w.after(w.upTo(within), func() {
		do()
		w.refresh()
	})
}

// drain ends with the node leaving, or with its taking jobs again.
func (w *world) drain(n *worker) {
	n.Draining = true
	w.addNode()
	w.later(w.span, func() {
		if n.Draining = w.chance(0.7); n.Draining {
			w.remove(n)
		}
	})
}

func (w *world) slowDown(n *worker) {
	n.slowness = 1 + w.upTo(300)
	w.later(10*time.Second, func() { n.slowness = 1 })
}

// occupy gives slots to other runs.
func (w *world) occupy(n *worker) {
	n.Busy = 1 + w.random.IntN(n.Slots+1)
	w.later(10*time.Second, func() {
		n.Busy = 0
		n.fill()
	})
}

// kill stops a node some time before its death is noticed.
func (w *world) kill(n *worker) {
	n.dead = true
	w.addNode()
	w.later(w.span/4, func() { w.remove(n) })
}

func (w *world) remove(n *worker) {
	n.dead = true
	w.forgetOutput(n)
	w.nodes = slices.DeleteFunc(w.nodes, func(other *worker) bool { return other == n })
	delete(w.byID, n.ID)
}

// withhold has a reducer fail to fetch a live node's output.
func (w *world) withhold(n *worker) {
	if w.s.Depth() == 2 && len(w.live) > 0 {
		f := w.live[slices.Min(slices.Collect(maps.Keys(w.live)))]
		w.forgetOutput(n)
		w.s.OutputLost(f.ID, n.ID)
		w.land(f)
	}
}
