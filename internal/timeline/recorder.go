// Package timeline records when and where the attempts of a run take place. It does no I/O and has
// no clock of its own.
//
// Its memory does not grow with the number of jobs: spans that are alike and close together are
// merged. Merging never loses a job or its time, and never mixes nodes, stages, endings, or first
// attempts with later ones.
package timeline

import (
	"slices"
	"sync"
	"time"

	"github.com/grid/grid/internal/protocol"
)

// maxAdoptions bounds the list of a run that keeps passing from node to node.
const maxAdoptions = 64

// A Recorder keeps the timeline of one run. It and its trackers are safe for concurrent use.
type Recorder struct {
	epoch time.Time // from which times are measured, so that a clock that is set does not bend them

	mu        sync.Mutex
	ended     spans
	trackers  []*Tracker
	adoptions []protocol.Adoption
	version   int
}

// NewRecorder returns an empty recorder.
func NewRecorder(now time.Time) *Recorder { return &Recorder{epoch: now} }

func (r *Recorder) micros(t time.Time) int64 {
	return r.epoch.UnixMicro() + t.Sub(r.epoch).Microseconds()
}

// Adopt takes in what earlier coordinators have saved, and notes that the node has taken their place.
func (r *Recorder) Adopt(now time.Time, node string, saved protocol.Timeline) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range saved.Spans {
		if s.Ending == protocol.SpanRunning {
			s.End = max(s.End, r.micros(now))
			s.Ending, s.Error = protocol.SpanLost, "it was running when the run's coordinator last saved the timeline"
		}
		r.ended.add(s)
	}
	earlier := saved.Adoptions[max(0, len(saved.Adoptions)-maxAdoptions+1):]
	r.adoptions = append(slices.Clone(earlier), protocol.Adoption{Node: node, At: r.micros(now)})
	r.version++
}

// Version changes whenever the timeline does, other than by the passing of time.
func (r *Recorder) Version() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.version
}

// Snapshot returns the timeline so far, with a span for each batch that is running.
func (r *Recorder) Snapshot(now time.Time) protocol.Timeline {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := slices.Clone(r.ended.list)
	for _, t := range r.trackers {
		for _, f := range t.flights {
			if f.running() {
				all = append(all, f.remainder(r.micros(now), protocol.SpanRunning, ""))
			}
		}
	}
	return protocol.Timeline{Spans: all, Adoptions: r.adoptions}
}
