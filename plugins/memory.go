package plugins

import (
	"runtime/debug"
	"time"
)

// restAfter is how long an idle process keeps its heap, in case more work follows.
const restAfter = 2 * time.Second

// memory keeps a task process within its limit, and small while it is idle.
type memory struct {
	limit int64
	trim  *time.Timer
}

// use has the collector work to stay under the limit, so that only live data gets a process killed.
func (m *memory) use(limit int64) {
	if m.trim != nil {
		m.trim.Stop()
	}
	if limit > 0 && limit != m.limit {
		m.limit = limit
		debug.SetMemoryLimit(limit / 4 * 3)
	}
}

// rest gives memory back to the system soon.
func (m *memory) rest() {
	if m.trim != nil {
		m.trim.Reset(restAfter)
		return
	}
	m.trim = time.AfterFunc(restAfter, func() {
		debug.FreeOSMemory()
		debug.FreeOSMemory() // what a sync.Pool holds survives one collection
	})
}
