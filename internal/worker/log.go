package worker

import (
	"sync"

	"github.com/grid/grid/internal/protocol"
)

// A logBuffer holds a session's log lines until they are sent. It stops taking them once it has
// passed on more than a run's log keeps, so a job that prints without end floods nobody.
type logBuffer struct {
	mu    sync.Mutex
	lines []protocol.LogLine
	bytes int
}

func (b *logBuffer) add(line protocol.LogLine) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes <= protocol.MaxLog {
		b.bytes += line.Size()
		b.lines = append(b.lines, line)
	}
}

func (b *logBuffer) take() []protocol.LogLine {
	b.mu.Lock()
	defer b.mu.Unlock()
	lines := b.lines
	b.lines = nil
	return lines
}
