// Package cli is gridctl's commands, a file for each or for a few that belong together.
// Results go to standard output; progress, logs and errors to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/grid/grid/internal/heap"
	"github.com/grid/grid/job"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2

	// exitClosedPipe is what a shell reports for a program that SIGPIPE has ended, as after | head.
	exitClosedPipe = 141
)

const garbageRoom = 40 << 20

var errInterrupted = errors.New("interrupted")

// A usageError is a mistake in the command line, as opposed to a failure of the work.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// usage marks err, if there is one, as a mistake in the command line.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Main runs a command line and returns the exit status.
func Main(args []string) int {
	heap.Pace(garbageRoom)
	ctx, stop := interruptible()
	defer stop()
	g := &globals{}
	root := g.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if isClosedPipe(err) {
		return exitClosedPipe
	}
	if !g.parsed {
		err = usagef("%s; see %s --help", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())
	}
	if _, ok := errors.AsType[loggedError](err); !ok {
		fmt.Fprintln(os.Stderr, "gridctl:", printable(err.Error()))
	}
	if failure, ok := errors.AsType[*job.Error](err); ok && failure.Stack != "" {
		fmt.Fprintln(os.Stderr, printable(strings.TrimRight(failure.Stack, "\n")))
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitFailed
}

// interruptible returns a context that the first Ctrl-C, SIGTERM or hang-up ends.
// The second ends the process.
func interruptible() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a write then fails, and the command can tidy up
	go func() {
		select {
		case <-signals:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
		signal.Stop(signals)
	}()
	return ctx, func() { cancel(nil) }
}
