package partition

import (
	"slices"
	"sync"
	"time"
)

const (
	leastCommits = 2

	// longestThrottle bounds the wait behind commits that are stuck, as during an election.
	longestThrottle = 20 * time.Millisecond
)

// A throttle limits how many small commits a node has under way in one namespace.
//
// A commit costs about the same for one change as for several. So once more commits only make each
// slower, it is better to have writers wait in their partitions' lines, where they share one. As in
// TCP Vegas, the limit follows how far the commits' time is above the best that was seen: it grows
// while they wait for a network or disk that could do more, and shrinks when they queue.
type throttle struct {
	mu      sync.Mutex
	extra   float64 // commits allowed beyond leastCommits
	running int
	waiting []chan struct{}
	best    time.Duration
}

// enter waits for a turn, which leave must end.
func (t *throttle) enter() {
	t.mu.Lock()
	if t.full() {
		turn := make(chan struct{})
		t.waiting = append(t.waiting, turn)
		t.mu.Unlock()
		select {
		case <-turn:
		case <-time.After(longestThrottle):
			t.barge(turn)
		}
	} else {
		t.running++
		t.mu.Unlock()
	}
}

func (t *throttle) full() bool { return t.running >= leastCommits+int(t.extra) }

func (t *throttle) barge(turn chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.Index(t.waiting, turn); i >= 0 {
		t.waiting = slices.Delete(t.waiting, i, i+1)
		t.running++
	}
}

// leave takes how long the turn's commit took, or zero if there was none.
func (t *throttle) leave(took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if took > 0 {
		t.adjust(took)
	}
	for t.running--; len(t.waiting) > 0 && !t.full(); t.running++ {
		close(t.waiting[0])
		t.waiting = t.waiting[1:]
	}
}

func (t *throttle) adjust(took time.Duration) {
	if t.best += t.best / 1000; t.best == 0 || took < t.best { // it drifts up, in case times have changed
		t.best = took
	}
	switch queued := float64(t.running) * (1 - float64(t.best)/float64(took)); {
	case queued > leastCommits:
		t.extra = max(t.extra-0.1, 0)
	case queued < leastCommits/2 && len(t.waiting) > 0:
		t.extra += 0.1
	}
}
