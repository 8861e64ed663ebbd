package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/task"
)

func (g *grid) visit(t *testing.T, task client.Task[[]probe.Visit, []probe.Found], visits []probe.Visit, opts ...client.RunOption) *client.Run[[]probe.Found] {
	t.Helper()
	return must[*client.Run[[]probe.Found]](t)(client.Submit(deadline(t), g.probe, task, visits, opts...))
}

func callsNearData(t *testing.T, g *grid) {
	ctx := deadline(t)
	students := newCache[probe.Counter](t, g, "students", cache.Config{})
	fill(t, students, 100)
	visits, owners := make([]probe.Visit, 100), map[string]int{}
	for id := range visits {
		visits[id] = probe.Visit{Cache: "students", Key: fmt.Sprint(id)}
		found := must[probe.Found](t)(client.CallNear(ctx, g.probe, probe.Look, "students", id, visits[id]))
		wantEqual(t, "call", found, probe.Found{Node: owner(t, students, id), N: id, Scanned: id, Attempt: 1})
		owners[found.Node]++
	}
	wantEqual(t, "owners", len(owners), 3)

	run := g.visit(t, probe.LookNear, visits)
	for id, found := range must[[]probe.Found](t)(run.Wait(ctx)) {
		wantEqual(t, "job's node", found.Node, owner(t, students, id))
	}
	wantEqual(t, "share read locally", status(t, run).LocalShare, 1)

	// Away from the owners, the gets travel.
	run = g.visit(t, probe.LookNear, visits, client.Prefer("_only_nodes:zone:west"))
	for _, found := range must[[]probe.Found](t)(run.Wait(ctx)) {
		wantEqual(t, "preferred node", found.Node, "c")
	}
	if share := status(t, run).LocalShare; share <= 0 || share >= 1 {
		t.Errorf("the share read locally is %v", share)
	}
	_, err := client.CallNear(ctx, g.probe, probe.Look, "nobody", 1, probe.Visit{})
	wantError(t, err, cache.ErrNoCache)

	// A call gets its record along with it, which must not hide what happens afterwards, nor stand in for another.
	reread := func(near, id int) string {
		return fmt.Sprint(must[[]int](t)(client.CallNear(ctx, g.probe, probe.Reread, "students", near, visits[id])))
	}
	for id := range 20 {
		wantEqual(t, "rereading", reread(id, id), fmt.Sprint([]int{id, id + 1, -1}))
		wantEqual(t, "rereading what was absent", reread(id, id), "[-1 1 -1]")
		wantEqual(t, "rereading another", reread(id, 50+id), fmt.Sprint([]int{50 + id, 51 + id, -1}))
	}
}

func exactlyOnce(t *testing.T, g *grid) {
	ctx := deadline(t)
	c := newCache[probe.Counter](t, g, "tally", cache.Config{})
	found := must[[]probe.Found](t)(g.visit(t, probe.Pay, []probe.Visit{{Cache: "tally", Key: "paid"}, {Cache: "tally", Key: "paid too"}}).Wait(ctx))
	wantEqual(t, "what the second attempts saw", fmt.Sprint(found[0].N, found[1].N), "2 2")

	// The same lines in two files are different records.
	text := strings.Repeat("step\n", 200) + "stumble\n"
	run, err := client.SubmitRows(ctx, g.probe, probe.Tally, client.From(writeFile(t, "a", text), writeFile(t, "a", text)))
	check(t, err)
	check(t, run.Wait(ctx))
	wantEqual(t, "retries", status(t, run).Retries, 2)
	wantEqual(t, "records", fmt.Sprint(collect(t, c.Scan(ctx))), "map[paid:{2} paid too:{2} step:{400} stumble:{2}]")
}

func cacheToCache(t *testing.T, g *grid) {
	ctx := deadline(t)
	run := func(task client.RowTask[task.Entry[string, int]], source string, opts ...client.RunOption) error {
		run, err := client.SubmitRows(ctx, g.probe, task, client.From(source), opts...)
		check(t, err)
		if err = run.Wait(ctx); err == nil && strings.HasPrefix(source, "cache:") {
			wantEqual(t, "share read locally", status(t, run).LocalShare, 1)
		}
		return err
	}
	check(t, run(probe.Count, writeFile(t, "in", "a b a"), client.ToCache("words")))
	c := must[*cache.Cache[int]](t)(client.OpenCache[int](ctx, g.client, "words"))
	expect := func(want string) {
		t.Helper()
		wantEqual(t, "records", fmt.Sprint(collect(t, c.Scan(ctx))), want)
	}
	expect("map[a:2 b:1]")
	check(t, run(probe.Double, "cache:words", client.ToCache("words")))
	expect("map[a:4 b:2]")
	check(t, run(probe.Count, writeFile(t, "in", "b c"), client.MergeIntoCache("words")))
	expect("map[a:4 b:1 c:1]")

	wantContains(t, fmt.Sprint(run(probe.Count, writeFile(t, "in", "d "+strings.Repeat("z", 2000)), client.MergeIntoCache("words"))), "row 2", "limit")
	wantContains(t, fmt.Sprint(run(probe.Double, "cache:students", client.ToCache("words"))), "cache students, key")
	expect("map[a:4 b:1 c:1]")
	check(t, run(probe.Count, writeFile(t, "in", ""), client.ToCache("words")))
	expect("map[]")
}

// keyOn returns a key that a node owns.
func keyOn(t *testing.T, c *counters, node string) string {
	for i := 0; ; i++ {
		if owner(t, c, i) == node {
			return fmt.Sprint(i)
		}
	}
}

func smallNamespace(t *testing.T, g *grid) *counters {
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 6}))
	return newCache[probe.Counter](t, g, "c", cache.Config{})
}

func TestJobsAndWritersFollowTheDataToABackup(t *testing.T) {
	t.Parallel()
	g, s, ctx := startGrid(t, "", "", ""), newStage(t), deadline(t)
	c := smallNamespace(t, g)
	fill(t, c, 100)
	key := keyOn(t, c, "c")
	visit := []probe.Visit{{Cache: "c", Key: key, Dir: string(s), Gate: "open"}}
	before := get(t, c, key).N
	paying := g.visit(t, probe.Pay, visit)
	s.await(t, "paid.c.1", 1)

	// Writers go on through the death. Each write takes effect once.
	var acknowledged atomic.Int64
	var killed atomic.Bool
	var writers errgroup.Group
	for w := range 12 {
		writers.Go(func() error {
			for after := 0; after < 5; {
				switch _, err := c.Operate(ctx, fmt.Sprint("sum", w), []cache.Op{cache.Add("n", 1)}); {
				case err != nil:
					return err
				case acknowledged.Add(1) > 0 && killed.Load():
					after++
				}
			}
			return nil
		})
	}
	await(t, "some writes", func() bool { return acknowledged.Load() > 100 })
	g.Nodes[2].Kill()
	killed.Store(true)
	check(t, writers.Wait())
	var sum int64
	for w := range 12 {
		sum += int64(get(t, c, fmt.Sprint("sum", w)).N)
	}
	wantEqual(t, "sum", sum, acknowledged.Load())

	wantEqual(t, "paid once by each transaction", must[[]probe.Found](t)(paying.Wait(ctx))[0].N, before+2)
	s.open(t, "open")
	run := g.visit(t, probe.LookNear, visit)
	wantEqual(t, "job", must[[]probe.Found](t)(run.Wait(ctx))[0], probe.Found{Node: owner(t, c, key), N: before + 2, Scanned: before + 2, Attempt: 1})
	wantEqual(t, "share read locally", status(t, run).LocalShare, 1)

	// The node takes its partitions back.
	check(t, g.Nodes[2].Start())
	await(t, "the old owner's return", func() bool { return owner(t, c, key) == "c" })
	wantEqual(t, "record", get(t, c, key).N, before+2)
}

func TestFrozenOwnerNeverAnswersWithTheOldValue(t *testing.T) {
	t.Parallel()
	g, s, ctx := startGrid(t, "", "", ""), newStage(t), deadline(t)
	c := smallNamespace(t, g)
	key := keyOn(t, c, "c")
	put(t, c, key, probe.Counter{N: 1})

	// The job's process is not frozen, so its read lies ready when the node wakes.
	onC := must[*client.Client](t)(g.Nodes[2].Connect(ctx))
	defer onC.Close()
	stale := must[*counters](t)(client.OpenCache[probe.Counter](ctx, onC, "c"))
	wantEqual(t, "before", get(t, stale, key).N, 1)
	plugin := must[*client.Plugin](t)(onC.Plugin(ctx, g.probe.Hash()))
	inJob := client.CallNearAsync(ctx, plugin, probe.Look, "c", key, probe.Visit{Cache: "c", Key: key, Dir: string(s), Gate: "open"})
	s.await(t, "look.c.1", 1)
	g.Nodes[2].Freeze()
	await(t, "another owner", func() bool { return len(g.client.Nodes()) == 2 })
	put(t, c, key, probe.Counter{N: 2})
	s.open(t, "open")
	waiting := stale.GetAsync(ctx, key)
	g.Nodes[2].Thaw()

	wantEqual(t, "a get", must[probe.Counter](t)(waiting.Wait(ctx)).N, 2)
	found := must[probe.Found](t)(inJob.Wait(ctx))
	wantEqual(t, "a job", fmt.Sprint(found.N, found.Scanned), "2 2")
	wantEqual(t, "a later write", put(t, stale, key, probe.Counter{N: 3}).Generation > 0, true)
	wantEqual(t, "a later get", get(t, c, key).N, 3)
}

func TestRecordsSurviveRestarts(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"lone": {""}, "cluster": {"", "", ""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, ctx := startGrid(t, flags...), deadline(t)
			c := smallNamespace(t, g)
			check(t, g.client.Caches().CreateNamespace(ctx, cache.Namespace{Name: "ram", Partitions: 1, Memory: true}))
			ram := newCache[probe.Counter](t, g, "ram.c", cache.Config{})
			fill(t, c, 100)
			fill(t, ram, 100)
			wantEqual(t, "deleted", must[bool](t)(c.Delete(ctx, 7)), true)
			generation := put(t, c, 8, probe.Counter{N: 88}).Generation
			watcher := must[*cache.Watcher[probe.Counter]](t)(ram.Watch(ctx))
			defer watcher.Close()

			g.Stop()
			for _, node := range g.Nodes {
				check(t, node.Start())
			}
			check(t, g.AwaitReady())
			all := collect(t, c.Scan(ctx))
			if _, back := all["7"]; back || len(all) != 99 || all["8"].N != 88 {
				t.Errorf("after a restart of every node: %v", all)
			}
			wantEqual(t, "the generation rises", put(t, c, 8, probe.Counter{}, cache.IfGeneration(generation)).Generation > generation, true)
			put(t, ram, "new", probe.Counter{N: 1})
			wantEqual(t, "in memory", fmt.Sprint(collect(t, ram.Scan(ctx))), "map[new:{1}]")
			var last error
			for _, last = range watcher.Changes() {
				continue
			}
			wantError(t, last, cache.ErrReplaced)
		})
	}
}

func TestDiskUseStaysBounded(t *testing.T) {
	t.Parallel()
	g, ctx := startGrid(t, ""), deadline(t)
	check(t, g.client.Caches().CreateNamespace(ctx, cache.Namespace{Name: "default", Partitions: 1}))
	c := newCache[string](t, g, "c", cache.Config{})
	value := strings.Repeat("v", 10_000)
	for round := range 150 { // 150 MB through 1 MB of records
		b := c.Batch()
		for i := range 100 {
			b.Put(round%2*100+i, value)
			b.Delete((round+1)%2*100 + i)
		}
		_, err := b.Run(ctx)
		check(t, err)
	}
	var used int64
	check(t, filepath.WalkDir(g.Nodes[0].Home, func(path string, d fs.DirEntry, err error) error {
		if err == nil && (strings.Contains(path, "views") || strings.Contains(path, "KV_GRID_")) {
			if info, err := d.Info(); err == nil {
				used += info.Size()
			}
		}
		return nil // files come and go
	}))
	if used == 0 || used > 30<<20 {
		t.Errorf("1 MB of records take %d bytes", used)
	}
}
