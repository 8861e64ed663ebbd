package scheduler_test

import (
	"slices"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/scheduler"
)

// A flight is a batch that has been sent.
type flight struct {
	scheduler.Batch
	node    *worker
	stage   *tally
	version int   // of the map output when it was sent
	holds   []int // the jobs that it has not answered for or given back
	waited  bool
}

// A tally is the world's own account of a stage, made from the messages alone.
type tally struct {
	placements []job.Placement
	out        []int8    // how many live batches hold each job
	counted    []*flight // the batch whose result counts for each job
}

func newTally(placements []job.Placement) *tally {
	return &tally{placements, make([]int8, len(placements)), make([]*flight, len(placements))}
}

func (w *world) launch(b scheduler.Batch) *flight {
	f := &flight{Batch: b, node: w.byID[b.Node], stage: w.stages[w.s.Depth()-1], version: w.version}
	if f.node == nil {
		w.fatalf("batch %d goes to %s, which is dead", b.ID, b.Node)
	}
	if f.node.owed++; f.node.owed > 2*f.node.Slots {
		w.fatalf("node %s has %d batches for %d slots", b.Node, f.node.owed, f.node.Slots)
	}
	for _, a := range b.Jobs {
		w.checkStart(f, a.Job)
		f.stage.out[a.Job]++
		f.holds = append(f.holds, a.Job)
	}
	w.live[b.ID] = f
	return f
}

func (w *world) checkStart(f *flight, j int) {
	switch home := w.home(f.stage, j); {
	case f.stage.counted[j] != nil:
		w.fatalf("job %d starts although its result counts", j)
	case f.node.Draining:
		w.fatalf("job %d starts on %s, which is draining", j, f.Node)
	case f.stage.out[j] > 0 && w.speculate:
		w.copies++
	case f.stage.out[j] > 0:
		w.fatalf("job %d is out twice", j)
	case home != nil && home != f.node:
		w.fatalf("job %d starts on %s rather than %s", j, f.Node, home.ID)
	}
}

// home returns the node that a job is placed on, if that takes jobs.
func (w *world) home(st *tally, j int) *worker {
	for _, name := range st.placements[j].Nodes {
		if n := w.byID[name]; n != nil && !n.Draining {
			return n
		}
	}
	return nil
}

func (w *world) succeed(f *flight, done []scheduler.Attempt) {
	for _, a := range done {
		due := slices.Contains(f.holds, a.Job) && f.stage.counted[a.Job] == nil
		switch counts := w.s.Succeeded(f.ID, a.Job); {
		case counts && !due:
			w.fatalf("the result of job %d in batch %d counts, but is late or a second one", a.Job, f.ID)
		case counts:
			if f.stage.counted[a.Job] = f; f.stage == w.stages[0] {
				w.version++
			}
		case due && !w.speculate: // which takes jobs from a straggler unannounced
			w.fatalf("the result of job %d in batch %d does not count", a.Job, f.ID)
		}
	}
}

func (w *world) overran(f *flight, done []scheduler.Attempt, running int, elapsed time.Duration) {
	w.succeed(f, done)
	w.s.Overran(f.ID, running, elapsed)
	if w.s.Holds(f.ID, running) {
		f.release(func(j int) bool { return j != running })
	}
}

func (w *world) finished(f *flight, done []scheduler.Attempt, elapsed time.Duration) {
	w.succeed(f, done)
	w.s.Finished(f.ID, len(done), elapsed)
	w.land(f)
}

func (w *world) land(f *flight) {
	if w.live[f.ID] != nil {
		delete(w.live, f.ID)
		f.node.owed--
		f.release(func(int) bool { return true })
	}
}

func (f *flight) release(which func(job int) bool) {
	f.holds = slices.DeleteFunc(f.holds, func(j int) bool {
		if which(j) {
			f.stage.out[j]--
		}
		return which(j)
	})
}

func (w *world) forgetOutput(n *worker) {
	for j, f := range w.stages[0].counted {
		if f != nil && f.node == n {
			w.stages[0].counted[j] = nil
		}
	}
}

// checkNoneIdle fails if a job waits although a node that may run it has a free slot.
func (w *world) checkNoneIdle() {
	free := func(n *worker) bool { return !n.Draining && n.owed+n.Busy < n.Slots }
	if !slices.ContainsFunc(w.nodes, free) {
		return
	}
	st := w.stages[w.s.Depth()-1]
	for j := range st.out {
		if st.out[j] == 0 && st.counted[j] == nil {
			if home := w.home(st, j); home == nil || free(home) {
				w.fatalf("job %d waits beside a free slot", j)
			}
		}
	}
}

func (w *world) checkEnd() {
	for i, st := range w.stages {
		if j := slices.Index(st.counted, nil); j >= 0 {
			w.fatalf("job %d of stage %d has no result", j, i)
		}
	}
	for j, f := range w.stages[1].counted {
		if f.version != w.version {
			w.fatalf("reducer %d read map output that was made again later", j)
		}
	}
}
