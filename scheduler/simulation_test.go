package scheduler_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/grid/grid/job"
	"github.com/grid/grid/scheduler"
)

// A world plays the nodes of a two-stage run, and keeps its own account of what counts.
type world struct {
	*rapid.T
	s     *scheduler.Scheduler
	now   time.Time
	nodes []scheduler.Node
	born  int
	sizes [2]int

	out     map[scheduler.BatchID]scheduler.Batch
	stale   []scheduler.Batch
	mapped  map[int]string // job → the node with its output
	version int            // of the map output as a whole
	reduced map[int]int    // job → the version that it read
}

func TestEveryJobCountsOnceUnderFaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{T: t, s: scheduler.New(100), out: map[scheduler.BatchID]scheduler.Batch{}, mapped: map[int]string{}}
		w.sizes = [2]int{w.upTo(200), w.upTo(20)}
		for range 1 + w.upTo(4) {
			w.addNode()
		}
		w.s.Begin(scheduler.Stage{Jobs: w.sizes[0], MaxBatch: 16, Local: true, Placements: w.placements()})
		for faults, steps := w.upTo(15), 0; !w.decide(); steps++ {
			if steps > 10_000 {
				t.Fatal("the run does not end")
			}
			if faults > 0 && w.upTo(5) == 0 {
				faults--
				w.fault()
			} else {
				w.progress()
			}
		}
		w.checkEnd()
	})
}

func (w *world) upTo(n int) int { return rapid.IntRange(0, n).Draw(w.T, "n") }

func (w *world) addNode() {
	w.born++
	w.nodes = append(w.nodes, node(fmt.Sprint("n", w.born), 1+w.upTo(3), w.upTo(2)))
	w.s.SetNodes(w.nodes)
}

func (w *world) placements() []job.Placement {
	placements := make([]job.Placement, w.sizes[0])
	for j := range placements {
		if j%3 == 0 {
			placements[j].Nodes = []string{w.nodes[j%len(w.nodes)].Name}
		}
	}
	return placements
}

// decide carries out decisions, and reports whether the run is over.
func (w *world) decide() bool {
	d := w.s.Decide(w.now)
	if d.Err != nil {
		w.Fatalf("the run failed: %v", d.Err)
	}
	for _, r := range d.Revoke {
		w.retire(r.Batch)
	}
	for _, b := range d.Start {
		w.out[b.ID] = b
	}
	w.checkOut()
	switch {
	case d.StageDone && w.s.Depth() == 1:
		w.reduced = map[int]int{}
		w.s.Begin(scheduler.Stage{Jobs: w.sizes[1]})
		return w.decide()
	case !d.StageDone && len(w.out) == 0 && d.Wake.IsZero():
		w.Fatal("nothing runs, and nothing is awaited")
	}
	return d.StageDone
}

func (w *world) checkOut() {
	held, batches := map[int]bool{}, map[string]int{}
	for _, b := range w.out {
		batches[b.Node]++
		for _, a := range b.Jobs {
			if held[a.Job] {
				w.Fatalf("job %d is out twice", a.Job)
			}
			held[a.Job] = true
		}
	}
	for _, n := range w.nodes {
		if batches[n.ID] > 2*n.Slots {
			w.Fatalf("node %s has %d batches for %d slots", n.ID, batches[n.ID], n.Slots)
		}
		delete(batches, n.ID)
	}
	if len(batches) > 0 {
		w.Fatalf("dead nodes have batches: %v", batches)
	}
}

func (w *world) retire(id scheduler.BatchID) {
	w.stale = append(w.stale, w.out[id])
	delete(w.out, id)
}

func (w *world) pick() (scheduler.Batch, bool) {
	if len(w.out) == 0 {
		return scheduler.Batch{}, false
	}
	return w.out[rapid.SampledFrom(slices.Sorted(maps.Keys(w.out))).Draw(w.T, "batch")], true
}

func (w *world) progress() {
	w.now = w.now.Add(100 * time.Millisecond)
	b, ok := w.pick()
	if !ok {
		return
	}
	ran := b.Jobs[:1+w.upTo(len(b.Jobs)-1)]
	for _, a := range ran {
		if !w.s.Succeeded(b.ID, a.Job) {
			w.Fatalf("a live result of job %d did not count", a.Job)
		}
		if _, twice := w.mapped[a.Job]; w.s.Depth() == 1 && !twice {
			w.mapped[a.Job] = b.Node
			w.version++
		} else if _, twice := w.reduced[a.Job]; w.s.Depth() == 2 && !twice {
			w.reduced[a.Job] = w.version
		} else {
			w.Fatalf("job %d counted twice", a.Job)
		}
	}
	w.s.Finished(b.ID, len(ran), time.Duration(w.upTo(3000))*time.Microsecond)
	w.retire(b.ID)
}

func (w *world) fault() {
	b, ok := w.pick()
	victim := w.upTo(len(w.nodes) - 1)
	switch kind := w.upTo(5); {
	case kind == 0 || !ok:
		w.forgetOutput(w.nodes[victim].ID)
		w.nodes = slices.Delete(w.nodes, victim, victim+1)
		w.addNode()
	case kind == 1:
		w.s.Failed(w.now, b.ID, b.Jobs[0].Job, job.Error{Kind: job.Failed})
		w.s.Finished(b.ID, 1, time.Millisecond)
		w.retire(b.ID)
	case kind == 2:
		w.s.Crashed(w.now, b.ID, w.upTo(1) == 0, job.Error{Kind: job.Failed})
		w.retire(b.ID)
	case kind == 3:
		w.s.Overran(b.ID, b.Jobs[0].Job, time.Second)
		b.Jobs = b.Jobs[:1]
		w.out[b.ID] = b
	case kind == 4 && w.s.Depth() == 2:
		w.forgetOutput(w.nodes[victim].ID)
		w.s.OutputLost(b.ID, w.nodes[victim].ID)
		w.retire(b.ID)
	default:
		for _, late := range w.stale {
			if w.s.Succeeded(late.ID, late.Jobs[0].Job) {
				w.Fatalf("a late result of batch %d counted", late.ID)
			}
		}
	}
}

func (w *world) forgetOutput(node string) {
	maps.DeleteFunc(w.mapped, func(_ int, holder string) bool { return holder == node })
}

func (w *world) checkEnd() {
	if len(w.mapped) != w.sizes[0] || len(w.reduced) != w.sizes[1] {
		w.Fatalf("%d and %d jobs count, want %v", len(w.mapped), len(w.reduced), w.sizes)
	}
	for j, version := range w.reduced {
		if version != w.version {
			w.Fatalf("reducer %d read map output that was made again later", j)
		}
	}
}
