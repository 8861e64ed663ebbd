package coordinator

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/grid/grid/internal/store"
)

// journalEvery is how far the journal lags.
const journalEvery = 250 * time.Millisecond

// A journal writes a run's ledger and log behind it.
type journal struct {
	*run
	mu      sync.Mutex
	next    int
	pending *store.JournalEntry // a write that failed may have landed, so it is repeated unchanged
}

// start returns a function that stops the writing and waits for it.
func (j *journal) start() (stop func()) {
	ctx, cancel := context.WithCancel(j.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		j.keepUp(ctx)
	}()
	return func() { cancel(); <-done }
}

func (j *journal) keepUp(ctx context.Context) {
	ticker := time.NewTicker(journalEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch err := j.flush(ctx); {
		case errors.Is(err, store.ErrFenced):
			j.cancel(store.ErrFenced)
		case err != nil && ctx.Err() == nil:
			j.Log.Warn("the journal is behind", "run", j.spec.ID, "err", err)
		}
	}
}

func (j *journal) flush(ctx context.Context) error {
	return errors.Join(j.log.save(ctx, j.claim), j.write(ctx))
}

// write saves what the ledger has now.
func (j *journal) write(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for more := true; more; {
		if j.pending == nil {
			entry, ok, err := j.ledger.unsaved()
			if !ok {
				return err
			}
			j.pending = &entry
		}
		if err := j.claim.Journal(ctx, j.next, *j.pending); err != nil {
			return err
		}
		more = j.ledger.markSaved(*j.pending)
		j.next, j.pending = j.next+1, nil
	}
	return nil
}

// replay restores what earlier coordinators have saved.
func (r *run) replay(ctx context.Context) error {
	lines, err := r.Store.Log(ctx, r.spec.ID)
	if err != nil {
		return err
	}
	r.log.restore(lines)
	for entry, err := range r.claim.Replay(ctx) {
		if err != nil {
			return err
		}
		if entry.Jobs != nil {
			r.ledger.list(*entry.Jobs, nil)
			r.count(entry.Counters)
		}
		for _, result := range entry.Results {
			if err := r.ledger.add(result); err != nil {
				return err
			}
			r.count(result.Counters)
		}
		r.ledger.markSaved(entry)
		r.journal.next++
	}
	return nil
}
