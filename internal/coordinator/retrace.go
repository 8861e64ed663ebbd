package coordinator

import (
	"sync"
	"time"

	"github.com/grid/grid/internal/protocol"
)

// retracePatience is how long an attempt may take to ask for the next step of an earlier one, before
// it is taken to have gone another way.
const retracePatience = 10 * time.Second

// A retrace keeps a later attempt at a flow to the order of the earlier ones. Steps that are alike are
// told apart only by that order, and finished steps would answer at once. So an answer waits until all
// that had been asked before it has been asked again.
type retrace struct {
	mu      sync.Mutex
	batch   uint64   // of the attempt
	earlier []string // the keys that other attempts asked for, in order
	again   map[string]bool
	done    int // of earlier
	moved   time.Time
	changed chan struct{}
}

// ask notes that an attempt has asked for a step. One that goes on from a checkpoint retraces nothing.
func (t *retrace) ask(batch uint64, q *protocol.FlowQuestion, book *stepBook) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if batch < t.batch {
		return
	}
	if batch > t.batch {
		if t.batch, t.earlier, t.again, t.done = batch, book.askedSoFar(), map[string]bool{}, 0; q.Resumed {
			t.earlier = nil
		}
	}
	for t.again[q.Key] = true; t.done < len(t.earlier) && t.again[t.earlier[t.done]]; {
		t.done++
	}
	if t.changed != nil {
		close(t.changed)
	}
	t.moved, t.changed = time.Now(), make(chan struct{})
}

// holds returns a channel to wait on if it is too early to answer a step, and otherwise nil.
func (t *retrace) holds(e stepEntry) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.done >= len(t.earlier) || (e.follows > 0 && t.done >= e.follows) {
		return nil
	}
	if time.Since(t.moved) > retracePatience {
		t.earlier = nil
		return nil
	}
	return t.changed
}
