package timeline

import (
	"slices"
	"strings"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/scheduler"
)

// maxError is how many bytes of an error's message a span keeps.
const maxError = 300

// A flight is a batch that is out. Its Jobs are those that have no result yet.
type flight struct {
	scheduler.Batch
	stage string
	host  *host
	slot  int
	since int64 // when the first of Jobs began
}

func (f *flight) running() bool { return f.slot != noSlot }

// ran makes spans of a report's results. Jobs are not timed singly, so they share the time evenly
// with each other, and with one that goes on. That is wrong by a [protocol.Slice] at most.
func (f *flight) ran(now int64, r *protocol.Report, add func(protocol.Span)) {
	f.host.force(f)
	shares := int64(len(r.Results))
	if r.Phase == protocol.Overran {
		shares++
	}
	began := f.since
	after := func(results int) int64 { return began + (now-began)*int64(results)/shares }
	for i := 0; i < len(r.Results); {
		f.skipTo(r.Results[i].Index)
		n := f.alike(r.Results[i:])
		if err := r.Results[i].Err; err != nil {
			add(f.span(n, after(i+n), protocol.SpanFailed, err.Message))
		} else {
			add(f.span(n, after(i+n), protocol.SpanDone, ""))
		}
		i += n
		f.since = after(i)
	}
	if r.Phase == protocol.Overran {
		f.skipTo(r.Running)
		f.Jobs = f.Jobs[:1] // it has given back the rest
	}
}

// skipTo drops the jobs before the given one.
func (f *flight) skipTo(job int) {
	f.Jobs = f.Jobs[max(0, slices.IndexFunc(f.Jobs, func(a scheduler.Attempt) bool { return a.Job == job })):]
}

// alike returns how many of the next results can share a span, which only successes do.
func (f *flight) alike(results []protocol.Result) int {
	n, most := 1, min(len(results), len(f.Jobs))
	for n < most && results[0].Err == nil && results[n].Err == nil && f.Jobs[n].Number == f.Jobs[0].Number {
		n++
	}
	return n
}

// remainder is the span of the jobs that have no result.
func (f *flight) remainder(now int64, ending protocol.Ending, why string) protocol.Span {
	return f.span(len(f.Jobs), now, ending, why)
}

func (f *flight) span(jobs int, end int64, ending protocol.Ending, why string) protocol.Span {
	s := protocol.Span{
		Node: f.host.name, Slot: f.slot % f.host.slots, Stage: f.stage, Start: f.since, End: max(end, f.since), Ending: ending,
		Jobs: jobs, Job: f.Jobs[0].Job, Attempt: f.Jobs[0].Number, Copy: f.Copy, Error: why,
	}
	if s.Busy = s.End - s.Start; f.host.driver {
		s.Slot = protocol.DriverSlot
	}
	if len(why) > maxError {
		s.Error = strings.ToValidUTF8(why[:maxError], "") + "…"
	}
	return s
}
