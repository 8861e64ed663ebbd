package scheduler_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/scheduler"
)

// A schedule is the shape of a two-stage run and of what goes wrong in it. Its seed decides the rest.
type schedule struct {
	seed              uint64
	size              int // nodes
	mappers, reducers int
	typical           time.Duration // time of a job
	speculate         bool

	faults   int
	span     time.Duration // within which they come
	gentle   bool          // no fault is a job's, so the run has no retries
	losses   float64       // share of messages that are dropped, and of those that are late
	failures float64       // share of batches that fail, and of those that crash
}

// A world plays the dispatcher, the network and the nodes around a scheduler.
type world struct {
	schedule
	clock
	t      *testing.T
	random *rand.Rand
	s      *scheduler.Scheduler
	wake   time.Time
	over   bool

	nodes []*worker
	byID  map[string]*worker
	born  int

	stages  [2]*tally
	live    map[scheduler.BatchID]*flight
	version int // of the map output as a whole

	recalled, copies, rewinds int
}

func TestEveryJobCountsOnceUnderFaults(t *testing.T) {
	var recalled, copies, rewinds int
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		plan := schedule{
			seed: seed, size: 2 + r.IntN(4), mappers: r.IntN(120), reducers: r.IntN(20), speculate: r.IntN(2) == 0,
			typical: []time.Duration{time.Millisecond, 20 * time.Millisecond, 300 * time.Millisecond}[r.IntN(3)],
			faults:  r.IntN(16), gentle: r.IntN(2) == 0, losses: r.Float64() / 10,
		}
		if plan.span = 40 * plan.typical; !plan.gentle {
			plan.failures = r.Float64() / 10
		}
		w := simulate(t, plan)
		recalled, copies, rewinds = recalled+w.recalled, copies+w.copies, rewinds+w.rewinds
	}
	if min(recalled, copies, rewinds) < 100 {
		t.Errorf("the schedules had only %d recalls, %d copies and %d rewinds", recalled, copies, rewinds)
	}
}

func TestAMillionJobsOnAThousandNodes(t *testing.T) {
	w := simulate(t, schedule{
		size: 1000, mappers: 1_000_000, reducers: 2000, typical: 10 * time.Millisecond, speculate: true,
		faults: 200, span: 5 * time.Second, losses: 0.001, failures: 0.001,
	})
	t.Logf("%v simulated, with %d attempts beyond the first, %d recalls and %d copies", w.now, w.s.Reruns(), w.recalled, w.copies)
}

func simulate(t *testing.T, plan schedule) *world {
	w := &world{
		schedule: plan, t: t, random: rand.New(rand.NewPCG(plan.seed, 1)), s: scheduler.New(100),
		byID: map[string]*worker{}, live: map[scheduler.BatchID]*flight{},
	}
	if w.gentle {
		w.s = scheduler.New(0)
	}
	for range w.size {
		w.addNode()
	}
	for range w.faults {
		w.after(w.upTo(w.span), w.fault)
	}
	w.setNodes()
	w.begin(0, w.mappers)
	for w.tick(); !w.over; w.advance() {
		if w.now > time.Hour {
			w.fatalf("the run does not end")
		}
	}
	w.checkEnd()
	return w
}

func (w *world) fatalf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s, after %v of %+v", fmt.Sprintf(format, args...), w.now, w.schedule)
}

func (w *world) chance(p float64) bool { return p > 0 && w.random.Float64() < p }

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.random.Int64N(int64(d))) }

func (w *world) jobTime() time.Duration { return w.typical/2 + w.upTo(w.typical) }

func (w *world) send(deliver func()) {
	switch {
	case w.chance(w.losses):
	case w.chance(w.losses):
		w.after(w.upTo(2*time.Second), deliver)
	default:
		w.after(100*time.Microsecond, deliver)
	}
}

// begin starts a stage, with a third of its jobs placed on nodes.
func (w *world) begin(depth, jobs int) {
	placements := make([]job.Placement, jobs)
	for j := 0; j < jobs; j += 3 {
		placements[j].Nodes = []string{w.nodes[w.random.IntN(len(w.nodes))].Name}
	}
	w.stages[depth] = newTally(placements)
	w.s.Begin(scheduler.Stage{Jobs: jobs, Placements: placements, MaxBatch: 16, Local: depth == 0, Balance: true, Speculate: w.speculate})
}

func (w *world) decide() {
	d := w.s.Decide(w.time())
	if d.Err != nil {
		w.fatalf("the run failed: %v", d.Err)
	}
	for _, r := range d.Revoke {
		f := w.live[r.Batch]
		w.land(f)
		f.node.order(f.node.drop, f)
	}
	for _, r := range d.Recall {
		f := w.live[r.Batch]
		f.node.order(f.node.recall, f)
	}
	for _, b := range d.Start {
		f := w.launch(b)
		f.node.order(f.node.admit, f)
	}
	if w.gentle && !w.speculate {
		w.checkNoneIdle()
	}
	if !d.Wake.IsZero() && !d.Wake.Equal(w.wake) {
		w.wake = d.Wake
		w.after(d.Wake.Sub(w.time()), w.decide)
	}
	if w.over = d.StageDone && w.s.Depth() == 2; d.StageDone && !w.over {
		if w.stages[1] != nil {
			w.rewinds++
		}
		w.begin(1, w.reducers)
		w.decide()
	}
}

// tick sets the nodes, and probes them for batches that were dropped on the way.
func (w *world) tick() {
	for _, id := range slices.Sorted(maps.Keys(w.live)) {
		f := w.live[id]
		f.node.order(f.node.probe, f)
	}
	w.after(500*time.Millisecond, w.tick)
	w.after(0, w.refresh)
}

func (w *world) setNodes() {
	nodes := make([]scheduler.Node, len(w.nodes))
	for i, n := range w.nodes {
		nodes[i] = n.Node
	}
	w.s.SetNodes(nodes)
}

func (w *world) refresh() {
	w.setNodes()
	w.decide()
}
