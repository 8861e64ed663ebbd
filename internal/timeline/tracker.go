package timeline

import (
	"slices"
	"time"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/scheduler"
)

// A Tracker turns the news of one dispatcher's session into spans. A nil one ignores it.
type Tracker struct {
	recorder *Recorder
	driver   bool
	hosts    map[string]*host // by id
	flights  map[scheduler.BatchID]*flight
}

// Track returns the tracker of a session in a lane, which must close it. A nil recorder gives nil.
func (r *Recorder) Track(lane protocol.Lane) *Tracker {
	if r == nil {
		return nil
	}
	t := &Tracker{recorder: r, driver: lane == protocol.LaneDriver, flights: map[scheduler.BatchID]*flight{}}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trackers = append(r.trackers, t)
	return t
}

// SetNodes gives the live nodes. What ran on any other is lost.
func (t *Tracker) SetNodes(now time.Time, nodes []scheduler.Node) {
	if t == nil {
		return
	}
	t.recorder.mu.Lock()
	defer t.recorder.mu.Unlock()
	live := make(map[string]*host, len(nodes))
	for _, n := range nodes {
		if live[n.ID] = t.hosts[n.ID]; live[n.ID] == nil {
			live[n.ID] = newHost(n, t.driver)
		}
	}
	t.hosts = live
	t.endAll(now, protocol.SpanLost, "the node died or stopped answering", func(f *flight) bool { return live[f.Node] == nil })
}

// Sent notes a batch for one of the live nodes. Until told otherwise, it runs as soon as a slot is free.
func (t *Tracker) Sent(now time.Time, stage string, b scheduler.Batch) {
	if t == nil {
		return
	}
	t.recorder.mu.Lock()
	defer t.recorder.mu.Unlock()
	f := &flight{Batch: b, stage: stage, host: t.hosts[b.Node], slot: noSlot}
	t.flights[b.ID] = f
	f.host.enter(f, t.recorder.micros(now))
	t.recorder.version++
}

// Report takes a worker's news of a batch.
func (t *Tracker) Report(now time.Time, r *protocol.Report) {
	t.with(scheduler.BatchID(r.Batch), func(f *flight) {
		switch at := t.recorder.micros(now); r.Phase {
		case protocol.Queued:
			f.host.leave(f, at)
		case protocol.Started:
			f.host.leave(f, at)
			f.host.enter(f, at)
		case protocol.Overran:
			f.ran(at, r, t.recorder.ended.add)
		case protocol.Finished:
			f.ran(at, r, t.recorder.ended.add)
			t.forget(now, f)
		case protocol.Crashed:
			f.host.force(f)
			t.end(now, f, protocol.SpanFailed, r.Err.Message)
		case protocol.InputLost:
			f.host.force(f)
			t.end(now, f, protocol.SpanLost, "it could not fetch the output of a mapper")
		}
	})
}

// Unknown notes that a node does not have a batch.
func (t *Tracker) Unknown(now time.Time, id scheduler.BatchID) {
	t.with(id, func(f *flight) { t.end(now, f, protocol.SpanLost, "the batch or its report was dropped on the way") })
}

// Revoked notes that a batch has been withdrawn.
func (t *Tracker) Revoked(now time.Time, id scheduler.BatchID) {
	t.with(id, func(f *flight) { t.end(now, f, protocol.SpanCanceled, "") })
}

// Close cancels the batches that are still out.
func (t *Tracker) Close(now time.Time) {
	if t == nil {
		return
	}
	r := t.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	t.endAll(now, protocol.SpanCanceled, "", func(*flight) bool { return true })
	r.trackers = slices.DeleteFunc(r.trackers, func(other *Tracker) bool { return other == t })
}

// with changes a batch, unless it has ended.
func (t *Tracker) with(id scheduler.BatchID, change func(*flight)) {
	if t == nil {
		return
	}
	t.recorder.mu.Lock()
	defer t.recorder.mu.Unlock()
	if f := t.flights[id]; f != nil {
		change(f)
		t.recorder.version++
	}
}

// endAll ends all batches of some nodes at once, so that none takes the slot of another.
func (t *Tracker) endAll(now time.Time, ending protocol.Ending, why string, chosen func(*flight) bool) {
	for _, f := range t.flights {
		if chosen(f) {
			f.host.waiting = nil
			t.end(now, f, ending, why)
			t.recorder.version++
		}
	}
}

// end leaves no span for a batch that never began.
func (t *Tracker) end(now time.Time, f *flight, ending protocol.Ending, why string) {
	if f.running() {
		t.recorder.ended.add(f.remainder(t.recorder.micros(now), ending, why))
	}
	t.forget(now, f)
}

func (t *Tracker) forget(now time.Time, f *flight) {
	f.host.leave(f, t.recorder.micros(now))
	delete(t.flights, f.ID)
}
