package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// The documents of a run. Its spec and journal exist only until it is over and tidied.
const (
	runPrefix     = "run."
	specPrefix    = "spec."
	journalPrefix = "journal."
	outcomePrefix = "outcome."
	logPrefix     = "log."
)

// The blobs of a run's output are owned by its id. Those of its documents have these owners.
func journalOwner(run string) string { return run + "-journal" }
func recordOwner(run string) string  { return run + "-record" }

// RejectsOwner owns the blobs of a run's bad records, which stay as long as its record.
func RejectsOwner(run string) string { return run + "-rejects" }

// A Record is a run as it is stored. Its progress is brought up to date only when it ends.
type Record struct {
	job.Run
	Holder string `json:"holder"` // the id of the node that coordinates it

	Timeline *protocol.Timeline `json:"timeline,omitempty"` // if the run is over and it is short

	revision uint64 `json:"-"`
}

// Run returns a run's record.
func (s *Store) Run(ctx context.Context, id string) (Record, error) {
	record, err := Record{}, ErrNotFound
	if ident.Valid(id) {
		var revision uint64
		record, revision, err = get[Record](ctx, s, runPrefix+id)
		record.revision = revision
	}
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("run %.40q %w; gridctl run list shows the ones there are", id, err)
	}
	return record, err
}

// Runs returns the latest runs, newest first. A limit of zero means all.
func (s *Store) Runs(ctx context.Context, limit int) ([]Record, error) {
	ids, err := s.names(ctx, runPrefix)
	if err != nil {
		return nil, err
	}
	slices.Reverse(ids)
	if limit > 0 && limit < len(ids) {
		ids = ids[:limit]
	}
	return getEach[Record](ctx, s, runPrefix, ids)
}

// Untidied returns the ids of the runs that are not over, or not yet tidied.
func (s *Store) Untidied(ctx context.Context) ([]string, error) { return s.names(ctx, specPrefix) }

// Spec returns what an untidied run was submitted with.
func (s *Store) Spec(ctx context.Context, id string) (*protocol.Spec, error) {
	return glance[*protocol.Spec](ctx, s, specPrefix+id)
}

// Outcome returns what a successful run gave.
func (s *Store) Outcome(ctx context.Context, id string) (protocol.Outcome, error) {
	if !ident.Valid(id) {
		return protocol.Outcome{}, ErrNotFound
	}
	return glance[protocol.Outcome](ctx, s, outcomePrefix+id)
}

// Log returns the stored lines of a run's log.
func (s *Store) Log(ctx context.Context, id string) ([]protocol.LogLine, error) {
	chunks, err := getAll[[]protocol.LogLine](ctx, s, logPrefix+id+".")
	return slices.Concat(chunks...), err
}

// Tidy removes what a run that is over no longer needs, with the blobs of the given owners, which
// were its input.
func (s *Store) Tidy(ctx context.Context, spec *protocol.Spec, state job.State, owners ...string) error {
	if spec.Upload != "" {
		owners = append(owners, spec.Upload)
	}
	if state != job.RunSucceeded && len(owners) > 0 {
		if err := s.hold(ctx, spec.ID, owners); err != nil {
			return err
		}
		owners = nil
	}
	read := spec.Sink == protocol.Sink{} || (spec.Flow != "" && spec.Sink.Dataset != "") // by its submitter
	if (state != job.RunSucceeded || !read) && !s.Published(ctx, spec.Sink, spec.ID) {
		owners = append(owners, spec.ID)
	}
	if err := s.dropOwners(ctx, owners); err != nil {
		return err
	}
	return s.dropJournal(ctx, spec.ID)
}

// Published reports whether a run's blobs may be those of its sink.
func (s *Store) Published(ctx context.Context, sink protocol.Sink, run string) bool {
	if sink.Dataset == "" {
		return false
	}
	d, err := s.Dataset(ctx, sink.Dataset)
	return d.Owner == run || (err != nil && !errors.Is(err, ErrNotFound))
}

func (s *Store) dropJournal(ctx context.Context, id string) error {
	return errors.Join(s.remove(ctx, journalPrefix+id+".*"), s.remove(ctx, specPrefix+id), s.DropBlobs(ctx, journalOwner(id)))
}

// DropOutput removes the rows of a run that wrote no dataset.
func (s *Store) DropOutput(ctx context.Context, id string) error {
	return errors.Join(s.remove(ctx, outcomePrefix+id), s.DropBlobs(ctx, id))
}
