package plugins

import (
	"runtime/debug"
	"time"
)

// restAfter is how long an idle process keeps its heap, in case more work follows.
const restAfter = 2 * time.Second

// heap tunes the garbage collector of a task process.
type heap struct {
	limit int64
	trim  *time.Timer
}

// use has the collector work to stay under the limit, so that only live data gets a process killed.
func (h *heap) use(limit int64) {
	if h.trim != nil {
		h.trim.Stop()
	}
	if limit > 0 && limit != h.limit {
		h.limit = limit
		debug.SetMemoryLimit(limit / 4 * 3)
	}
}

// rest gives memory back to the system soon.
func (h *heap) rest() {
	if h.trim != nil {
		h.trim.Reset(restAfter)
		return
	}
	h.trim = time.AfterFunc(restAfter, func() {
		debug.FreeOSMemory()
		debug.FreeOSMemory() // what a sync.Pool holds survives one collection
	})
}
