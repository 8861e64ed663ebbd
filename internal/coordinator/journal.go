package coordinator

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

// journalEvery is how far the journal lags.
const journalEvery = 250 * time.Millisecond

// A book is a run's progress, which a journal can save and bring back.
type book interface {
	// unsaved returns the journal's next entry, if there is anything to write.
	unsaved() (entry store.JournalEntry, ok bool, err error)

	// markSaved notes that the entry is in the journal, and reports whether it left something out.
	markSaved(store.JournalEntry) (more bool)

	restore(store.JournalEntry) error
}

// A journal writes a run's progress and log behind it.
type journal struct {
	*run
	book book

	mu      sync.Mutex
	next    int
	pending *store.JournalEntry // a write that failed may have landed, so it is repeated unchanged
}

// regularly repeats a write until stop is called, which waits for it. It ends the run if the claim
// turns out to be lost.
func (r *run) regularly(write func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		for wait.For(ctx, journalEvery) == nil {
			switch err := write(ctx); {
			case errors.Is(err, store.ErrFenced):
				r.cancel(store.ErrFenced)
			case err != nil && ctx.Err() == nil:
				r.Log.Warn("the journal is behind", "run", r.spec.ID, "err", err)
			}
		}
	})
	return func() { cancel(); wg.Wait() }
}

func (j *journal) flush(ctx context.Context) error {
	return errors.Join(j.log.save(ctx, j.claim), j.write(ctx), j.checkpoints.save(ctx, j.claim), j.timeline.saveIfDue(ctx, j.claim))
}

// write saves what the book has now.
func (j *journal) write(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for more := true; more; {
		if j.pending == nil {
			entry, ok, err := j.book.unsaved()
			if !ok {
				return err
			}
			j.pending = &entry
		}
		if err := j.claim.Journal(ctx, j.next, *j.pending); err != nil {
			return err
		}
		more = j.book.markSaved(*j.pending)
		j.next, j.pending = j.next+1, nil
	}
	return nil
}

// replay restores what earlier coordinators have saved.
func (j *journal) replay(ctx context.Context) error {
	lines, err := j.Store.Log(ctx, j.spec.ID)
	if err != nil {
		return err
	}
	j.log.restore(lines)
	if err := j.restoreTimeline(ctx); err != nil {
		return err
	}
	for entry, err := range j.claim.Replay(ctx) {
		if err == nil {
			err = j.book.restore(entry)
		}
		if err != nil {
			return err
		}
		j.next++
	}
	if !j.ledger.listed() {
		return nil
	}
	_, done := j.ledger.state()
	return j.checkpoints.restore(ctx, j.claim, done)
}

// listBook is the book of a run whose results are final, and so are counted as they come.
type listBook struct {
	*ledger
	count func(counters map[string]int64)
}

func (b listBook) restore(entry store.JournalEntry) error {
	if entry.Jobs != nil {
		b.list(*entry.Jobs, nil)
		b.count(entry.Counters)
	}
	for _, result := range entry.Results {
		if err := b.add(result); err != nil {
			return err
		}
		b.count(result.Counters)
	}
	b.markSaved(entry)
	return nil
}
