package node

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
)

type natsLogger struct {
	log   *slog.Logger
	fatal func(error) // stops the node
	ready *atomic.Bool
	disk  *disk
}

func (l natsLogger) Fatalf(format string, v ...any)  { l.fatal(fmt.Errorf(format, v...)) }
func (l natsLogger) Noticef(format string, v ...any) { l.log.Debug(fmt.Sprintf(format, v...)) }
func (l natsLogger) Debugf(string, ...any)           {}
func (l natsLogger) Tracef(string, ...any)           {}

// routine is in the server's warnings that ask nothing of a Grid operator.
var routine = []string{
	"Plaintext passwords", // they are never written down
	"Waiting for routing",
	"JetStream has not established contact",
	"Metalayer blocking snapshot",
	"Catchup for stream",
	"JetStream is not current with the meta leader",
	"system account not setup", // it is shutting down

	// After a kill, it builds its indexes again.
	"Stream state outdated",
	"Recovering stream state from index errored",
	"TTL state is outdated",
}

func (l natsLogger) Warnf(format string, v ...any) {
	level, text := slog.LevelWarn, l.read(format, v)
	if slices.ContainsFunc(routine, func(part string) bool { return strings.Contains(text, part) }) {
		level = slog.LevelDebug
	}
	l.log.Log(context.Background(), level, text)
}

func (l natsLogger) Errorf(format string, v ...any) {
	switch text, starting := l.read(format, v), !l.ready.Load(); {
	case starting && strings.Contains(text, "duplicate name"):
		l.fatal(errNameTaken)
	case starting && strings.Contains(text, syscall.ECONNREFUSED.Error()):
		l.log.Debug(text) // some node has to be first, and it says whom it waits for
	default:
		l.log.Error(text)
	}
}

// read returns a message's text, and notes if it is about a write that found no space.
func (l natsLogger) read(format string, v []any) string {
	text := fmt.Sprintf(format, v...)
	if strings.Contains(text, syscall.ENOSPC.Error()) {
		l.disk.overflowed.Store(true)
	}
	return text
}
