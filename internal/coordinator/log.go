package coordinator

import (
	"context"
	"fmt"
	"sync"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// A runLog is the first [protocol.MaxLog] bytes of what a run's jobs log and print.
type runLog struct {
	mu    sync.Mutex
	lines []protocol.LogLine
	bytes int
	saved int
}

func (l *runLog) add(lines []protocol.LogLine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range lines {
		if l.bytes > protocol.MaxLog {
			return
		}
		if l.bytes += line.Size(); l.bytes > protocol.MaxLog {
			line.Level, line.Text = "WARN", fmt.Sprintf("the log has reached %d MiB; the rest is dropped", protocol.MaxLog>>20)
		}
		l.lines = append(l.lines, line)
	}
}

func (l *runLog) restore(lines []protocol.LogLine) {
	l.add(lines)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.saved = len(l.lines)
}

func (l *runLog) since(seen int) []protocol.LogLine {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines[max(0, min(seen, len(l.lines))):]
}

// save stores the new lines. One goroutine at a time may call it.
func (l *runLog) save(ctx context.Context, claim *store.Claim) error {
	lines := l.since(l.saved)
	if len(lines) == 0 {
		return nil
	}
	if err := claim.Log(ctx, l.saved, lines); err != nil {
		return err
	}
	l.saved += len(lines)
	return nil
}
