package cli

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const pipePoll = 100 * time.Millisecond

// isClosedPipe reports whether the reader of the output has gone, as opposed to a server.
func isClosedPipe(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return errors.Is(err, syscall.EPIPE) && !network
}

// whileRead stops some work, and returns EPIPE, once standard output is a pipe without a reader.
// It is for work that may wait long for something to write, and so would not find out.
func whileRead(ctx context.Context, work func(context.Context) error) error {
	if info, err := os.Stdout.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return work(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for tick := time.Tick(pipePoll); !stdoutIsUnread(); {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
		}
		cancel(syscall.EPIPE)
	})
	err := work(ctx)
	cancel(nil)
	watcher.Wait()
	if cause := context.Cause(ctx); err != nil && isClosedPipe(cause) {
		return cause
	}
	return err
}

func stdoutIsUnread() bool {
	// macOS reports nothing unless some event is asked for. This one never comes.
	fds := []unix.PollFd{{Fd: int32(syscall.Stdout), Events: unix.POLLPRI}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
