package scheduler_test

import (
	"testing"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/scheduler"
)

func draining(n scheduler.Node) scheduler.Node {
	n.Draining = true
	return n
}

func (s *script) pass(d time.Duration) { s.now = s.now.Add(d) }

func TestDrainingNodeGetsOnlyWhatNoOtherCanTake(t *testing.T) {
	placements := []job.Placement{
		{},
		{Nodes: []string{"a"}},
		{Nodes: []string{"a", "c", "b"}, InOrder: true},
		{Nodes: []string{"a"}, Pinned: true},
	}
	s := newScript(t, 0, scheduler.Stage{Jobs: 4, Placements: placements}, draining(node("a", 9, 0)), node("b", 9, 0), node("c", 1, 1))
	s.expect("1→a[3], 2→b[0], 3→b[1], 4→c[2]")

	s = newScript(t, 0, scheduler.Stage{Jobs: 2, Placements: placements[:2]}, draining(node("b", 1, 0)), draining(node("a", 9, 0)))
	s.expect("1→b[0], 2→a[1]")
}

func TestDrainingNodeGivesBackQueuedJobsAndChargesNone(t *testing.T) {
	s := newScript(t, 0, scheduler.Stage{Jobs: 2}, node("a", 1, 1))
	s.expect("1→a[0], 2→a[1]")
	s.Queued(2, true)
	s.SetNodes([]scheduler.Node{draining(node("a", 1, 0)), node("b", 2, 2)})
	s.expect("recall 2, wake in 100ms")
	s.Finished(2, 0, 0)
	s.expect("3→b[1]")
	s.SetNodes([]scheduler.Node{node("b", 2, 2)})
	s.expect("revoke 1, 4→b[0']")
}

func TestQueuedBatchesMoveAsSlotsComeFree(t *testing.T) {
	placements := []job.Placement{{Nodes: []string{"a"}}, {}, {}}
	s := newScript(t, 0, scheduler.Stage{Jobs: 3, Placements: placements, Balance: true}, node("a", 2, 2))
	s.expect("1→a[0], 2→a[1], 3→a[2]")
	for id := range scheduler.BatchID(3) {
		s.Queued(id+1, true)
	}
	s.expect("wake in 100ms")
	s.SetNodes([]scheduler.Node{node("a", 2, 2), node("b", 2, 1)})
	s.pass(100 * time.Millisecond)
	s.expect("recall 2, wake in 100ms")
	s.Finished(2, 0, 0)
	s.expect("4→b[1], wake in 100ms")
}

// withCopy returns a script in which job 1 runs as batch 2 on node b, and as batch 3 on node a.
func withCopy(t *testing.T) *script {
	s := newScript(t, 0, scheduler.Stage{Jobs: 2, Speculate: true}, node("a", 1, 0), node("b", 1, 0))
	s.expect("1→a[0], 2→b[1], wake in 100ms")
	s.pass(2 * time.Second)
	s.finish(1, 2*time.Second, 0)
	s.pass(3 * time.Second)
	s.expect("wake in 100ms")
	s.pass(time.Second)
	s.expect("3→a[1'], wake in 100ms")
	return s
}

func TestFirstOfTwoResultsCounts(t *testing.T) {
	for winner, want := range map[scheduler.BatchID]string{2: "revoke 3, done", 3: "revoke 2, done"} {
		s := withCopy(t)
		s.finish(winner, time.Second, 1)
		if s.Succeeded(5-winner, 1) {
			t.Error("both results counted")
		}
		s.expect(want)
	}
}

func TestOnlyTheLastOfTwoFailuresIsCharged(t *testing.T) {
	for _, fail := range []func(*script){
		func(s *script) { s.fail(2, 1, job.Permanent) },
		func(s *script) { s.Crashed(s.now, 2, true, job.Error{Kind: job.Failed}) },
		func(s *script) { s.SetNodes([]scheduler.Node{node("a", 1, 0), node("c", 1, 0)}); s.Decide(s.now) },
	} {
		s := withCopy(t)
		fail(s)
		s.pass(time.Minute)
		s.expect("wake in 100ms")
		s.pass(time.Minute)
		s.expect("wake in 100ms") // the copy is not copied
		s.fail(3, 1, job.Failed)
		s.expect("job 1 failed on node a after 2 attempts: oops")
	}
}

func TestAdoptedStageRemakesOnlyWhatDeadNodesHeld(t *testing.T) {
	stage := scheduler.Stage{Jobs: 3, Local: true, Done: []int{0, 1, 2}, Holders: []string{"a", "gone", "b"}}
	s := newScript(t, 0, stage, node("a", 1, 0), node("b", 1, 0))
	s.expect("1→a[1]")
	s.finish(1, time.Second, 1)
	s.expect("done")
	s.SetNodes([]scheduler.Node{node("a", 1, 0)})
	s.expect("2→a[2]")
}
