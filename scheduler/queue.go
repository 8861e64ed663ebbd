package scheduler

import (
	"cmp"
	"slices"
	"time"
)

// A Queue shares a node's slots between runs. A free slot goes to the run of highest priority, and
// among equals to the one that has had the least slot time. Running items are never displaced.
type Queue[T comparable] struct {
	free  int
	runs  []*share[T] // in order of arrival
	clock time.Time   // up to when the shares are charged
}

type share[T comparable] struct {
	run      string
	priority int
	waiting  []T
	running  int
	used     time.Duration
}

// NewQueue returns a queue for the given number of slots.
func NewQueue[T comparable](slots int) *Queue[T] { return &Queue[T]{free: slots} }

// Add puts an item in line, behind the others of its run.
func (q *Queue[T]) Add(now time.Time, run string, priority int, item T) {
	q.charge(now)
	sh := q.find(run)
	if sh == nil {
		sh = &share[T]{run: run, priority: priority}
		q.runs = append(q.runs, sh)
	}
	if len(sh.waiting) == 0 {
		q.catchUp(sh)
	}
	sh.waiting = append(sh.waiting, item)
}

// Next gives a free slot to the item whose turn it is. The caller must Release the slot.
func (q *Queue[T]) Next(now time.Time) (item T, ok bool) {
	if q.free == 0 {
		return item, false
	}
	q.charge(now)
	var next *share[T]
	for _, sh := range q.runs {
		if len(sh.waiting) > 0 && (next == nil || sh.before(next)) {
			next = sh
		}
	}
	if next == nil {
		return item, false
	}
	item = next.waiting[0]
	next.waiting = slices.Delete(next.waiting, 0, 1)
	next.running++
	q.free--
	return item, true
}

// Release frees a slot that Next gave to an item of the run.
func (q *Queue[T]) Release(now time.Time, run string) {
	q.charge(now)
	q.find(run).running--
	q.free++
	q.dropIdle()
}

// Remove takes an item out of line and reports whether it was there.
func (q *Queue[T]) Remove(run string, item T) bool {
	sh := q.find(run)
	if sh == nil || !slices.Contains(sh.waiting, item) {
		return false
	}
	sh.waiting = slices.DeleteFunc(sh.waiting, func(w T) bool { return w == item })
	q.dropIdle()
	return true
}

// Load returns how many items each run has, running or waiting.
func (q *Queue[T]) Load() map[string]int {
	load := make(map[string]int, len(q.runs))
	for _, sh := range q.runs {
		load[sh.run] = sh.running + len(sh.waiting)
	}
	return load
}

func (sh *share[T]) before(other *share[T]) bool {
	return cmp.Or(
		cmp.Compare(other.priority, sh.priority),
		cmp.Compare(sh.used, other.used),
		cmp.Compare(sh.running, other.running),
	) < 0
}

// charge adds the slot time that has passed since the last event.
func (q *Queue[T]) charge(now time.Time) {
	for _, sh := range q.runs {
		sh.used += time.Duration(sh.running) * now.Sub(q.clock)
	}
	q.clock = now
}

// catchUp brings a run that had nothing in line level with its least served rival.
// It is not owed the time that it had no use for.
func (q *Queue[T]) catchUp(sh *share[T]) {
	least := time.Duration(-1)
	for _, rival := range q.runs {
		if rival != sh && rival.priority == sh.priority && (least < 0 || rival.used < least) {
			least = rival.used
		}
	}
	sh.used = max(sh.used, least)
}

func (q *Queue[T]) find(run string) *share[T] {
	if i := slices.IndexFunc(q.runs, func(sh *share[T]) bool { return sh.run == run }); i >= 0 {
		return q.runs[i]
	}
	return nil
}

func (q *Queue[T]) dropIdle() {
	q.runs = slices.DeleteFunc(q.runs, func(sh *share[T]) bool { return sh.running == 0 && len(sh.waiting) == 0 })
}
