package job

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
)

// A Host answers a running job's questions. Grid and tasktest supply one in the context that they
// hand to a task's functions; tasks use it through the functions of this package.
type Host interface {
	Self() Node
	Nodes() []Node
	Attempt() int
	Scheduled() time.Time
	Scratch() string
	Source() (file string, line int64)
	Logger() *slog.Logger
	Count(name string, delta int64)
	Checkpoint() []byte
	SaveCheckpoint(ctx context.Context, data []byte) error
}

// HostKey is the context key of the [Host].
type HostKey struct{}

// ask puts a question to the host. Outside a job, as when a test calls a mapper directly,
// the answer is the fallback.
func ask[T any](ctx context.Context, question func(Host) T, fallback T) T {
	if host, ok := ctx.Value(HostKey{}).(Host); ok {
		return question(host)
	}
	return fallback
}

// Self returns the node that the job runs on.
func Self(ctx context.Context) Node { return ask(ctx, Host.Self, Node{}) }

// Nodes returns the cluster's live nodes, sorted by name.
func Nodes(ctx context.Context) []Node { return ask(ctx, Host.Nodes, nil) }

// Attempt returns which attempt at the job this is, from 1.
func Attempt(ctx context.Context) int { return ask(ctx, Host.Attempt, 1) }

// Scheduled returns the time that the run is for, in its schedule's zone, however late it is.
// Only a run of a schedule has one, or one submitted with --at.
func Scheduled(ctx context.Context) (at time.Time, ok bool) {
	at = ask(ctx, Host.Scheduled, time.Time{})
	return at, !at.IsZero()
}

// Scratch returns the absolute path of the run's own folder on this node, which its jobs there share.
// What they leave in it is removed. Outside a job it is the system's temporary folder.
func Scratch(ctx context.Context) string { return ask(ctx, Host.Scratch, os.TempDir()) }

// Logger returns a logger whose records go to the run's log. A call's go to the node's log.
func Logger(ctx context.Context) *slog.Logger { return ask(ctx, Host.Logger, slog.Default()) }

// Source returns where the record that a mapper or a transform was just given begins.
// Elsewhere the file is empty.
func Source(ctx context.Context) (file string, line int64) {
	if host, ok := ctx.Value(HostKey{}).(Host); ok {
		return host.Source()
	}
	return "", 0
}

// Count adds to one of the run's counters. Only the attempt whose result counts is included.
func Count(ctx context.Context, name string, delta int64) {
	if host, ok := ctx.Value(HostKey{}).(Host); ok {
		host.Count(name, delta)
	}
}

// SaveCheckpoint stores a value for the job's next attempt, on whichever node that runs.
// When it returns nil, the value has left this node.
//
// What a failed attempt emitted or counted is discarded, so the value must hold all the progress
// that the next attempt is to keep.
func SaveCheckpoint[T any](ctx context.Context, value T) error {
	host, ok := ctx.Value(HostKey{}).(Host)
	if !ok {
		return errors.New("save checkpoint: the context is not a job's")
	}
	data, err := codec.Marshal(value)
	if err != nil {
		return fmt.Errorf("save checkpoint: %w", err)
	}
	if len(data) > limit.Checkpoint {
		return fmt.Errorf("save checkpoint: %d bytes, but the limit is %d", len(data), limit.Checkpoint)
	}
	return host.SaveCheckpoint(ctx, data)
}

// LoadCheckpoint fills value from the job's latest checkpoint and reports whether there is one.
func LoadCheckpoint[T any](ctx context.Context, value *T) (bool, error) {
	data := ask(ctx, Host.Checkpoint, nil)
	if data == nil {
		return false, nil
	}
	saved, err := codec.Unmarshal[T](data)
	if err != nil {
		return false, fmt.Errorf("load checkpoint: %w", err)
	}
	*value = saved
	return true, nil
}
