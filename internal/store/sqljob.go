package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"
)

// The documents of SQL jobs and their snapshots, under their names in lower case.
const (
	sqlJobPrefix      = "sqljob."
	sqlJournalPrefix  = "sqljournal."
	sqlSnapshotPrefix = "sqlsnapshot."
)

const (
	// MaxSQLJobStatement keeps a job, with a journal that lies in it, within one entry.
	MaxSQLJobStatement = 128 << 10

	inlineJournal = 128 << 10
	journalPiece  = chunkSize - Headroom
)

// The states of a SQL job.
const (
	SQLRunning   = "RUNNING"
	SQLSuspended = "SUSPENDED"
	SQLCompleted = "COMPLETED"
	SQLFailed    = "FAILED"
)

// A SQLJob is a named statement and how far it has got. It is only ever replaced by compare-and-set.
type SQLJob struct {
	Name       string   `json:"name"`
	ID         string   `json:"id"`
	Statement  string   `json:"statement"`
	Uses       []string `json:"uses,omitempty"`
	Stream     string   `json:"stream,omitempty"` // the identity of the one that it reads
	Target     string   `json:"target,omitempty"` // if that is a cache
	DeadLetter string   `json:"dead_letter,omitempty"`

	State  string `json:"state"`
	Error  string `json:"error,omitempty"`
	Holder string `json:"holder,omitempty"` // the id of the node that runs it

	Position uint64 `json:"position,omitempty"`
	Rows     int64  `json:"rows,omitempty"`
	Rejected int64  `json:"rejected,omitempty"`

	Batches uint64      `json:"batches,omitempty"` // how many have been journaled
	Pending *SQLJournal `json:"pending,omitempty"` // the last of them, until all of it is written
	Writing bool        `json:"writing,omitempty"` // an insert that must not be repeated has begun

	revision uint64
}

// A SQLJournal holds a batch, or says how many documents do.
type SQLJournal struct {
	Data   []byte `json:"data,omitempty"`
	Pieces int    `json:"pieces,omitempty"`
	Sum    uint64 `json:"sum,omitempty"`
}

// A SQLSnapshot names a position in a stream.
type SQLSnapshot struct {
	Name     string    `json:"name"`
	Job      string    `json:"job"`
	Stream   string    `json:"stream"` // its identity
	Position uint64    `json:"position"`
	Made     time.Time `json:"made"`
}

func foldedKey(prefix, name string) string {
	key, _ := nameKey(prefix, strings.ToLower(name)) // a bad name is refused when it is stored, and so is never found
	return key
}

// SQLJob returns a job as it is now.
func (s *Store) SQLJob(ctx context.Context, name string) (SQLJob, error) {
	if CheckName(name) != nil {
		return SQLJob{}, ErrNotFound
	}
	return s.readSQLJob(ctx, foldedKey(sqlJobPrefix, name))
}

func (s *Store) readSQLJob(ctx context.Context, key string) (j SQLJob, err error) {
	j, revision, err := get[SQLJob](ctx, s, key)
	j.revision = revision
	return j, err
}

// SQLJobs returns all jobs.
func (s *Store) SQLJobs(ctx context.Context) (all []SQLJob, _ error) {
	names, err := s.names(ctx, sqlJobPrefix)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if j, err := s.readSQLJob(ctx, sqlJobPrefix+name); err == nil {
			all = append(all, j)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return all, nil
}

// HasSQLJobs reports whether there are any, without a write. Its answer may be a few seconds old.
func (s *Store) HasSQLJobs(ctx context.Context) (bool, error) {
	_, _, err := s.readUnproven(ctx, sqlJobPrefix+"*")
	return err == nil, ignoreMissing(err)
}

// SaveSQLJob adds a job, or replaces the version that it was read as, and returns the result or
// else [ErrMoved]. After any other error, it may have done so.
func (s *Store) SaveSQLJob(ctx context.Context, j SQLJob) (_ SQLJob, err error) {
	if err := CheckName(j.Name); err != nil {
		return j, err
	}
	g := j.guard()
	j.revision, err = put(ctx, s, g.key, j, j.ID, g)
	return j, err
}

func (j SQLJob) guard() *guard { return &guard{foldedKey(sqlJobPrefix, j.Name), j.revision} }

// PutSQLJob stores a job in place of any that has its name.
func (s *Store) PutSQLJob(ctx context.Context, j SQLJob) error {
	if err := CheckName(j.Name); err != nil {
		return err
	}
	_, err := put(ctx, s, foldedKey(sqlJobPrefix, j.Name), j, j.ID, nil)
	return err
}

// JournalSQLJob is [Store.SaveSQLJob] with a next batch. The job must have none pending, whose
// pieces this would overwrite.
func (s *Store) JournalSQLJob(ctx context.Context, j SQLJob, batch []byte) (SQLJob, error) {
	j.Batches++
	if len(batch) <= inlineJournal {
		j.Pending = &SQLJournal{Data: batch}
		return s.SaveSQLJob(ctx, j)
	}
	if err := s.Room(); err != nil {
		return j, err
	}
	pieces := slices.Collect(slices.Chunk(batch, journalPiece))
	var g errgroup.Group
	g.SetLimit(chunksInFlight)
	for n, piece := range pieces {
		g.Go(func() error {
			_, err := put(ctx, s, j.pieceKey(n), piece, j.ID, j.guard())
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return j, err
	}
	j.Pending = &SQLJournal{Pieces: len(pieces), Sum: xxhash.Sum64(batch)}
	return s.SaveSQLJob(ctx, j)
}

func (j SQLJob) pieceKey(n int) string { return numbered(foldedKey(sqlJournalPrefix, j.Name), "", n) }

// PendingBatch returns that of a job which has one, or [ErrMoved].
func (s *Store) PendingBatch(ctx context.Context, j SQLJob) (batch []byte, _ error) {
	if j.Pending.Pieces == 0 {
		return j.Pending.Data, nil
	}
	for n := range j.Pending.Pieces {
		piece, _, err := get[[]byte](ctx, s, j.pieceKey(n))
		if ignoreMissing(err) != nil {
			return nil, err
		}
		batch = append(batch, piece...)
	}
	if xxhash.Sum64(batch) == j.Pending.Sum {
		return batch, nil
	}
	if now, err := s.SQLJob(ctx, j.Name); ignoreMissing(err) != nil {
		return nil, err
	} else if now.revision != j.revision {
		return nil, ErrMoved
	}
	return nil, fmt.Errorf("the journal of job %s: %w", j.Name, ErrNotFound)
}

// RemoveSQLJob deletes a job. Its journal goes first, so as never to take a namesake's.
func (s *Store) RemoveSQLJob(ctx context.Context, j SQLJob) error {
	if err := s.remove(ctx, foldedKey(sqlJournalPrefix, j.Name)+".*"); err != nil {
		return err
	}
	return s.remove(ctx, foldedKey(sqlJobPrefix, j.Name))
}

// SQLSnapshot returns a snapshot by name.
func (s *Store) SQLSnapshot(ctx context.Context, name string) (SQLSnapshot, error) {
	if CheckName(name) != nil {
		return SQLSnapshot{}, ErrNotFound
	}
	snapshot, _, err := get[SQLSnapshot](ctx, s, foldedKey(sqlSnapshotPrefix, name))
	return snapshot, err
}

// SQLSnapshots returns all snapshots.
func (s *Store) SQLSnapshots(ctx context.Context) ([]SQLSnapshot, error) {
	return getAll[SQLSnapshot](ctx, s, sqlSnapshotPrefix)
}

// PutSQLSnapshot stores a snapshot. Unless it may replace one of its name, that is [ErrMoved].
func (s *Store) PutSQLSnapshot(ctx context.Context, snapshot SQLSnapshot, replace bool) error {
	if err := CheckName(snapshot.Name); err != nil {
		return err
	}
	key := foldedKey(sqlSnapshotPrefix, snapshot.Name)
	absent := &guard{key, 0}
	if replace {
		absent = nil
	}
	_, err := put(ctx, s, key, snapshot, "", absent)
	return err
}

// RemoveSQLSnapshot deletes a snapshot, or returns [ErrNotFound].
func (s *Store) RemoveSQLSnapshot(ctx context.Context, name string) error {
	if _, err := s.SQLSnapshot(ctx, name); err != nil {
		return err
	}
	return s.remove(ctx, foldedKey(sqlSnapshotPrefix, name))
}
