package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/wait"
)

const (
	firstTry   = time.Second // a request to a leader that has just died gets no answer at all
	longestTry = 8 * time.Second
	patience   = 45 * time.Second
	retryPause = 50 * time.Millisecond
)

var errNoLeader = errors.New("the stream has no leader")

// retry repeats an operation for as long as it fails in a way that an election explains.
// A try that runs out of time doubles the next one's.
func retry(ctx context.Context, op func(context.Context) error) error {
	return retryFrom(ctx, firstTry, op)
}

func retryFrom(ctx context.Context, timeout time.Duration, op func(context.Context) error) error {
	for began := time.Now(); ; {
		try, cancel := context.WithTimeout(ctx, timeout)
		err := op(try)
		if try.Err() != nil {
			timeout = max(timeout, min(2*timeout, longestTry))
		}
		cancel()
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil || !Unreachable(err):
			return err
		case time.Since(began) > patience:
			return fmt.Errorf("the store did not answer for %v; are most nodes up, with disk space? (%w)", patience, err)
		}
		if err := wait.For(ctx, retryPause); err != nil {
			return err
		}
	}
}

// Unreachable reports whether an error came of waiting in vain for the store.
func Unreachable(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.Code == 503 && api.ErrorCode != errCodeNoResources || api.Code == 429 ||
			api.ErrorCode == errCodeOffline || api.ErrorCode == errCodeWriteInFlight
	}
	for _, known := range []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrReconnectBufExceeded,
		nats.ErrDisconnected, jetstream.ErrNoStreamResponse, errNoLeader, errNotYet,
	} {
		if errors.Is(err, known) {
			return true
		}
	}
	return false
}
