package store

import (
	"errors"
	"testing"
	"time"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

func TestTimelineLastsAsLongAsItsRun(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	want := func(id string, spans int, final bool, documents int) {
		t.Helper()
		record, err := s.Run(ctx, id)
		check(t, err)
		got, err := s.Timeline(ctx, record)
		names, listErr := s.names(ctx, timelinePrefix)
		check(t, errors.Join(err, listErr))
		if len(got.Spans) != spans || got.Final != final || len(names) != documents {
			t.Errorf("got %d spans, final %v, and %d documents; want %d, %v and %d", len(got.Spans), got.Final, len(names), spans, final, documents)
		}
	}
	for documents, spans := range []int{shortTimeline, shortTimeline + 1} {
		spec, claim := newRun(t, s)
		want(spec.ID, 0, false, 0)
		check(t, claim.SaveTimeline(ctx, protocol.Timeline{Spans: make([]protocol.Span, 1)}))
		want(spec.ID, 1, false, 0)

		keep := claim.AttachTimeline(protocol.Timeline{Spans: make([]protocol.Span, spans)})
		check(t, claim.Finish(ctx, job.Run{ID: spec.ID, State: job.RunSucceeded, Finished: time.Now()}))
		check(t, errors.Join(keep(ctx), s.Tidy(ctx, spec, job.RunSucceeded)))
		want(spec.ID, spans, true, documents)
	}
	check(t, s.Sweep(ctx, time.Now().Add(2*time.Hour), time.Hour))
	if left, err := s.subjects(ctx, docStream, docPrefix+">"); err != nil || len(left) > 0 {
		t.Errorf("the sweep left %v, %v", left, err)
	}
}
