package jobs

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
)

func TestSinkLetsTheLastRowWin(t *testing.T) {
	w := newWorld(t)
	w.put(pair{2, 9})
	w.stream.publish(pair{1, 1}, pair{2, 1}, pair{1, 2})
	a := w.node("a")
	a.create("j", "sink stream")
	w.wantJob(a.await("j", reached(3)), "RUNNING at 3, 3 rows, 0 rejected")
	w.wantRecords("1:2 2:1")
}

var badMessages = map[string]struct {
	message pair
	cause   string
}{
	"undecodable":         {undecodable, "not JSON"},
	"failing query":       {pair{7, -1}, "the row is bad"},
	"key in the batch":    {pair{1, 2}, `duplicate key "1" in table t`},
	"key in the cache":    {pair{9, 2}, `duplicate key "9" in table t`},
	"same record already": {pair{9, 9}, `duplicate key "9" in table t`},
}

func TestABadMessageSuspendsItsJobUntilThereIsADeadLetterCache(t *testing.T) {
	for name, bad := range badMessages {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.put(pair{9, 9})
			w.stream.publish(pair{0, 1}, pair{1, 1}, pair{2, 1}, bad.message, pair{3, 1})
			a := w.node("a")
			a.create("j", "insert stream")
			w.wantJob(a.await("j", stopped), "SUSPENDED at 3, 3 rows, 0 rejected", "position 4", bad.cause)
			w.wantRecords("0:1 1:1 2:1 9:9")

			w.check(a.Resume(w.ctx, "J", optionsOf("deadletter", "dead")))
			w.wantJob(a.await("j", reached(5)), "RUNNING at 5, 4 rows, 1 rejected")
			w.wantRecords("0:1 1:1 2:1 3:1 9:9")
			got, err := codec.Unmarshal[letter](w.do("dead", []any{"j", 4}, cacheop.Op{Kind: cacheop.Get}).Value)
			if err != nil || got.Subject != "s" || len(got.Data) == 0 || !strings.Contains(got.Error, bad.cause) {
				t.Errorf("the dead letter is %+v: %v", got, err)
			}
		})
	}
}

func TestABrokenStatementBlamesNoMessage(t *testing.T) {
	w := newWorld(t)
	a := w.node("a")
	a.Compile = func(ctx context.Context, statement string) (*Pipeline, error) {
		p, err := w.compile(ctx, statement)
		p.Rows = func(context.Context, []byte, func([]byte) error) error { return errors.New("no such column") }
		return p, err
	}
	w.stream.publish(pairs(0, 3, 1)...)
	a.create("j", "insert stream", "deadletter", "dead")
	w.wantJob(a.await("j", stopped), "SUSPENDED at 0, 0 rows, 0 rejected", "no such column")
}

func TestAJobWhoseTargetIsDroppedStandsBeforeItsBatch(t *testing.T) {
	w := newWorld(t)
	a := w.node("a")
	a.create("j", "sink stream")
	w.admin(cacheop.Admin{Verb: cacheop.DropCache, Name: "t"})
	w.stream.publish(pair{1, 1})
	w.wantJob(a.await("j", stopped), "SUSPENDED at 0, 0 rows, 0 rejected", `no cache "t"`)
	w.check(a.Drop(w.ctx, "j", "s"))
}

func TestAStreamIntoATable(t *testing.T) {
	w := newWorld(t)
	w.stream.publish(pair{0, 1}, pair{1, 1}, pair{2, 1}, pair{3, 1}, pair{4, 1}, pair{5, 13}, pair{6, 1}, pair{7, 1})
	a := w.node("a")
	a.create("j", "insert stream table", "deadletter", "dead")
	w.wantJob(a.await("j", reached(8)), "RUNNING at 8, 7 rows, 1 rejected")
	w.wantTable("[[0 1] [1 1] [2 1] [3 1] [4 1] [6 1] [7 1]]")
}

func TestSnapshots(t *testing.T) {
	w := newWorld(t)
	a := w.node("a")
	a.create("j", "insert stream")
	w.stream.publish(pair{0, 1})
	a.await("j", reached(1))
	w.check(a.Snapshot(w.ctx, "s", "j", false))
	w.wantError(a.Snapshot(w.ctx, "S", "j", false), "exists already")
	w.check(a.Restart(w.ctx, "j"))
	w.stream.publish(pair{1, 1})
	a.await("j", reached(2))
	w.check(a.Drop(w.ctx, "j", "s"))

	w.stream.publish(pair{2, 1})
	a.create("k", "insert stream", "initialsnapshotname", "S", "processingguarantee", "atLeastOnce")
	w.wantJob(a.await("k", reached(3)), "RUNNING at 3, 1 rows, 0 rejected")
	w.wantError(a.Drop(w.ctx, "k", "s"), "is of job j")

	w.stream.remake()
	w.wantError(a.Create(w.ctx, "l", "insert stream", optionsOf("initialsnapshotname", "s")), "another stream")
	w.check(a.Restart(w.ctx, "k"))
	w.wantJob(a.await("k", stopped), "SUSPENDED at 3, 1 rows, 0 rejected", "no longer reads the stream")

	w.check(a.DropSnapshot(w.ctx, "s"))
	if all, err := a.Snapshots(w.ctx); err != nil || len(all) > 0 {
		t.Errorf("there are still the snapshots %v: %v", all, err)
	}
}

func TestRefusals(t *testing.T) {
	w := newWorld(t)
	a := w.node("a")
	a.create("j", "insert stream")
	a.create("once", "insert")
	a.await("once", stopped)
	create := func(statement string, options ...string) error {
		return a.Create(w.ctx, "k", statement, optionsOf(options...))
	}
	for _, refusal := range []struct {
		err  error
		code cacheop.Code
		text string
	}{
		{a.Create(w.ctx, "J", "insert", nil), cacheop.Exists, "exists already"},
		{a.Create(w.ctx, strings.Repeat("j", 5000), "insert", nil), cacheop.Invalid, "cannot be a name"},
		{create(strings.Repeat("insert ", 20_000)), cacheop.Invalid, "past the limit"},
		{create("insert", "speed", "high"), cacheop.Invalid, "deadLetter, initialSnapshotName, processingGuarantee"},
		{create("insert", "processingguarantee", "twice"), cacheop.Invalid, "exactlyOnce"},
		{create("insert", "deadletter", "dead"), cacheop.Invalid, "reads no stream"},
		{create("insert stream", "deadletter", "t"), cacheop.Invalid, "cannot take dead letters"},
		{create("insert stream", "initialsnapshotname", "s"), cacheop.Invalid, "no snapshot"},
		{a.Resume(w.ctx, "j", optionsOf("deadletter", "dead")), cacheop.Invalid, "suspend it"},
		{a.Resume(w.ctx, "once", nil), cacheop.Invalid, "has completed"},
		{a.Suspend(w.ctx, "once"), cacheop.Invalid, "has completed"},
		{a.Drop(w.ctx, "once", "s"), cacheop.Invalid, "reads no stream"},
		{a.Drop(w.ctx, "k", ""), cacheop.NotFound, "no job"},
		{a.DropSnapshot(w.ctx, "s"), cacheop.NotFound, "no snapshot"},
	} {
		if w.wantError(refusal.err, refusal.text); !cacheop.Has(refusal.err, refusal.code) {
			t.Errorf("%v lacks the code %d", refusal.err, refusal.code)
		}
	}
}
