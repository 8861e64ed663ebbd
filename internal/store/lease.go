package store

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/wait"
)

const (
	leasePrefix = "lease."

	renewEvery = 2 * time.Second

	// abandonedAfter is how long a lease must stand unrenewed, by the waiter's own clock, to be taken.
	abandonedAfter = 10 * time.Second
)

// TakeTurns runs do while no other client runs anything under the same name, which must be safe in
// a key. It only saves work: a client that stalls loses its turn without being told.
func (s *Store) TakeTurns(ctx context.Context, name string, do func() error) error {
	key, holder := leasePrefix+name, ident.New()
	if err := s.awaitLease(ctx, key, holder); err != nil {
		return err
	}
	renewing, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for wait.For(renewing, renewEvery) == nil {
			_, _ = put(renewing, s, key, holder, holder, nil) // at worst another client starts too
		}
	}()
	err := do()
	stop()
	<-stopped

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = s.remove(ctx, key) // otherwise it is taken for abandoned
	return err
}

func (s *Store) awaitLease(ctx context.Context, key, holder string) error {
	var seen, replace uint64
	for since := time.Now(); ; {
		if _, err := put(ctx, s, key, holder, holder, &guard{key, replace}); !errors.Is(err, errConflict) {
			return err
		}
		if err := wait.For(ctx, retryPause); err != nil {
			return err
		}
		_, revision, err := get[string](ctx, s, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		if replace = 0; revision != seen {
			seen, since = revision, time.Now()
		} else if time.Since(since) > abandonedAfter {
			replace = revision
		}
	}
}
