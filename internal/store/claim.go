package store

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// ErrFenced means that another node coordinates the run.
var ErrFenced = errors.New("another node has taken the run")

// A Claim is the right to write on a run's behalf. The revision of the run's record is its epoch:
// each write is conditional on it, so a coordinator that has been replaced can change nothing.
// Nothing may use a claim while Finish does.
type Claim struct {
	store  *Store
	id     string
	holder string
	epoch  uint64
}

// A JournalEntry is a run's job list, or some results. The list comes first.
type JournalEntry struct {
	Jobs     *protocol.JobList `json:"jobs,omitempty"`
	Counters map[string]int64  `json:"counters,omitempty"` // of the split
	Results  []protocol.Result `json:"results,omitempty"`
}

// CreateRun records a new run, or returns [ErrFenced] if it exists.
func (s *Store) CreateRun(ctx context.Context, spec *protocol.Spec, run job.Run, holder string) (*Claim, error) {
	c := &Claim{store: s, id: spec.ID, holder: holder}
	if err := write(ctx, c, specPrefix+c.id, spec, journalOwner(c.id)); err != nil {
		return nil, err
	}
	return c, c.putRecord(ctx, run)
}

// Adopt takes over a run, unless its record has changed since it was read.
func (s *Store) Adopt(ctx context.Context, record Record, holder string) (*Claim, error) {
	c := &Claim{store: s, id: record.ID, holder: holder, epoch: record.revision}
	return c, c.putRecord(ctx, record.Run)
}

// Journal writes the journal's nth entry.
func (c *Claim) Journal(ctx context.Context, n int, entry JournalEntry) error {
	return write(ctx, c, numbered(journalPrefix, c.id, n), entry, journalOwner(c.id))
}

// Replay yields the journal's entries.
func (c *Claim) Replay(ctx context.Context) iter.Seq2[JournalEntry, error] {
	return func(yield func(JournalEntry, error) bool) {
		for n := 0; ; n++ {
			entry, _, err := get[JournalEntry](ctx, c.store, numbered(journalPrefix, c.id, n))
			if errors.Is(err, ErrNotFound) || !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// Log writes lines of the run's log, the first of which has the given position.
func (c *Claim) Log(ctx context.Context, first int, lines []protocol.LogLine) error {
	return write(ctx, c, numbered(logPrefix, c.id, first), lines, recordOwner(c.id))
}

// Fix stores what the run gave.
func (c *Claim) Fix(ctx context.Context, outcome protocol.Outcome) error {
	return write(ctx, c, outcomePrefix+c.id, outcome, recordOwner(c.id))
}

// Finish writes the run's record, and ends the claim. Unless the run is over, any node may adopt it.
func (c *Claim) Finish(ctx context.Context, run job.Run) error {
	c.holder = ""
	return c.putRecord(ctx, run)
}

func (c *Claim) putRecord(ctx context.Context, run job.Run) error {
	epoch, err := put(ctx, c.store, runPrefix+c.id, Record{Run: run, Holder: c.holder}, recordOwner(c.id), c.guard())
	if err == nil {
		c.epoch = epoch
	}
	return fenced(err)
}

func (c *Claim) guard() *guard { return &guard{runPrefix + c.id, c.epoch} }

func write[T any](ctx context.Context, c *Claim, key string, doc T, owner string) error {
	_, err := put(ctx, c.store, key, doc, owner, c.guard())
	return fenced(err)
}

func fenced(err error) error {
	if errors.Is(err, errConflict) {
		return ErrFenced
	}
	return err
}

// numbered returns a key that sorts by its number.
func numbered(prefix, id string, n int) string { return fmt.Sprintf("%s%s.%09d", prefix, id, n) }
