package e2e

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
)

type counters = cache.Cache[probe.Counter]

// TestCaches has one cluster go through what caches do while all its nodes are well.
func TestCaches(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "--label zone=east", "--label zone=east", "--label zone=west")
	for _, c := range []struct {
		name string
		run  func(*testing.T, *grid)
	}{
		{"any text is a key, which a NATS client can read", anyKey},
		{"operations agree with a model", agreesWithModel},
		{"lists and maps", listsAndMaps},
		{"64 writers add up exactly", exactCounter},
		{"scans see whole transactions", wholeTransactions},
		{"a write is seen at once everywhere", writesAreSeen},
		{"expiry", expiry},
		{"clear and drop", clearAndDrop},
		{"preferences", preferences},
		{"watch", watchChanges},
		{"large records and batches", largeRecords},
		{"transactions refuse what they cannot do", transactionLimits},
		{"calls go to the owner", callsNearData},
		{"a job's transactions take effect once", exactlyOnce},
		{"MapReduce from and to caches", cacheToCache},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, g) })
	}
}

func newCache[T any](t *testing.T, g *grid, name string, config cache.Config) *cache.Cache[T] {
	t.Helper()
	check(t, g.client.Caches().Create(deadline(t), name, config))
	return must[*cache.Cache[T]](t)(client.OpenCache[T](deadline(t), g.client, name))
}

// fill puts the records 0 to n-1, each holding its key.
func fill(t *testing.T, c *counters, n int) {
	t.Helper()
	loader := c.Loader(deadline(t))
	for i := range n {
		check(t, loader.Put(i, probe.Counter{N: i}))
	}
	check(t, loader.Close())
}

func collect[T any](t *testing.T, records iter.Seq2[cache.Record[T], error]) map[string]T {
	t.Helper()
	all := map[string]T{}
	for record, err := range records {
		check(t, err)
		if _, twice := all[record.Key.String()]; twice {
			t.Fatalf("key %s came twice", record.Key)
		}
		all[record.Key.String()] = record.Value
	}
	return all
}

func put[T any](t *testing.T, c *cache.Cache[T], key any, value T, opts ...cache.Option) cache.Header {
	t.Helper()
	return must[cache.Header](t)(c.Put(deadline(t), key, value, opts...))
}

func get[T any](t *testing.T, c *cache.Cache[T], key any, opts ...cache.Option) T {
	t.Helper()
	return must[T](t)(c.Get(deadline(t), key, opts...))
}

func owner[T any](t *testing.T, c *cache.Cache[T], key any) string {
	t.Helper()
	return must[cache.Location](t)(c.Locate(deadline(t), key)).Owner
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func anyKey(t *testing.T, g *grid) {
	c := newCache[probe.Counter](t, g, "keys *>", cache.Config{})
	js := must[nats.JetStreamContext](t)(plainNATS(t, g.Nodes[1].Listen, g.Token).JetStream())
	keys := []string{"", "=", "=3D", "a.b", "*", ">", "a b\r\nPUB x", "ключ", "\xff\x00", "5", "005", strings.Repeat("é", 512)}
	want := map[string]probe.Counter{}
	for i, key := range keys {
		header := put(t, c, key, probe.Counter{N: i})
		want[key] = probe.Counter{N: i}

		at := must[cache.Location](t)(c.Locate(deadline(t), key))
		var entry nats.KeyValueEntry
		await(t, "a replica to have the entry", func() bool {
			entry, _ = must[nats.KeyValue](t)(js.KeyValue(at.Bucket)).Get(at.Entry)
			return entry != nil
		})
		var fields map[string]int
		check(t, msgpack.Unmarshal(entry.Value(), &fields))
		wantEqual(t, "as read by NATS", fmt.Sprint(fields["n"], entry.Revision()), fmt.Sprint(i, header.Generation))
	}
	wantEqual(t, "scanned", maps.Equal(collect(t, c.Scan(deadline(t))), want), true)
	wantEqual(t, "by an integer", get(t, c, int32(5)), want["5"])
	_, err := c.Get(deadline(t), strings.Repeat("k", 1025))
	wantContains(t, fmt.Sprint(err), "limit of 1024")
}

func listsAndMaps(t *testing.T, g *grid) {
	c := newCache[cache.Fields](t, g, "bins", cache.Config{})
	put(t, c, 1, cache.Fields{"m": map[string]int{"a": 90, "b": 50, "c": 10}, "l": []int{0, 1, 2}})
	m, l, all := cache.Map("m"), cache.List("l"), cache.RankRange(0, cache.ToEnd)
	results := must[[]cache.Result](t)(c.Operate(deadline(t), 1, []cache.Op{
		m.Put("b", 100), m.Increment("c", 100), m.Get(all), l.Get(all), l.Increment(0, 1), l.Insert(0, 3),
	}))
	wantEqual(t, "results", fmt.Sprint(results[2:]), `[[{"key":"a","value":90},{"key":"b","value":100},{"key":"c","value":110}] [0,1,2] 1 4]`)
	wantEqual(t, "stored", fmt.Sprint(get(t, c, 1, cache.Select("l"))), "map[l:[3 1 1 2]]")

	_, err := c.Operate(deadline(t), 1, []cache.Op{l.Append(9), l.Get(cache.ByIndex(99))})
	wantContains(t, fmt.Sprint(err), "99")
	wantEqual(t, "after a failure", fmt.Sprint(get(t, c, 1)["l"]), "[3 1 1 2]")
}

func exactCounter(t *testing.T, g *grid) {
	const writers, rounds = 64, 20
	newCache[probe.Counter](t, g, "counter", cache.Config{})
	ctx := deadline(t)
	var handles []*counters
	for _, node := range g.Nodes {
		conn := must[*client.Client](t)(node.Connect(ctx))
		defer conn.Close()
		handles = append(handles, must[*counters](t)(client.OpenCache[probe.Counter](ctx, conn, "counter")))
	}
	var group errgroup.Group
	for w := range writers {
		c := handles[w%len(handles)]
		group.Go(func() (err error) {
			for i := 0; i < rounds && err == nil; i++ {
				switch {
				case i > 0:
					_, err = c.Operate(ctx, "total", []cache.Op{cache.Add("n", 1)})
				case w%2 == 0:
					_, err = client.Invoke(ctx, g.probe, probe.Bump, "counter", "total", 1)
				default:
					err = addByGeneration(ctx, c)
				}
			}
			return err
		})
	}
	check(t, group.Wait())
	wantEqual(t, "total", get(t, handles[0], "total").N, writers*rounds)
}

func addByGeneration(ctx context.Context, c *counters) error {
	for {
		record, err := c.GetRecord(ctx, "total")
		if err == nil || errors.Is(err, cache.ErrNotFound) {
			_, err = c.Put(ctx, "total", probe.Counter{N: record.Value.N + 1}, cache.IfGeneration(record.Generation))
		}
		if !errors.Is(err, cache.ErrConflict) {
			return err
		}
	}
}

// move takes 1 from one account of a bank to another.
func move(ctx context.Context, c *counters, bank, from, to int) error {
	_, err := cache.Transact(ctx, c, bank, func(tx *cache.Tx) (struct{}, error) {
		_, taken := c.In(tx).Operate(ctx, []int{bank, from}, []cache.Op{cache.Add("n", -1)})
		_, given := c.In(tx).Operate(ctx, []int{bank, to}, []cache.Op{cache.Add("n", 1)})
		return struct{}{}, errors.Join(taken, given)
	})
	return err
}

func wholeTransactions(t *testing.T, g *grid) {
	const banks, accounts = 3, 8
	c := newCache[probe.Counter](t, g, "accounts", cache.Config{Key: []string{"bank", "account"}, Affinity: "bank"})
	for i := range banks * accounts {
		put(t, c, []int{i / accounts, i % accounts}, probe.Counter{N: 100})
	}
	ctx, stop := context.WithCancel(deadline(t))
	var writers errgroup.Group
	for w := range 4 * banks {
		writers.Go(func() (err error) {
			for i := 0; err == nil && ctx.Err() == nil; i++ {
				err = move(context.WithoutCancel(ctx), c, w%banks, (i+w)%accounts, (i*3+1)%accounts)
			}
			return err
		})
	}
	states := map[string]bool{}
	for i := range 60 {
		// Two of the three nodes scan as backups, whose feeds skip what has been overwritten.
		all := collect(t, c.Scan(ctx, cache.Prefer("_only_nodes:"+g.Nodes[i%3].Name)))
		sums := make([]int, banks)
		for key, account := range all {
			sums[key[1]-'0'] += account.N
		}
		if states[fmt.Sprint(all)] = true; len(all) != banks*accounts || slices.Min(sums) != 100*accounts || slices.Max(sums) != 100*accounts {
			t.Errorf("scan %d saw %d accounts, with the sums %v", i, len(all), sums)
		}
	}
	stop()
	check(t, writers.Wait())
	if len(states) < 10 {
		t.Errorf("the scans saw only %d states, so they did not meet the writers", len(states))
	}
}

func writesAreSeen(t *testing.T, g *grid) {
	for name, config := range map[string]cache.Config{"fresh": {}, "fresh everywhere": {Replicated: true}} {
		c := newCache[probe.Counter](t, g, name, config)
		for n := range 40 {
			put(t, c, "k", probe.Counter{N: n})
			visit := probe.Visit{Cache: name, Key: "k", Prefer: []string{"", "_only_local"}[n%2]}
			for node, found := range must[map[string]probe.Found](t)(client.Broadcast(deadline(t), g.probe, probe.Look, visit)) {
				if found.N != n || found.Scanned != n {
					t.Fatalf("%s: after writing %d, node %s found %+v", name, n, node, found)
				}
			}
		}
	}
}

func expiry(t *testing.T, g *grid) {
	ctx := deadline(t)
	check(t, g.client.Caches().CreateNamespace(ctx, cache.Namespace{Name: "brief", Partitions: 2, Memory: true, TTL: 20 * time.Millisecond}))
	c := newCache[probe.Counter](t, g, "brief.c", cache.Config{})
	watcher := must[*cache.Watcher[probe.Counter]](t)(c.Watch(ctx))
	defer watcher.Close()

	// Each record is rewritten at about the time that it expires.
	for i := range 40 {
		expires := put(t, c, i, probe.Counter{}).Expires
		time.Sleep(time.Until(expires.Add(time.Duration(i%5-2) * time.Millisecond)))
		put(t, c, i, probe.Counter{N: 1}, cache.NeverExpire())
	}
	put(t, c, "last", probe.Counter{})
	await(t, "the record to expire", func() bool { return !must[bool](t)(c.Exists(ctx, "last")) })
	wantEqual(t, "records on a backup", len(collect(t, c.Scan(ctx, cache.Prefer("_only_nodes:b")))), 40)
	for change, err := range watcher.Changes() {
		if check(t, err); change.Deleted && change.Key[0] == "last" {
			break // its owner has deleted it
		}
	}
	wantEqual(t, "records", must[cache.Size](t)(c.Size(ctx)).Records, 40)
}

func clearAndDrop(t *testing.T, g *grid) {
	ctx, catalog := deadline(t), g.client.Caches()
	c, other := newCache[probe.Counter](t, g, "cleared", cache.Config{}), newCache[probe.Counter](t, g, "untouched", cache.Config{})
	fill(t, c, 200)
	fill(t, other, 200)
	before := must[cache.Header](t)(c.Header(ctx, 7))
	wantEqual(t, "on a backup", len(collect(t, c.Scan(ctx, cache.Prefer("_only_nodes:c")))), 200)

	// A scan that a clear overtakes says so.
	var last error
	for _, last = range c.Scan(ctx) {
		if last == nil {
			check(t, catalog.Clear(ctx, "default.cleared"))
		}
	}
	wantError(t, last, cache.ErrReplaced)
	wantEqual(t, "on a backup, after clearing", len(collect(t, c.Scan(ctx, cache.Prefer("_only_nodes:c")))), 0)
	wantEqual(t, "the other cache", len(collect(t, other.Scan(ctx, cache.Prefer("_only_nodes:c")))), 200)
	if after := put(t, c, 7, probe.Counter{}, cache.IfAbsent()); after.Generation <= before.Generation {
		t.Errorf("the generation went from %d to %d", before.Generation, after.Generation)
	}

	wantError(t, catalog.Create(ctx, "cleared", cache.Config{Replicated: true}), cache.ErrExists)
	check(t, catalog.Drop(ctx, "cleared"))
	_, err := c.Put(ctx, 7, probe.Counter{})
	wantError(t, err, cache.ErrNoCache)
	newCache[probe.Counter](t, g, "cleared", cache.Config{Key: []string{"a", "b"}})
	_, err = c.Get(ctx, 7)
	wantError(t, err, cache.ErrNoCache)
}

func preferences(t *testing.T, g *grid) {
	ctx := deadline(t)
	check(t, g.client.Caches().CreateNamespace(ctx, cache.Namespace{Name: "single", Partitions: 6, Replicas: 1}))
	c := newCache[probe.Counter](t, g, "single.c", cache.Config{})
	owners := map[string]bool{}
	for key := range 60 {
		owners[owner(t, c, key)] = true
	}
	wantEqual(t, "owners of single replicas", len(owners), 3)
	fill(t, c, 8)
	some, others := collect(t, c.Scan(ctx, cache.Prefer("_shards:0,1"))), collect(t, c.Scan(ctx, cache.Prefer("_shards:2,3,4,5|_local")))
	wantEqual(t, "records in the two parts", len(some)+len(others), 8)
	maps.Copy(others, some)
	wantEqual(t, "different records", len(others), 8)
	wantEqual(t, "with nodes that lack some", len(collect(t, c.Scan(ctx, cache.Prefer("_prefer_nodes:a")))), 8)
	wantEqual(t, "filtered", fmt.Sprint(collect(t, c.Scan(ctx, cache.Where(cache.Gt("n", 5)), cache.Where(cache.Ne("n", 7))))), "map[6:{6}]")

	for prefer, want := range map[string]string{
		"_only_nodes:nobody": "no copy of partitions [0 1 2 3 4 5]",
		"_shards:6":          "no partition 6",
		"_primary":           "unknown preference",
	} {
		for _, err := range c.Scan(ctx, cache.Prefer(prefer)) {
			wantContains(t, fmt.Sprint(err), want)
		}
	}
}

func watchChanges(t *testing.T, g *grid) {
	ctx, s := deadline(t), newStage(t)
	c := newCache[probe.Counter](t, g, "watched", cache.Config{})
	put(t, c, "old", probe.Counter{})
	watcher := must[*cache.Watcher[probe.Counter]](t)(c.Watch(ctx))
	defer watcher.Close()
	inJob := client.CallAsync(ctx, g.probe, probe.Await, probe.Visit{Cache: "watched", Dir: string(s)})
	s.await(t, "watching.*", 1)
	next, stop := iter.Pull2(watcher.Changes())
	defer stop()
	expect := func(want string) {
		change, err, _ := next()
		check(t, err)
		wantEqual(t, "change", fmt.Sprint(change.Key, " ", change.Value.N, " ", change.Deleted), want)
	}

	put(t, c, "new", probe.Counter{N: 4})
	expect("new 4 false")
	wantEqual(t, "in a job", must[string](t)(inJob.Wait(ctx)), "new 4")
	wantEqual(t, "deleted", must[bool](t)(c.Delete(ctx, "old")), true)
	expect("old 0 true")
	check(t, g.client.Caches().Clear(ctx, "watched"))
	_, err, _ := next()
	wantError(t, err, cache.ErrReplaced)
}

func largeRecords(t *testing.T, g *grid) {
	ctx := deadline(t)
	c := newCache[string](t, g, "large", cache.Config{Replicated: true}) // one partition, so one line of requests
	large := strings.Repeat("x", 4<<20-5)
	put(t, c, "large", large)
	wantEqual(t, "on a backup", collect(t, c.Scan(ctx, cache.Prefer("_only_nodes:zone:west")))["large"] == large, true)
	_, err := c.Put(ctx, "larger", large+"x")
	wantContains(t, fmt.Sprint(err), "limit of 4 MiB")

	b := c.Batch()
	for i := range 2500 {
		b.Put("k", fmt.Sprint(i))
	}
	b.Get("k")
	b.Get("missing")
	outcomes := must[[]cache.Outcome[string]](t)(b.Start(ctx).Wait(ctx))
	wantEqual(t, "the last put", outcomes[2500].Value, "2499")
	wantError(t, outcomes[2501].Err, cache.ErrNotFound)
	_, err = c.PutAsync(ctx, "k", "later").Wait(ctx)
	check(t, err)
	wantEqual(t, "asynchronously", must[string](t)(c.GetAsync(ctx, "k").Wait(ctx)), "later")
}

func transactionLimits(t *testing.T, g *grid) {
	ctx := deadline(t)
	items := newCache[probe.Counter](t, g, "items", cache.Config{Key: []string{"item", "order"}, Affinity: "order"})
	orders := newCache[probe.Counter](t, g, "orders", cache.Config{})
	write := func(n, orderOfLast int, failure error) error {
		_, err := cache.Transact(ctx, orders, 1, func(tx *cache.Tx) (int, error) {
			b := items.In(tx).Batch()
			for item := range n {
				b.Put([]int{item, 1}, probe.Counter{N: n})
			}
			_, err := b.Run(ctx)
			_, last := orders.In(tx).Put(ctx, orderOfLast, probe.Counter{N: n})
			return 0, errors.Join(err, last, failure)
		})
		return err
	}
	wantContains(t, fmt.Sprint(write(3, 2, nil)), "affinity key")
	wantContains(t, fmt.Sprint(write(999, 1, nil)), "999 writes")
	wantContains(t, fmt.Sprint(write(3, 1, errors.New("never mind"))), "never mind")
	wantEqual(t, "items after failures", len(collect(t, items.Group(ctx, 1))), 0)
	check(t, write(998, 1, nil))
	wantEqual(t, "items", len(collect(t, items.Group(ctx, 1))), get(t, orders, 1).N)

	_, err := items.Get(ctx, struct{ Order, Item int }{1, 2})
	wantContains(t, fmt.Sprint(err), "in the order of the key")
}
