package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/testbed"
)

// A loop has some goroutines repeat an action until it fails or is finished.
type loop struct {
	sqlReader
	group          errgroup.Group
	rounds         atomic.Int64
	ending, failed atomic.Bool
}

func (r sqlReader) startLoop(goroutines int, action func(ctx context.Context, round int) error) *loop {
	l, ctx := &loop{sqlReader: r}, deadline(r.T)
	r.Cleanup(l.finish)
	for range goroutines {
		l.group.Go(func() error {
			for ; !l.ending.Load(); l.rounds.Add(1) {
				if err := action(ctx, int(l.rounds.Load())); err != nil {
					l.failed.Store(true)
					return err
				}
			}
			return nil
		})
	}
	return l
}

func (l *loop) awaitRounds(n int64) {
	goal := l.rounds.Load() + n
	await(l.T, fmt.Sprint(n, " rounds"), func() bool { return l.rounds.Load() >= goal || l.failed.Load() })
}

func (l *loop) finish() {
	l.ending.Store(true)
	check(l.T, l.group.Wait())
}

// keepGetting repeats a query that must always give one number.
func (r sqlReader) keepGetting(goroutines int, query string, want int) *loop {
	return r.startLoop(goroutines, func(ctx context.Context, _ int) error {
		got, err := codec.Collect(cache.Query[int](ctx, r.client.Caches(), query))
		return unless(err == nil && slices.Equal(got, []int{want}), "%s: got %v, %v, want %d", query, got, err, want)
	})
}

func (r sqlReader) wholeTransactions() {
	const accounts = 6
	for _, table := range []string{"debit", "credit"} {
		r.exec("CREATE TABLE " + table + " (id INT PRIMARY KEY, n INT)")
		r.exec("INSERT INTO "+table+" SELECT range, 0 FROM range(?)", accounts)
	}
	debit, credit := r.open("debit"), r.open("credit")
	writers := r.startLoop(2, func(ctx context.Context, round int) error {
		id, add := round%accounts, []cache.Op{cache.Add("n", 1)}
		_, err := cache.Transact(ctx, debit, id, func(tx *cache.Tx) (struct{}, error) {
			_, first := debit.In(tx).Operate(ctx, id, add)
			_, second := credit.In(tx).Operate(ctx, id, add)
			return struct{}{}, errors.Join(first, second)
		})
		return err
	})
	collocated := r.keepGetting(1, "SELECT count(*) FROM debit d JOIN credit c USING (id) WHERE d.n = c.n", accounts)
	gathered := r.keepGetting(1, "SELECT count(*) FROM (FROM debit) d JOIN (FROM credit) c USING (id, n)", accounts)
	collocated.awaitRounds(30)
	gathered.awaitRounds(10)
	writers.awaitRounds(30)
	writers.finish()
	r.want("SELECT sum(n) FROM credit", fmt.Sprintf("[%d]", writers.rounds.Load()))
}

func (r sqlReader) runaway() {
	const endless = "SELECT max(hash(a.id, b.id, c.id, d.id)) FROM spread a, copy b, copy c, copy d"
	r.script(
		"CREATE TABLE spread (id INT PRIMARY KEY)", "INSERT INTO spread FROM range(2000)",
		"CREATE TABLE copy (id INT PRIMARY KEY) WITH (replicated = true)", "INSERT INTO copy FROM range(2000)",
	)
	wantContains(r.T, queryError[any](r.T, r.grid, endless, cache.Timeout(300*time.Millisecond)), "300ms")
	ctx, cancel := context.WithCancel(deadline(r.T))
	defer time.AfterFunc(300*time.Millisecond, cancel).Stop()
	_, err := r.client.Caches().Exec(ctx, endless)
	wantError(r.T, err, context.Canceled)
	for _, node := range r.Nodes {
		await(r.T, "node "+node.Name+" to stop computing", func() bool { return !computing(node) })
	}
	r.want("SELECT count(*) FROM spread JOIN copy USING (id)", "[2000]")
}

// computing reports whether one of a node's threads wants a processor, which does not depend on getting one.
func computing(node *testbed.Node) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", node.PID())) // the pattern is well formed
	return slices.ContainsFunc(threads, func(path string) bool {
		stat, _ := os.ReadFile(path) // the thread may have ended
		return bytes.Contains(stat, []byte(") R "))
	})
}

// death has queries that spend nearly all their time in fragments, so the victim dies with some.
func (r sqlReader) death() {
	const heavy = "SELECT count(*) FROM load a JOIN load b ON a.k = b.k WHERE hash(a.id, b.id) <> 1"
	r.script(
		"CREATE TABLE load (k INT, id INT, PRIMARY KEY (k, id)) WITH (affinity_key = 'k')",
		"INSERT INTO load SELECT range % 20, range FROM range(6000)",
	)
	victim := r.Nodes[2]
	wantContains(r.T, r.explain("ANALYZE "+heavy), victim.Name+" sent 1 row")
	queries := r.keepGetting(4, heavy, 20*300*300)
	queries.awaitRounds(4)
	victim.Kill()
	queries.awaitRounds(12)
}

func (r sqlReader) restoreAndRestart() {
	check(r.T, r.client.Caches().CreateNamespace(deadline(r.T), cache.Namespace{Name: "kept", Partitions: 2}))
	r.script(
		"CREATE TABLE kept.bill (id INT, shop INT, sum DECIMAL(5,2) NOT NULL DEFAULT 1.5, PRIMARY KEY (id, shop)) WITH (affinity_key = 'shop')",
		"CREATE INDEX bill_by_sum ON kept.bill (sum)",
		"INSERT INTO kept.bill SELECT range, range % 3, range FROM range(50)",
	)
	described := must[string](r.T)(r.rows("DESCRIBE kept.bill"))
	wantKept := func() {
		const indexed = "SELECT id, shop, sum::VARCHAR FROM kept.bill WHERE sum = 7"
		r.want("DESCRIBE kept.bill", described)
		r.want("SELECT count(*) FROM kept.bill", "[50]")
		r.want(indexed, `[7,1,"7.00"]`)
		wantContains(r.T, r.explain(indexed), "through index bill_by_sum")
	}
	wantKept()
	var saved bytes.Buffer
	must[client.BackupSummary](r.T)(r.client.Backup(deadline(r.T), &saved))
	r.script("DROP TABLE kept.bill", "CREATE TABLE kept.bill (id TEXT PRIMARY KEY)", "FROM kept.bill")
	must[client.BackupSummary](r.T)(r.client.Restore(deadline(r.T), bytes.NewReader(saved.Bytes()), client.RestoreOptions{Replace: true}))
	wantKept()
	r.Nodes[0].Kill()
	r.restart(r.T, r.Nodes[0])
	wantKept()
}
