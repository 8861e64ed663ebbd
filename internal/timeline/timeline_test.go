package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
	"github.com/grid/grid/scheduler"
)

func at(micros int64) time.Time { return time.UnixMicro(micros) }

func batch(id scheduler.BatchID, node string, attempt int, jobs ...int) scheduler.Batch {
	b := scheduler.Batch{ID: id, Node: node}
	for _, j := range jobs {
		b.Jobs = append(b.Jobs, scheduler.Attempt{Job: j, Number: attempt})
	}
	return b
}

func report(id uint64, phase protocol.Phase, jobs ...int) *protocol.Report {
	r := &protocol.Report{Batch: id, Phase: phase}
	for _, j := range jobs {
		r.Results = append(r.Results, protocol.Result{Index: j})
	}
	return r
}

var a, b = scheduler.Node{ID: "a", Name: "a", Slots: 1}, scheduler.Node{ID: "b", Name: "b", Slots: 2}

func transcript(t protocol.Timeline) string {
	var lines []string
	for _, s := range t.Spans {
		line := fmt.Sprintf("%03d-%03d %s/%d %s: %d from job %d, attempt %d %s", s.Start, s.End, s.Node, s.Slot, s.Ending, s.Jobs, s.Job, s.Attempt, s.Error)
		lines = append(lines, strings.TrimSpace(line))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestSpansFollowFromReports(t *testing.T) {
	for name, c := range map[string]struct {
		events func(*Tracker)
		want   []string
	}{
		"a failure within a batch stands alone": {func(tr *Tracker) {
			tr.Sent(at(0), "job", batch(1, "a", 1, 0, 1, 2, 3, 4))
			r := report(1, protocol.Finished, 0, 1, 2, 3)
			r.Results[2].Err = &job.Error{Message: "no"}
			tr.Report(at(40), r)
		}, []string{"000-020 a/0 done: 2 from job 0, attempt 1", "020-030 a/0 failed: 1 from job 2, attempt 1 no", "030-040 a/0 done: 1 from job 3, attempt 1"}},

		"a retry within a batch stands alone": {func(tr *Tracker) {
			mixed := batch(1, "a", 1, 7, 8, 9)
			mixed.Jobs[0].Number = 2
			tr.Sent(at(0), "job", mixed)
			tr.Report(at(30), report(1, protocol.Finished, 7, 8, 9))
		}, []string{"000-010 a/0 done: 1 from job 7, attempt 2", "010-030 a/0 done: 2 from job 8, attempt 1"}},

		"a job that overruns goes on alone": {func(tr *Tracker) {
			tr.Sent(at(0), "job", batch(1, "a", 1, 0, 1, 2))
			r := report(1, protocol.Overran, 0)
			r.Running = 1
			tr.Report(at(20), r)
		}, []string{"000-010 a/0 done: 1 from job 0, attempt 1", "010-100 a/0 running: 1 from job 1, attempt 1"}},

		"a start that overtakes an end waits for the slot": {func(tr *Tracker) {
			tr.Sent(at(0), "job", batch(1, "a", 1, 0))
			tr.Sent(at(0), "job", batch(2, "a", 1, 1))
			tr.Report(at(1), report(2, protocol.Queued))
			tr.Report(at(10), report(2, protocol.Started))
			tr.Report(at(11), report(1, protocol.Finished, 0))
		}, []string{"000-011 a/0 done: 1 from job 0, attempt 1", "011-100 a/0 running: 1 from job 1, attempt 1"}},

		"results count even if an earlier report was dropped": {func(tr *Tracker) {
			tr.Sent(at(0), "job", batch(1, "a", 1, 0))
			tr.Sent(at(5), "job", batch(2, "a", 1, 1))
			tr.Report(at(10), report(2, protocol.Finished, 1))
			tr.Unknown(at(50), 1)
		}, []string{"000-050 a/0 lost: 1 from job 0, attempt 1 the batch or its report was dropped on the way", "005-010 a/0 done: 1 from job 1, attempt 1"}},

		"a dead node loses only what had begun": {func(tr *Tracker) {
			tr.Sent(at(0), "job", batch(1, "a", 1, 0))
			tr.Sent(at(0), "job", batch(2, "a", 1, 1))
			tr.SetNodes(at(30), []scheduler.Node{b})
			tr.Revoked(at(30), 1)
			tr.Sent(at(30), "job", batch(3, "b", 2, 0))
			tr.Sent(at(30), "job", batch(4, "b", 1, 1))
			tr.Report(at(40), &protocol.Report{Batch: 4, Phase: protocol.Crashed, Err: &job.Error{Message: "exit"}})
			tr.Close(at(60))
		}, []string{
			"000-030 a/0 lost: 1 from job 0, attempt 1 the node died or stopped answering",
			"030-040 b/1 failed: 1 from job 1, attempt 1 exit", "030-060 b/0 cancelled: 1 from job 0, attempt 2",
		}},

		"a batch that waits behind another run's has no span": {func(tr *Tracker) {
			tr.Sent(at(0), "job", batch(1, "b", 1, 0))
			tr.Report(at(1), report(1, protocol.Queued))
			tr.Unknown(at(9), 1)
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := NewRecorder(at(0))
			tracker := r.Track(protocol.LaneJob)
			tracker.SetNodes(at(0), []scheduler.Node{a, b})
			c.events(tracker)
			if got, want := transcript(r.Snapshot(at(100))), strings.Join(c.want, "\n"); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

func TestAdoptionEndsWhatWasRunning(t *testing.T) {
	old := NewRecorder(at(0))
	tracker := old.Track(protocol.LaneDriver)
	tracker.SetNodes(at(0), []scheduler.Node{a})
	tracker.Sent(at(5), "reduce", batch(1, "a", 1, 0))
	heir := NewRecorder(at(50))
	heir.Adopt(at(50), "b", old.Snapshot(at(20)))
	got := heir.Snapshot(at(100))
	if !strings.HasPrefix(transcript(got), "005-050 a/-1 lost") || !slices.Equal(got.Adoptions, []protocol.Adoption{{Node: "b", At: 50}}) {
		t.Errorf("got %+v", got)
	}
}

// randomSpans is a run in which each slot does one thing after another.
func randomSpans(t *rapid.T) (all []protocol.Span) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	nodes, slots := rapid.SampledFrom([]int{1, 3, 200}).Draw(t, "nodes"), rapid.SampledFrom([]int{1, 4, 64}).Draw(t, "slots")
	trouble := rapid.SampledFrom([]float64{0, 0.01, 0.9}).Draw(t, "trouble")
	free, now := map[[2]int]int64{}, int64(0)
	for i := range rapid.SampledFrom([]int{maxSpans - 1, maxSpans, 2500}).Draw(t, "spans") {
		row := [2]int{random.IntN(nodes), random.IntN(slots)}
		now += random.Int64N(20)
		s := protocol.Span{
			Node: fmt.Sprint(row[0]), Slot: row[1], Stage: fmt.Sprint(i / 2000), Start: max(now, free[row]), Busy: random.Int64N(1 << random.IntN(16)),
			Ending: protocol.SpanDone, Jobs: 1 + random.IntN(2)*random.IntN(2000), Job: i, Attempt: 1,
		}
		if random.Float64() < trouble {
			s.Ending = []protocol.Ending{protocol.SpanDone, protocol.SpanFailed, protocol.SpanLost, protocol.SpanCanceled}[random.IntN(4)]
			s.Attempt, s.Error = 1+random.IntN(3), fmt.Sprint("error ", i)
		}
		s.End = s.Start + s.Busy
		all, free[row] = append(all, s), s.End
	}
	return all
}

type total struct{ jobs, busy, start, end int64 }

func totals(list []protocol.Span) map[kind]total {
	byKind := map[kind]total{}
	for _, s := range list {
		sum, ok := byKind[kindOf(s)]
		if !ok {
			sum.start = s.Start
		}
		byKind[kindOf(s)] = total{sum.jobs + int64(s.Jobs), sum.busy + s.Busy, min(sum.start, s.Start), max(sum.end, s.End)}
	}
	return byKind
}

// first returns the spans that pass a test and rank strictly within the number that is spared.
func first(all []protocol.Span, passes func(protocol.Span) bool, rank func(protocol.Span) int64) []protocol.Span {
	chosen := slices.DeleteFunc(slices.Clone(all), func(s protocol.Span) bool { return !passes(s) })
	if slices.SortFunc(chosen, func(a, b protocol.Span) int { return cmp.Compare(rank(a), rank(b)) }); len(chosen) <= spared {
		return chosen
	}
	bar := rank(chosen[spared])
	return slices.DeleteFunc(chosen, func(s protocol.Span) bool { return rank(s) >= bar })
}

func TestMergingKeepsWhatMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := randomSpans(t)
		want := totals(all)
		var l spans
		for _, s := range all {
			if l.add(s); len(l.list) > max(maxSpans, len(want)+5*spared+maxSpans-mergedSpans) {
				t.Fatalf("%d spans of %d kinds", len(l.list), len(want))
			}
		}
		if !maps.Equal(totals(l.list), want) {
			t.Fatal("the jobs, time or extent of some kind have changed")
		}
		if len(all) < maxSpans && !slices.Equal(l.list, all) {
			t.Fatal("a short list has changed")
		}
		distinct := first(all, func(s protocol.Span) bool { return s.Jobs == 1 }, func(s protocol.Span) int64 { return -s.Busy })
		for _, ending := range []protocol.Ending{protocol.SpanDone, protocol.SpanFailed, protocol.SpanLost, protocol.SpanCanceled} {
			remarkable := func(s protocol.Span) bool {
				return s.Ending == ending && (ending != protocol.SpanDone || s.Attempt > 1)
			}
			distinct = append(distinct, first(all, remarkable, func(s protocol.Span) int64 { return s.Start })...)
		}
		for _, s := range distinct {
			if !slices.Contains(l.list, s) {
				t.Fatalf("%+v has been merged", s)
			}
		}
	})
}

func TestMergingKeepsAnEvenResolution(t *testing.T) {
	const each, slots, batches = 100, 4, 50_000
	var l spans
	for i := range slots * batches {
		start := int64(i / slots * each)
		l.add(protocol.Span{Node: "a", Slot: i % slots, Start: start, End: start + each, Busy: each, Ending: protocol.SpanDone, Jobs: 10, Attempt: 1})
	}
	for _, s := range l.list {
		if s.End-s.Start > each*batches/40 || s.Busy != s.End-s.Start {
			t.Fatalf("%+v is too coarse, or has mixed slots", s)
		}
	}
}

func BenchmarkBatchOf2048(bench *testing.B) {
	tracker := NewRecorder(at(0)).Track(protocol.LaneJob)
	tracker.SetNodes(at(0), []scheduler.Node{a})
	jobs := make([]int, 2048)
	for i := range jobs {
		jobs[i] = i
	}
	sent, finished := batch(1, "a", 1, jobs...), report(1, protocol.Finished, jobs...)
	for now := int64(0); bench.Loop(); now += 2000 {
		tracker.Sent(at(now), "job", sent)
		tracker.Report(at(now+2000), finished)
	}
}
