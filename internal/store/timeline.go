package store

import (
	"context"
	"errors"

	"github.com/grid/grid/internal/protocol"
)

// A run's timeline lies beside its journal until the run is over. Then a short one is part of the
// final record, which saves a write, and a long one has a document, which keeps listings quick.
const (
	timelinePrefix = "timeline."
	timelineSuffix = ".timeline"

	shortTimeline = 32 // spans
)

// SaveTimeline replaces the timeline that the next coordinator would go on from.
func (c *Claim) SaveTimeline(ctx context.Context, t protocol.Timeline) error {
	return write(ctx, c, journalPrefix+c.id+timelineSuffix, t, journalOwner(c.id))
}

// SavedTimeline returns what was saved last for an untidied run, which may be nothing.
func (s *Store) SavedTimeline(ctx context.Context, id string) (protocol.Timeline, error) {
	t, err := glance[protocol.Timeline](ctx, s, journalPrefix+id+timelineSuffix)
	return t, ignoreMissing(err)
}

// AttachTimeline readies the final timeline, before Finish. Call keep after it, when nobody waits any more.
func (c *Claim) AttachTimeline(t protocol.Timeline) (keep func(context.Context) error) {
	if t.Final = true; len(t.Spans) <= shortTimeline {
		c.timeline = &t
		return func(context.Context) error { return nil }
	}
	return func(ctx context.Context) error { return write(ctx, c, timelinePrefix+c.id, t, recordOwner(c.id)) }
}

// Timeline returns the latest stored timeline of a run.
func (s *Store) Timeline(ctx context.Context, record Record) (protocol.Timeline, error) {
	if record.Timeline != nil {
		return *record.Timeline, nil
	}
	t, err := glance[protocol.Timeline](ctx, s, timelinePrefix+record.ID)
	if errors.Is(err, ErrNotFound) {
		return s.SavedTimeline(ctx, record.ID)
	}
	return t, err
}
