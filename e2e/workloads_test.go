package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/codec"
)

// workloads is what a cluster does during the fault suite, through a client on each node.
type workloads struct {
	*traffic
	onDisk, inMemory *history
	memoryLost       sync.RWMutex // held while a namespace in memory may lose its records
	bank             *bank
}

func startWorkloads(t *testing.T, g *grid) *workloads {
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 6}))
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "memory", Partitions: 2, Memory: true}))
	w := &workloads{
		traffic:  newTraffic(t),
		onDisk:   newHistory(newCache[probe.Counter](t, g, "disk", cache.Config{})),
		inMemory: newHistory(newCache[probe.Counter](t, g, "memory.c", cache.Config{})),
		bank:     newBank(t, g),
	}
	for _, n := range g.Nodes {
		c := must[*client.Client](t)(n.Connect(deadline(t)))
		t.Cleanup(c.Close)
		w.useCaches(c)
	}
	path, counted := corpus(t)
	check(t, g.client.PutDataset(deadline(t), "corpus", client.From(path)))
	w.repeat("flow", 2*time.Second, func(ctx context.Context) error { return runFlow(ctx, g.probe, counted) })
	w.repeat("shuffle", 700*time.Millisecond, func(ctx context.Context) error { return countWords(ctx, g.probe, counted) })
	w.repeat("run", 700*time.Millisecond, func(ctx context.Context) error { return runJobs(ctx, g.probe, 300) })
	w.repeat("audit", 300*time.Millisecond, w.bank.audit)
	w.repeat("record function", 100*time.Millisecond, func(ctx context.Context) error { return w.bank.invoke(ctx, g.probe) })
	w.flow()
	return w
}

func (w *workloads) useCaches(c *client.Client) {
	open := func(name string) *counters {
		return must[*counters](w.t)(client.OpenCache[probe.Counter](deadline(w.t), c, name))
	}
	disk, memory, accounts, ledger := open("disk"), open("memory.c"), open("accounts"), open("ledger")
	for range 3 {
		w.repeat("on disk", 60*time.Millisecond, func(ctx context.Context) error { return w.onDisk.act(ctx, disk) })
	}
	w.repeat("in memory", 60*time.Millisecond, func(ctx context.Context) error {
		w.memoryLost.RLock()
		defer w.memoryLost.RUnlock()
		return w.inMemory.act(ctx, memory)
	})
	w.repeat("transaction", 100*time.Millisecond, func(ctx context.Context) error { return w.bank.transfer(ctx, accounts, ledger) })
}

// withoutMemory does something that a namespace in memory is not meant to survive.
func (w *workloads) withoutMemory(do func()) {
	w.memoryLost.Lock()
	defer w.memoryLost.Unlock()
	w.inMemory.check(w.t)
	w.inMemory.checkKept(w.t)
	clear(w.inMemory.final)
	do()
}

func (w *workloads) checkHistory() {
	w.onDisk.check(w.t)
	w.inMemory.check(w.t)
}

func (w *workloads) finish() {
	w.stop()
	w.checkHistory()
	w.onDisk.checkKept(w.t)
	w.inMemory.checkKept(w.t)
	w.bank.close(w.t)
	w.t.Logf("checked %d operations, %d transactions and %d shuffles",
		w.onDisk.checked+w.inMemory.checked, w.bank.transfers.Load()+w.bank.invocations.Load(), w.rounds[len(w.rounds)-4].Load())
}

// countWords compares a shuffle with the sequential count.
func countWords(ctx context.Context, plugin *client.Plugin, want string) error {
	run, err := client.SubmitRows(ctx, plugin, probe.Count, client.From("dataset:corpus"))
	if err != nil {
		return err
	}
	var got strings.Builder
	for row, err := range run.Rows(ctx) {
		if err != nil {
			return err
		}
		fmt.Fprintf(&got, "{\"key\":%q,\"value\":%d}\n", row.Key, row.Value)
	}
	final, err := run.Status(ctx)
	return cmp.Or(err, unless(got.String() == want && final.Counters["lines"] == corpusLines, "%d bytes of %d, from %d lines", got.Len(), len(want), final.Counters["lines"]))
}

// runFlow has a count, a join that checks it, and a filter pass their rows on.
func runFlow(ctx context.Context, plugin *client.Plugin, counted string) error {
	run, err := client.SubmitRows(ctx, plugin, probe.Twice, client.From("dataset:corpus"))
	if err != nil {
		return err
	}
	words, err := codec.Collect(run.Rows(ctx))
	final, unknown := run.Status(ctx)
	return cmp.Or(err, unknown, unless(len(words) == repeatedWords(counted) && final.Counters["lines"] == 2*corpusLines,
		"%d words, from %d lines", len(words), final.Counters["lines"]))
}

func repeatedWords(counted string) int {
	return strings.Count(counted, "\n") - strings.Count(counted, ":1}")
}

const branches, accountsPerBranch = 4, 3

// A bank moves money between the accounts of a branch, whose sum stays zero, and counts each move in another cache.
type bank struct {
	accounts, ledger       *counters
	transfers, invocations atomic.Int64
	accountsSeen           int // by the last audit
}

func newBank(t *testing.T, g *grid) *bank {
	return &bank{
		accounts: newCache[probe.Counter](t, g, "accounts", cache.Config{Key: []string{"branch", "id"}, Affinity: "branch"}),
		ledger:   newCache[probe.Counter](t, g, "ledger", cache.Config{}),
	}
}

func (b *bank) transfer(ctx context.Context, accounts, ledger *counters) error {
	branch, from, amount := rand.IntN(branches), rand.IntN(accountsPerBranch), 1+rand.IntN(100)
	_, err := cache.Transact(ctx, accounts, branch, func(tx *cache.Tx) (bool, error) {
		_, paid := accounts.In(tx).Operate(ctx, []int{branch, from}, []cache.Op{cache.Add("n", -amount)})
		_, got := accounts.In(tx).Operate(ctx, []int{branch, (from + 1) % accountsPerBranch}, []cache.Op{cache.Add("n", amount)})
		_, counted := ledger.In(tx).Operate(ctx, branch, []cache.Op{cache.Add("n", 1)})
		return true, errors.Join(paid, got, counted)
	})
	b.transfers.Add(1)
	return err
}

func (b *bank) invoke(ctx context.Context, plugin *client.Plugin) error {
	n, err := client.Invoke(ctx, plugin, probe.Bump, "ledger", "invocations", 1)
	return cmp.Or(err, unless(int64(n) == b.invocations.Add(1), "call %d gave %d", b.invocations.Load(), n))
}

// audit must find no transaction half done and no account gone, on whichever copies it reads.
func (b *bank) audit(ctx context.Context) error {
	sums, accounts := map[string]int{}, 0
	for record, err := range b.accounts.Scan(ctx, cache.Prefer(fmt.Sprint(rand.Int()))) {
		if err != nil {
			return err
		}
		sums[record.Key[0]] += record.Value.N
		accounts++
	}
	if accounts < b.accountsSeen {
		return unless(false, "%d accounts, after %d", accounts, b.accountsSeen)
	}
	b.accountsSeen = accounts
	return unless(!slices.ContainsFunc(slices.Collect(maps.Values(sums)), func(sum int) bool { return sum != 0 }), "the branches have %v", sums)
}

func (b *bank) close(t *testing.T) {
	counted := 0
	for branch := range branches {
		counted += get(t, b.ledger, branch).N
	}
	wantEqual(t, "transactions", int64(counted), b.transfers.Load())
	check(t, b.audit(deadline(t)))
}
