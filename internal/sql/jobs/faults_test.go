package jobs

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/connector/source"
)

var (
	unavailable = cacheop.Failf(cacheop.Unavailable, "the partition is away")
	unknown     = cacheop.Failf(cacheop.Unknown, "no answer came")
)

// freezeAfter lets some of a node's transactions through, and holds the others until thaw is called.
func (n *node) freezeAfter(passed int64) (frozen <-chan struct{}, thaw func()) {
	var count atomic.Int64
	holding, gate := make(chan struct{}), make(chan struct{})
	n.onTransaction(func(pass func()) *cacheop.Failure {
		if number := count.Add(1); number > passed {
			if number == passed+1 {
				close(holding)
			}
			<-gate
		}
		pass()
		return nil
	})
	thaw = sync.OnceFunc(func() { close(gate) })
	n.world.Cleanup(thaw)
	return holding, thaw
}

func TestABatchThatIsRedoneKeepsItsFirstRows(t *testing.T) {
	w := newWorld(t)
	const messages = 20_000 // too many for the job's own document, and for one step
	var shift atomic.Int64
	w.query = func(p pair) (pair, error) { return pair{p[0] + shift.Load(), rand.Int64()}, nil }
	a := w.node("a")
	frozen, _ := a.freezeAfter(6)
	a.create("j", "insert stream")
	w.stream.publish(pairs(0, messages, 0)...)
	<-frozen
	shift.Store(messages)
	a.leave()

	b := w.node("b")
	w.wantJob(b.await("j", reached(messages)), "RUNNING at 20000, 20000 rows, 0 rejected")
	records := w.records(2 * messages)
	for id := range int64(messages) {
		_, first := records[id]
		if _, second := records[id+messages]; first == second {
			t.Fatalf("message %d has its first row: %v, and its second: %v", id+1, first, second)
		}
	}
}

func TestALateCommitDoesNothing(t *testing.T) {
	w := newWorld(t)
	a := w.node("a")
	frozen, thaw := a.freezeAfter(0)
	a.create("j", "sink stream")
	w.stream.publish(pairs(0, 4, 1)...)
	<-frozen
	a.leave()

	b := w.node("b")
	w.stream.publish(pairs(0, 4, 2)...)
	b.await("j", reached(8))
	w.do("t", 3, cacheop.Op{Kind: cacheop.Delete})
	w.check(b.Drop(w.ctx, "j", ""))
	thaw()
	a.Close()
	w.wantRecords("0:2 1:2 2:2")
	if all, err := b.Jobs(w.ctx); err != nil || len(all) > 0 {
		t.Errorf("after the drop there are the jobs %v: %v", all, err)
	}
}

func TestSuspendFinishesTheBatchOfALostNode(t *testing.T) {
	w := newWorld(t)
	a := w.node("a")
	frozen, _ := a.freezeAfter(1)
	a.create("j", "insert stream")
	w.stream.publish(pairs(0, 8, 1)...)
	<-frozen
	a.leave()

	b := w.node("b")
	w.check(b.Suspend(w.ctx, "j"))
	w.wantJob(b.await("j", stopped), "SUSPENDED at 8, 8 rows, 0 rejected")
	w.wantRecords("0:1 1:1 2:1 3:1 4:1 5:1 6:1 7:1")
}

func TestOutagesAreShownAndLoseNothing(t *testing.T) {
	w := newWorld(t)
	var lookupsFail, answersAreLost atomic.Bool
	w.query = func(p pair) (pair, error) {
		if lookupsFail.Load() {
			return p, unavailable
		}
		return p, nil
	}
	a := w.node("a")
	a.onTransaction(func(pass func()) *cacheop.Failure {
		if pass(); answersAreLost.Swap(false) {
			return unknown
		}
		return nil
	})
	a.create("j", "insert stream", "deadletter", "dead")
	lookupsFail.Store(true)
	w.stream.publish(pairs(0, 5, 1)...)
	w.wantJob(a.await("j", func(j Job) bool { return j.Error != "" }), "RUNNING at 0, 0 rows, 0 rejected", "is away")
	answersAreLost.Store(true)
	lookupsFail.Store(false)
	w.wantJob(a.await("j", reached(5)), "RUNNING at 5, 5 rows, 0 rejected")
	w.wantRecords("0:1 1:1 2:1 3:1 4:1")
}

func TestADrainingNodeHandsOver(t *testing.T) {
	w := newWorld(t)
	a := w.node("a")
	a.create("j", "insert stream")
	a.await("j", func(j Job) bool { return j.Node == "a" })
	b := w.node("b")
	a.draining.Store(true)
	b.await("j", func(j Job) bool { return j.Node == "b" && a.Idle() && !b.Idle() })
	w.stream.publish(pair{1, 1})
	w.wantJob(b.await("j", reached(1)), "RUNNING at 1, 1 rows, 0 rejected")
}

func TestAKeyThatIsTakenDuringACommit(t *testing.T) {
	w := newWorld(t)
	a := w.node("a")
	frozen, thaw := a.freezeAfter(0)
	a.create("j", "insert stream")
	w.stream.publish(pairs(0, 4, 1)...)
	<-frozen
	w.put(pair{2, 9})
	thaw()
	w.wantJob(a.await("j", stopped), "SUSPENDED at 0, 0 rows, 0 rejected", "positions 1 to 4 are partly written", `duplicate key "2"`)
	w.wantError(a.Snapshot(w.ctx, "s", "j", false), "could not be finished")

	w.do("t", 2, cacheop.Op{Kind: cacheop.Delete})
	w.check(a.Resume(w.ctx, "j", nil))
	w.wantJob(a.await("j", reached(4)), "RUNNING at 4, 4 rows, 0 rejected")
	w.wantRecords("0:1 1:1 2:1 3:1")
}

func TestAJobWithoutAStreamKnowsItsOwnRows(t *testing.T) {
	w := newWorld(t)
	w.source = pairs(0, batchRows+10, 1)
	a := w.node("a")
	frozen, _ := a.freezeAfter(3)
	a.create("j", "insert")
	<-frozen
	a.leave()

	w.wantJob(w.node("b").await("j", stopped), "COMPLETED at 0, 26010 rows, 0 rejected")
	if got := len(w.records(2 * batchRows)); got != len(w.source) {
		t.Errorf("the target has %d records, want %d", got, len(w.source))
	}
}

func TestARerunStillRefusesDuplicates(t *testing.T) {
	for name, last := range map[string]pair{"of its own": {0, 1}, "of another's": {batchRows, 1}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.source = append(pairs(0, batchRows, 1), last)
			w.put(pair{batchRows, 2})
			a := w.node("a")
			a.create("j", "insert")
			w.wantJob(a.await("j", stopped), "FAILED at 0, 26000 rows, 0 rejected", "duplicate key")
			w.check(a.Resume(w.ctx, "j", nil))
			w.wantJob(a.await("j", stopped), "FAILED at 0, 26000 rows, 0 rejected", "duplicate key")
		})
	}
}

func TestAnInsertIntoATableIsRepeatedOnlyIfItWroteNothing(t *testing.T) {
	w := newWorld(t)
	w.source, w.table.failures = pairs(0, 2, 1), []error{source.Outage(errBadRow), unknown}
	a := w.node("a")
	a.create("j", "insert table")
	w.wantJob(a.await("j", stopped), "FAILED at 0, 0 rows, 0 rejected", "may or may not have been inserted", "no answer came")
	w.wantTable("[]")
	w.check(a.Resume(w.ctx, "j", nil))
	w.wantJob(a.await("j", stopped), "COMPLETED at 0, 2 rows, 0 rejected")
	w.wantTable("[[0 1] [1 1]]")
}
