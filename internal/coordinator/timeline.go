package coordinator

import (
	"context"
	"time"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/timeline"
)

// A timeline is saved whole, so the pause between saves grows with its length.
const (
	timelinePause        = time.Second
	timelinePausePerSpan = 4 * time.Millisecond
)

// A runTimeline is saved now and then, for a coordinator that adopts the run.
// One goroutine at a time may save it.
type runTimeline struct {
	*timeline.Recorder
	saved int // its version
	due   time.Time
}

func newRunTimeline() runTimeline {
	now := time.Now()
	return runTimeline{Recorder: timeline.NewRecorder(now), due: now.Add(timelinePause)}
}

func (t *runTimeline) saveIfDue(ctx context.Context, claim *store.Claim) error {
	if time.Now().Before(t.due) {
		return nil
	}
	return t.save(ctx, claim)
}

func (t *runTimeline) save(ctx context.Context, claim *store.Claim) error {
	version := t.Version()
	if version == t.saved {
		return nil
	}
	snapshot := t.Snapshot(time.Now())
	if err := claim.SaveTimeline(ctx, snapshot); err != nil {
		return err
	}
	t.saved, t.due = version, time.Now().Add(timelinePause+time.Duration(len(snapshot.Spans))*timelinePausePerSpan)
	return nil
}

func (r *run) restoreTimeline(ctx context.Context) error {
	saved, err := r.Store.SavedTimeline(ctx, r.spec.ID)
	if err == nil {
		r.timeline.Adopt(time.Now(), r.Self.Name, saved)
	}
	return err
}

func (c *Coordinator) trace(_ context.Context, id string) (protocol.Timeline, error) {
	r, err := c.find(id)
	if err != nil {
		return protocol.Timeline{}, err
	}
	return r.timeline.Snapshot(time.Now()), nil
}
