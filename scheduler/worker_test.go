package scheduler_test

import (
	"container/heap"
	"slices"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/scheduler"
)

// A clock runs functions in the order of their simulated times.
type clock struct {
	now    time.Duration
	events []event
}

type event struct {
	at time.Duration
	do func()
}

func (c *clock) after(d time.Duration, do func()) { heap.Push(c, event{c.now + d, do}) }

func (c *clock) advance() {
	next := c.events[0]
	heap.Pop(c)
	c.now = next.at
	next.do()
}

func (c *clock) time() time.Time { return time.Unix(1e9, 0).Add(c.now) }

func (c *clock) Len() int           { return len(c.events) }
func (c *clock) Less(i, j int) bool { return c.events[i].at < c.events[j].at }
func (c *clock) Swap(i, j int)      { c.events[i], c.events[j] = c.events[j], c.events[i] }
func (c *clock) Push(e any)         { c.events = append(c.events, e.(event)) }
func (c *clock) Pop() any           { c.events = c.events[:len(c.events)-1]; return nil }

// A worker plays a node. It runs batches in the slots that other runs leave, and reports as a real one does.
type worker struct {
	scheduler.Node
	w        *world
	slowness time.Duration // multiplies the time of its jobs
	dead     bool

	line    []*flight
	running []*flight
	owed    int // batches that the world's account has on it
}

func (n *worker) admit(f *flight) {
	n.line = append(n.line, f)
	if n.fill(); slices.Contains(n.line, f) {
		f.waited = true
		n.report(func() { n.w.s.Queued(f.ID, true) })
	}
}

func (n *worker) fill() {
	for len(n.line) > 0 && len(n.running)+n.Busy < n.Slots {
		f := n.line[0]
		n.line, n.running = n.line[1:], append(n.running, f)
		if f.waited {
			n.report(func() { n.w.s.Queued(f.ID, false) })
		}
		n.run(f)
	}
}

// run does as many jobs as begin within a slice, and gives back the others.
func (n *worker) run(f *flight) {
	const slice = 25 * time.Millisecond
	var took time.Duration
	ran := 0
	for ; ran < len(f.Jobs) && took < slice; ran++ {
		took += n.slowness * n.w.jobTime()
	}
	done, last := f.Jobs[:ran], f.Jobs[ran-1:ran]
	if took > slice {
		early := done[:ran-1]
		done = last
		n.during(f, slice, func() { n.report(func() { n.w.overran(f, early, last[0].Job, slice) }) })
	}
	n.during(f, took, func() {
		n.drop(f)
		n.report(n.outcome(f, done, took))
	})
}

// during does something later, if the batch still runs then.
func (n *worker) during(f *flight, d time.Duration, do func()) {
	n.w.after(d, func() {
		if !n.dead && slices.Contains(n.running, f) {
			do()
		}
	})
}

func (n *worker) outcome(f *flight, done []scheduler.Attempt, took time.Duration) func() {
	w, oops := n.w, job.Error{Kind: job.Failed, Message: "oops"}
	switch {
	case w.chance(w.failures):
		return func() {
			w.s.Failed(w.time(), f.ID, done[0].Job, oops)
			w.finished(f, nil, took)
		}
	case w.chance(w.failures):
		return func() {
			w.s.Crashed(w.time(), f.ID, w.chance(0.5), oops)
			w.land(f)
		}
	}
	return func() { w.finished(f, done, took) }
}

func (n *worker) drop(f *flight) {
	is := func(other *flight) bool { return other == f }
	n.line, n.running = slices.DeleteFunc(n.line, is), slices.DeleteFunc(n.running, is)
	n.fill()
}

func (n *worker) recall(f *flight) {
	if slices.Contains(n.line, f) {
		n.w.recalled++
		n.drop(f)
	}
	n.probe(f)
}

func (n *worker) probe(f *flight) {
	if !slices.Contains(n.line, f) && !slices.Contains(n.running, f) {
		n.report(func() { n.w.finished(f, nil, 0) })
	}
}

func (n *worker) order(obey func(*flight), f *flight) {
	n.w.send(func() {
		if !n.dead {
			obey(f)
		}
	})
}

func (n *worker) report(news func()) {
	n.w.send(func() {
		news()
		n.w.decide()
	})
}
