package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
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

	timeline *protocol.Timeline // for the final record

	mu      sync.Mutex
	proved  time.Time // when the last write that proved the claim was sent
	heard   time.Time // when it was answered
	silence time.Duration
}

// ClaimLease is how long a claim is taken to hold once it is proved. It takes longer for a silent
// node's runs to be adopted.
const ClaimLease = 2 * time.Second

// These follow the run's id in keys beside its journal's entries.
const (
	proofSuffix       = ".proof"
	checkpointsSuffix = ".checkpoints"
)

// A JournalEntry is a run's job list, which comes first, or some results, or the plan of a keyed
// run's reducers. There, results with Holders are mappers', and void all entries about reducers so far.
// A flow's entries are all of steps.
type JournalEntry struct {
	Jobs     *protocol.JobList `json:"jobs,omitempty"`
	Counters map[string]int64  `json:"counters,omitempty"` // of the split
	Results  []protocol.Result `json:"results,omitempty"`
	Holders  []string          `json:"holders,omitempty"` // the id of the node with the output of each result
	Ranges   []shuffle.Range   `json:"ranges,omitempty"`  // one a reducer
	Steps    []FlowStep        `json:"steps,omitempty"`
}

// A FlowStep is one fact about the step of a flow that has a key.
type FlowStep struct {
	Key string `json:"key"`

	Asked    bool       `json:"asked,omitempty"`
	Run      string     `json:"run,omitempty"` // that is about to be submitted, in place of any earlier one
	Failure  *job.Error `json:"failure,omitempty"`
	Answered bool       `json:"answered,omitempty"`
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
	return c.store.Journal(ctx, c.id)
}

// Journal yields the entries of an untidied run's journal.
func (s *Store) Journal(ctx context.Context, id string) iter.Seq2[JournalEntry, error] {
	return func(yield func(JournalEntry, error) bool) {
		for n := 0; ; n++ {
			entry, err := glance[JournalEntry](ctx, s, numbered(journalPrefix, id, n))
			if errors.Is(err, ErrNotFound) || !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// SaveCheckpoints replaces the checkpoints of the run's jobs.
func (c *Claim) SaveCheckpoints(ctx context.Context, byJob map[int][]byte) error {
	return write(ctx, c, journalPrefix+c.id+checkpointsSuffix, byJob, journalOwner(c.id))
}

// Checkpoints returns those that were saved last, if any.
func (c *Claim) Checkpoints(ctx context.Context) (map[int][]byte, error) {
	byJob, _, err := get[map[int][]byte](ctx, c.store, journalPrefix+c.id+checkpointsSuffix)
	return byJob, ignoreMissing(err)
}

// Confirm returns [ErrFenced] if the claim has been lost. It goes before a change that cannot be
// made conditional on the epoch. Only a write proves a claim, since a deposed leader answers reads.
func (c *Claim) Confirm(ctx context.Context) error {
	c.mu.Lock()
	leased := time.Since(c.proved) < ClaimLease
	c.mu.Unlock()
	if leased {
		return nil
	}
	sent := time.Now()
	err := write(ctx, c, journalPrefix+c.id+proofSuffix, ident.New(), journalOwner(c.id))
	if err == nil {
		c.noteProof(sent)
	}
	return err
}

// LongestSilence returns the longest time between two proofs. If Confirm is called all the time,
// that tells whether the store has been away.
func (c *Claim) LongestSilence() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.silence
}

func (c *Claim) noteProof(sent time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.heard.IsZero() {
		c.silence = max(c.silence, time.Since(c.heard))
	}
	c.proved, c.heard = sent, time.Now()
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
	sent := time.Now()
	epoch, err := put(ctx, c.store, runPrefix+c.id, Record{Run: run, Holder: c.holder, Timeline: c.timeline}, recordOwner(c.id), c.guard())
	if err == nil {
		c.epoch = epoch
		c.noteProof(sent)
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
