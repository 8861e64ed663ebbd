package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/scheduler"
)

// A script drives a scheduler by hand, and reads its decisions as text: "1→a[0 1']" is batch 1 to
// node a, with job 0 and the second attempt at job 1.
type script struct {
	*scheduler.Scheduler
	t   *testing.T
	now time.Time
}

func newScript(t *testing.T, retries int, stage scheduler.Stage, nodes ...scheduler.Node) *script {
	s := &script{Scheduler: scheduler.New(retries), t: t, now: time.Unix(1e9, 0)}
	stage.Name = "job"
	s.SetNodes(nodes)
	s.Begin(stage)
	return s
}

func node(name string, slots, busy int) scheduler.Node {
	return scheduler.Node{ID: name, Name: name, Slots: slots, Busy: busy}
}

func (s *script) expect(want string) {
	s.t.Helper()
	d := s.Decide(s.now)
	var parts []string
	for _, r := range d.Revoke {
		parts = append(parts, fmt.Sprint("revoke ", r.Batch))
	}
	for _, r := range d.Recall {
		parts = append(parts, fmt.Sprint("recall ", r.Batch))
	}
	for _, b := range d.Start {
		var jobs []string
		for _, a := range b.Jobs {
			jobs = append(jobs, fmt.Sprint(a.Job)+strings.Repeat("'", a.Number-1))
		}
		parts = append(parts, fmt.Sprintf("%d→%s%v%s", b.ID, b.Node, jobs, map[bool]string{true: " alone"}[b.Alone]))
	}
	switch {
	case d.Err != nil:
		parts = append(parts, d.Err.Error())
	case d.StageDone:
		parts = append(parts, "done")
	case !d.Wake.IsZero():
		parts = append(parts, fmt.Sprint("wake in ", d.Wake.Sub(s.now)))
	}
	if got := strings.Join(parts, ", "); got != want {
		s.t.Fatalf("\n got %s\nwant %s", got, want)
	}
}

func (s *script) finish(id scheduler.BatchID, took time.Duration, jobs ...int) {
	s.t.Helper()
	for _, j := range jobs {
		if !s.Succeeded(id, j) {
			s.t.Fatalf("the result of job %d in batch %d did not count", j, id)
		}
	}
	s.Finished(id, len(jobs), took)
}

func (s *script) fail(id scheduler.BatchID, j int, kind job.Kind) {
	s.Failed(s.now, id, j, job.Error{Kind: kind, Message: "oops"})
	s.Finished(id, 1, time.Second)
}

func TestLeastLoadedNodeFirst(t *testing.T) {
	s := newScript(t, 0, scheduler.Stage{Jobs: 4}, node("a", 2, 1), node("b", 4, 0), node("full", 1, 1))
	s.expect("1→b[0], 2→b[1], 3→a[2], 4→b[3]")
}

func TestFullNodesAreUsedWhenThereIsNoOther(t *testing.T) {
	s := newScript(t, 0, scheduler.Stage{Jobs: 9}, node("a", 1, 1), node("b", 1, 3))
	s.expect("1→a[0], 2→a[1], 3→b[2], 4→b[3]")
}

func TestBatchesFollowTheMeasuredTime(t *testing.T) {
	s := newScript(t, 0, scheduler.Stage{Jobs: 20, MaxBatch: 100}, node("a", 1, 0))
	s.expect("1→a[0]")
	s.finish(1, time.Millisecond, 0)
	s.expect("2→a[1 2 3 4], 3→a[5 6 7 8]")

	// Job 2 turns out slow: those behind it come back, and travel singly.
	s.Succeeded(2, 1)
	s.Overran(2, 2, 25*time.Millisecond)
	s.finish(3, 4*time.Second, 5, 6, 7, 8)
	s.expect("")
	s.finish(2, time.Second, 2)
	s.expect("4→a[3]")
}

func TestRetriesBackOffAndMove(t *testing.T) {
	s := newScript(t, 2, scheduler.Stage{Jobs: 1}, node("a", 1, 0), node("b", 1, 0))
	s.expect("1→a[0]")
	s.fail(1, 0, job.Failed)
	s.expect("wake in 100ms")
	s.now = s.now.Add(100 * time.Millisecond)
	s.expect("2→b[0']")
	s.fail(2, 0, job.Failed)
	s.expect("wake in 200ms")
	s.now = s.now.Add(time.Second)
	s.expect("3→a[0'']")
	s.fail(3, 0, job.Failed)
	s.expect("job failed on node a after 3 attempts: oops")
}

func TestPermanentFailure(t *testing.T) {
	s := newScript(t, 5, scheduler.Stage{Jobs: 2}, node("a", 1, 0))
	s.expect("1→a[0]")
	s.fail(1, 0, job.Permanent)
	s.expect("job 0 failed on node a: oops")
}

func TestPlacedJobsStayUntilTheirNodeDies(t *testing.T) {
	onB := job.Placement{Nodes: []string{"b"}}
	s := newScript(t, 3, scheduler.Stage{Jobs: 2, Placements: []job.Placement{onB, onB}}, node("a", 2, 0), node("b", 1, 0))
	s.expect("1→b[0]")
	s.fail(1, 0, job.Failed)
	s.now = s.now.Add(time.Second)
	s.expect("2→b[0']")
	s.SetNodes([]scheduler.Node{node("a", 2, 0)})
	s.expect("revoke 2, 3→a[0''], 4→a[1]")
	if s.Succeeded(2, 0) {
		t.Error("a dead node's result counted")
	}
}

func TestPinnedJobFailsWithItsNode(t *testing.T) {
	pinned := []job.Placement{{Nodes: []string{"b"}, Pinned: true}}
	s := newScript(t, 3, scheduler.Stage{Jobs: 1, Placements: pinned}, node("a", 1, 0), node("b", 1, 0))
	s.expect("1→b[0]")
	s.SetNodes([]scheduler.Node{node("a", 1, 0)})
	s.expect("revoke 1, job failed: it is pinned to node b, which is gone")
}

func TestQueuedJobsLoseNoAttempt(t *testing.T) {
	s := newScript(t, 1, scheduler.Stage{Jobs: 4}, node("a", 2, 1))
	s.expect("1→a[0], 2→a[1], 3→a[2], 4→a[3]")
	s.Queued(1, true)
	s.SetNodes([]scheduler.Node{node("b", 4, 0)})
	s.expect("revoke 1, revoke 2, revoke 3, revoke 4, 5→b[0], 6→b[1'], 7→b[2'], 8→b[3]")
}

func TestSuspectsRunAloneBeforeAnyIsCharged(t *testing.T) {
	crash := job.Error{Kind: job.Failed, Message: "exit"}
	s := newScript(t, 0, scheduler.Stage{Jobs: 2}, node("a", 2, 0))
	s.expect("1→a[0], 2→a[1]")
	s.Crashed(s.now, 1, false, crash)
	s.Crashed(s.now, 2, false, crash)
	s.expect("3→a[0'] alone, 4→a[1'] alone")
	s.finish(3, time.Second, 0)
	s.Crashed(s.now, 4, true, crash)
	s.expect("job 1 failed on node a after 2 attempts: exit")
}

func TestLostOutputRestartsTheNextStage(t *testing.T) {
	s := newScript(t, 0, scheduler.Stage{Jobs: 2, Local: true}, node("a", 1, 0), node("b", 1, 0))
	s.expect("1→a[0], 2→b[1]")
	s.finish(1, time.Second, 0)
	s.finish(2, time.Second, 1)
	s.expect("done")
	s.Begin(scheduler.Stage{Name: "reducer", Jobs: 2})
	s.expect("3→a[0], 4→b[1]")
	s.OutputLost(3, "b")
	s.expect("revoke 4, 5→a[1']")
	s.finish(5, time.Second, 1)
	s.expect("done")
	if s.Depth() != 1 {
		t.Errorf("%d stages are in force, want only the first", s.Depth())
	}
}

func TestWaitsAWhileForANode(t *testing.T) {
	s := newScript(t, 0, scheduler.Stage{Jobs: 2, Done: []int{0}})
	s.expect("wake in 30s")
	s.SetNodes([]scheduler.Node{node("a", 1, 5)})
	s.expect("1→a[1]")
	s.Queued(1, true)
	s.SetNodes(nil)
	s.expect("revoke 1, wake in 30s")
	s.now = s.now.Add(30 * time.Second)
	s.expect("no node that can run the jobs has been alive for 30s")
}
