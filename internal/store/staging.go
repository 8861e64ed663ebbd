package store

import (
	"context"
	"errors"
)

const stagingPrefix = "staging."

// A Phase is how far a [Staging] has come. It leaves Filling once, by compare-and-set, so its data
// is never both published by its writer and freed by somebody who took that writer for dead.
type Phase string

// The phases of a staging.
const (
	Filling    Phase = "filling"
	Publishing Phase = "publishing"
	Abandoned  Phase = "abandoned"
)

// A Staging is the note that a restore leaves before it stores what nothing refers to yet,
// so that this can be found and freed if the restore is killed.
type Staging struct {
	ID       string            `json:"id"`
	Backup   string            `json:"backup"` // its id
	Phase    Phase             `json:"phase"`
	Contents map[string]string `json:"contents"` // by cache
	Owners   map[string]string `json:"owners"`   // of blobs, by dataset
	Plugins  []string          `json:"plugins"`  // the hashes of files

	Revision uint64 `json:"-"`
}

func (st *Staging) key() string { return stagingPrefix + st.ID }

// owner is not an id, so that Sweep leaves the blob of a large note alone.
func (st *Staging) owner() string { return "staging" + st.ID }

// Stagings returns the notes of restores that are under way or were cut short.
func (s *Store) Stagings(ctx context.Context) (all []*Staging, err error) {
	ids, err := s.names(ctx, stagingPrefix)
	for _, id := range ids {
		switch st, revision, err := get[*Staging](ctx, s, stagingPrefix+id); {
		case err == nil:
			st.Revision, all = revision, append(all, st)
		case !errors.Is(err, ErrNotFound):
			return nil, err
		}
	}
	return all, err
}

// Advance stores a note in a phase, and reports false if somebody else has changed or removed it.
func (s *Store) Advance(ctx context.Context, st *Staging, phase Phase) (bool, error) {
	next := *st
	next.Phase = phase
	revision, err := put(ctx, s, st.key(), next, st.owner(), &guard{st.key(), st.Revision})
	if errors.Is(err, errConflict) {
		return false, nil
	} else if err == nil {
		st.Phase, st.Revision = phase, revision
	}
	return err == nil, err
}

// RemoveStaging deletes a note whose data has been published or freed.
func (s *Store) RemoveStaging(ctx context.Context, st *Staging) error {
	if err := s.remove(ctx, st.key()); err != nil {
		return err
	}
	return s.DropBlobs(ctx, st.owner())
}
