package scheduler

import (
	"container/heap"
	"fmt"
	"time"

	"github.com/grid/grid/job"
)

// A Stage is jobs that can run side by side. They are known by their index.
type Stage struct {
	Name string // what one job is called in messages, such as "map job"
	Jobs int

	Placements []job.Placement // one a job, or nil to run them all anywhere
	Done       []int           // jobs that have succeeded already
	Holders    []string        // in a Local stage, the id of the node with the output of each of those

	// MaxBatch is how many jobs may travel together. Zero means one.
	MaxBatch int

	// Local means that the jobs leave their output on their nodes, for the next stage to fetch.
	Local bool

	// Balance moves queued batches to free slots. It takes nodes whose Busy is known.
	Balance bool

	// Speculate gives a job that takes much longer than the others a second attempt beside the first.
	Speculate bool
}

type stage struct {
	Stage
	jobs []jobState
	left int // jobs yet to succeed

	lanes    map[laneKey]*lane
	order    []*lane // as they were made, so that decisions do not depend on map order
	routed   bool    // the lanes and the nodes know each other,
	refilled []*lane // but for these
	anywhere []*lane // those with jobs for any node
	waiting  int     // jobs in lanes
	delayed  delayHeap

	jobTime time.Duration // a moving average; zero until measured
	ran     int           // jobs in all finished batches,
	ranFor  time.Duration // and how long they took

	finished map[*node]int
	outputs  map[*node][]int // of a Local stage's jobs
}

type jobState struct {
	batch    BatchID // the live batch that holds the job, or zero; that batch's twin holds it too
	attempts int32   // that were started
	failures int32   // that were charged
	suspect  bool    // it was in a process that crashed, and runs alone from now on
}

func (s *Scheduler) newStage(spec Stage) *stage {
	st := &stage{
		Stage:    spec,
		jobs:     make([]jobState, spec.Jobs),
		left:     spec.Jobs,
		lanes:    map[laneKey]*lane{},
		finished: map[*node]int{},
	}
	var l *lane
	for j, done := range s.takeDone(st) {
		if done {
			continue
		}
		if l == nil || spec.Placements != nil {
			l = st.laneFor(j, "")
		}
		l.fresh = append(l.fresh, j)
		st.waiting++
	}
	return st
}

// takeDone marks the jobs that need not run, which leaves out those whose output died with its node.
func (s *Scheduler) takeDone(st *stage) []bool {
	var live map[string]*node
	if st.Local {
		live, st.outputs = s.byID(), map[*node][]int{}
	}
	done := make([]bool, st.Jobs)
	for i, j := range st.Done {
		if !st.Local {
			done[j] = true
			st.left--
		} else if n := live[st.Holders[i]]; n != nil {
			done[j] = true
			st.finish(j, n)
		}
	}
	return done
}

func (st *stage) finish(j int, n *node) {
	st.jobs[j].batch = 0
	st.left--
	st.finished[n]++
	if st.Local {
		st.outputs[n] = append(st.outputs[n], j)
	}
}

// requeue puts a job ahead of those that were never sent. It stays off the named node if it can.
func (st *stage) requeue(j int, avoid string) {
	st.jobs[j].batch = 0
	l := st.laneFor(j, avoid)
	l.again = append(l.again, j)
	st.waiting++
}

// delay requeues a job at a later time.
func (st *stage) delay(j int, avoid string, until time.Time) {
	st.jobs[j].batch = 0
	heap.Push(&st.delayed, delayedJob{j, avoid, until})
}

// release requeues the delayed jobs that are due, and returns when the next one is.
func (st *stage) release(now time.Time) time.Time {
	for len(st.delayed) > 0 {
		next := st.delayed[0]
		if next.until.After(now) {
			return next.until
		}
		heap.Pop(&st.delayed)
		st.requeue(next.job, next.avoid)
	}
	return time.Time{}
}

// measure takes in how long some jobs took. It believes a slowdown at once and a speed-up slowly,
// because a batch that is too big costs more than one that is too small.
func (st *stage) measure(jobs int, elapsed time.Duration) {
	if jobs == 0 {
		return
	}
	each := max(elapsed/time.Duration(jobs), 1)
	if st.jobTime == 0 || each > st.jobTime {
		st.jobTime = each
	} else {
		st.jobTime = (st.jobTime + each) / 2
	}
}

// blame returns err with the job's particulars.
func (st *stage) blame(j int, nodeName string, err job.Error) *job.Error {
	err.Job, err.Node, err.Attempts = st.Name, nodeName, int(st.jobs[j].attempts)
	if st.Jobs > 1 {
		err.Job = fmt.Sprintf("%s %d", st.Name, j)
	}
	return &err
}

func (st *stage) progress() job.Stage {
	nodes := make(map[string]int, len(st.finished))
	for n, jobs := range st.finished {
		nodes[n.Name] += jobs
	}
	return job.Stage{Name: st.Name, Jobs: st.Jobs, Done: st.Jobs - st.left, Nodes: nodes}
}

type delayedJob struct {
	job   int
	avoid string
	until time.Time
}

type delayHeap []delayedJob

func (h delayHeap) Len() int           { return len(h) }
func (h delayHeap) Less(i, j int) bool { return h[i].until.Before(h[j].until) }
func (h delayHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *delayHeap) Push(x any)        { *h = append(*h, x.(delayedJob)) }

func (h *delayHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
