package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/token"
)

// TestBackupBetweenTopologies takes everything from a lone node to a cluster, and from there to another lone node.
func TestBackupBetweenTopologies(t *testing.T) {
	t.Parallel()
	first, cluster, last := startGrid(t, ""), startGrid(t, "", "", ""), startGrid(t, "")
	brief := populate(t, first)
	file := filepath.Join(t.TempDir(), "grid.tar.zst")
	check(t, os.WriteFile(file, []byte("an older file that anybody may read"), 0o644))
	wantContains(t, messages(t, first.Command("backup", file)), "backed up 2 namespaces, 7 caches with", "2 datasets of", "2 plugins")
	wantEqual(t, "mode", must[os.FileInfo](t)(os.Stat(file)).Mode(), 0o600)
	await(t, "a record to expire", func() bool { return !must[bool](t)(brief.Exists(deadline(t), "brief")) })
	want := inventory(t, first)

	wantContains(t, messages(t, cluster.Command("restore", file)), `namespace "default": --replicas is 3, not 1`, "restored 2 namespaces")
	wantEqual(t, "the cluster", inventory(t, cluster), want)

	check(t, cluster.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "pair", Partitions: 1, Replicas: 2}))
	check(t, last.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 5}))
	restore := last.Command("restore", "-")
	restore.Stdin = strings.NewReader(output(t, cluster.Command("backup", "-")))
	wantContains(t, messages(t, restore), `"mem": --replicas is 1, not 3`, `"pair": --replicas is 1, not 2`, `"default": --partitions is 5, not 8`)
	wantEqual(t, "the last node", inventory(t, last), want)
	wantContains(t, output(t, last.Command("namespace", "list", "--format", "csv")), "mem,2,1,true,")
	orders := must[*cache.Cache[int]](t)(client.OpenCache[int](deadline(t), last.client, "orders"))
	wantEqual(t, "records of one affinity key", len(collect(t, orders.Group(deadline(t), 3))), 50)

	t.Run("transactions stay whole, and a dead node's partitions are taken again", func(t *testing.T) { backupUnderFire(t, cluster, first) })
}

// messages returns what a command prints on standard error.
func messages(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return stderr.String()
}

// populate stores every kind of thing. The cache that it returns has a record "brief" that soon expires.
func populate(t *testing.T, g *grid) *cache.Cache[string] {
	caches := g.client.Caches()
	check(t, caches.CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 8}))
	check(t, caches.CreateNamespace(deadline(t), cache.Namespace{Name: "mem", Partitions: 2, Memory: true, TTL: time.Hour}))
	orders := newCache[int](t, g, "orders", cache.Config{Key: []string{"id", "customer"}, Affinity: "customer"}).Loader(deadline(t))
	for i := range 500 {
		check(t, orders.Put([]int{i, i % 10}, i))
	}
	check(t, orders.Close())
	texts := newCache[string](t, g, "any text", cache.Config{})
	for _, key := range []string{"", ".", "a.b", "*", ">", "=", "=41", "two words", "\x00\n", "naïve 東京", "\xff", "005"} {
		put(t, texts, key, key)
	}
	put(t, newCache[string](t, g, "large", cache.Config{}), 1, strings.Repeat("x", 4<<20-5))
	put(t, newCache[int](t, g, "rates", cache.Config{Replicated: true}), "eur", 1)
	put(t, newCache[int](t, g, "pairs", cache.Config{Key: []string{"x", "y"}}), []int{1, 2}, 3)
	newCache[int](t, g, "empty", cache.Config{})

	logs := writeFile(t, "a.log", strings.Repeat("hay\n", 400_000)+"needle\n")
	check(t, g.client.PutDataset(deadline(t), "logs", client.From(logs, writeFile(t, "b.log", "hay\nneedle"))))
	check(t, g.probe.SetName(deadline(t), "probe"))
	output(t, g.Command("plugin", "deploy", bin.Path("wordcount")))
	output(t, g.Command("submit", "wordcount", "--input", "dataset:logs", "--output", "dataset:counts"))

	sessions := newCache[string](t, g, "mem.sessions", cache.Config{})
	put(t, sessions, "default", "an hour")
	put(t, sessions, "lasting", "for ever", cache.NeverExpire())
	put(t, sessions, "brief", "a second", cache.TTL(time.Second))
	return sessions
}

// inventory describes all that a backup should keep, and runs its plugins.
func inventory(t *testing.T, g *grid) string {
	var lines []string
	for _, info := range must[[]cache.Info](t)(g.client.Caches().List(deadline(t))) {
		lines = append(lines, fmt.Sprintf("%s %+v %v", info.Name, info.Config, info.Namespace.TTL))
		c := must[*cache.Cache[any]](t)(client.OpenCache[any](deadline(t), g.client, info.Name))
		for r, err := range c.Scan(deadline(t)) {
			check(t, err)
			lines = append(lines, fmt.Sprintf("%s %q %v %v", info.Name, r.Key, get(t, c, r.Key), r.Expires.UnixMilli()))
		}
	}
	slices.Sort(lines)
	found := output(t, g.Command("submit", "probe", "grep", "--arg", "needle", "--input", "dataset:logs"))
	wantContains(t, found, "a.log:400001:needle", "b.log:2:needle")
	return strings.Join(lines, "\n") + found +
		output(t, g.Command("dataset", "list", "--format", "jsonl")) +
		output(t, g.Command("dataset", "cat", "counts")) +
		output(t, g.Command("submit", "wordcount", "--input", "dataset:logs"))
}

// backupUnderFire backs up a cluster whose transactions keep two caches equal.
func backupUnderFire(t *testing.T, from, to *grid) {
	const keys = 8
	left, right := newCache[int](t, from, "left", cache.Config{}), newCache[int](t, from, "right", cache.Config{})
	ballast := fillNoise(t, from, "middle", 12<<20)
	var acknowledged [keys]atomic.Int64
	ctx, stop := context.WithCancel(deadline(t))
	var writers errgroup.Group
	for key := range keys {
		writers.Go(func() error {
			for n := 1; ; n++ {
				_, err := cache.Transact(ctx, left, key, func(tx *cache.Tx) (bool, error) {
					_, leftErr := left.In(tx).Put(ctx, key, n)
					_, rightErr := right.In(tx).Put(ctx, key, n)
					return true, errors.Join(leftErr, rightErr)
				})
				if ctx.Err() != nil {
					return nil
				} else if err != nil {
					return err
				}
				acknowledged[key].Store(int64(n))
			}
		})
	}
	var before [keys]int64
	for key := range keys {
		await(t, "a transaction", func() bool { before[key] = acknowledged[key].Load(); return before[key] > 0 })
	}
	saved := backupWhile(t, from, 2<<20, from.Nodes[2].Kill)
	stop()
	check(t, writers.Wait())

	must[client.BackupSummary](t)(to.client.Restore(deadline(t), bytes.NewReader(saved), client.RestoreOptions{Replace: true}))
	lefts, rights := records[int](t, to, "left"), records[int](t, to, "right")
	for key, least := range before {
		if l, r := lefts[fmt.Sprint(key)], rights[fmt.Sprint(key)]; l != r || int64(l) < least {
			t.Errorf("key %d has %d and %d, want both equal and at least %d", key, l, r, least)
		}
	}
	wantEqual(t, "records", len(records[[]byte](t, to, "middle")), ballast)
}

func records[T any](t *testing.T, g *grid, name string) map[string]T {
	t.Helper()
	return collect(t, must[*cache.Cache[T]](t)(client.OpenCache[T](deadline(t), g.client, name)).Scan(deadline(t)))
}

// fillNoise makes a cache that does not compress, and returns its number of records.
func fillNoise(t *testing.T, g *grid, name string, size int) int {
	value := make([]byte, 16<<10)
	loader := newCache[[]byte](t, g, name, cache.Config{}).Loader(deadline(t))
	for key := range size / len(value) {
		_, _ = rand.Read(value) // it never fails
		check(t, loader.Put(key, value))
	}
	check(t, loader.Close())
	return size / len(value)
}

// backupWhile holds a backup up for an action, once it has written so many bytes.
func backupWhile(t *testing.T, g *grid, after int, action func()) []byte {
	r, w := io.Pipe()
	defer r.Close() //nolint:errcheck // it never fails
	ctx := deadline(t)
	go func() {
		_, err := g.client.Backup(ctx, w)
		w.CloseWithError(err)
	}()
	start := make([]byte, after)
	must[int](t)(io.ReadFull(r, start))
	action()
	return append(start, must[[]byte](t)(io.ReadAll(r))...)
}

// TestBackupMishaps has two lone nodes go through what can go wrong on either side.
func TestBackupMishaps(t *testing.T) {
	t.Parallel()
	from, to := startGrid(t, ""), startGrid(t, "")
	check(t, from.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 4}))
	noise := fillNoise(t, from, "noise", 8<<20)
	put(t, newCache[int](t, from, "small", cache.Config{}), 1, 1)
	check(t, from.client.PutDataset(deadline(t), "text", client.From(writeFile(t, "text", "one\n"))))
	check(t, from.probe.SetName(deadline(t), "probe"))
	saved := backupWhile(t, from, 1<<20, func() {
		check(t, from.client.Caches().Clear(deadline(t), "noise"))
		check(t, from.client.Caches().Drop(deadline(t), "small"))
	})

	t.Run("a bad file changes nothing", func(t *testing.T) { refusesBadFiles(t, to, saved) })
	t.Run("a restore that was cut short is run again", func(t *testing.T) {
		id := restoreAfterInterruptions(t, to, saved)
		wantEqual(t, "records of a cache that was cleared during the backup", len(records[[]byte](t, to, "noise")), noise)
		restoreAfterDeathWhileSwitching(t, to, saved, id)
		wantEqual(t, "records of a cache that was not yet switched", len(records[[]byte](t, to, "noise")), noise)
	})
	t.Run("a sweep frees what no restore comes back for", func(t *testing.T) { sweepOfStagedData(t, to) })
	t.Run("nothing is overwritten without leave", func(t *testing.T) { refusesToOverwrite(t, to, saved) })
	t.Run("a dataset that is replaced meanwhile is taken again", func(t *testing.T) { backupOfReplacedDataset(t, from, to) })
}

func refusesBadFiles(t *testing.T, g *grid, saved []byte) {
	flipped := bytes.Clone(saved)
	flipped[1<<20] ^= 1
	for _, c := range []struct{ content, want string }{
		{"", "not a Grid backup"},
		{"id,name\n1,Ann\n", "not a Grid backup"},
		{string(saved[:len(saved)/2]), "truncated"},
		{string(saved[:len(saved)-1]), "truncated"},
		{string(flipped), "damaged"},
	} {
		cmd := g.Command("restore", writeFile(t, "bad", c.content))
		text, _ := cmd.CombinedOutput()
		wantEqual(t, "exit status", cmd.ProcessState.ExitCode(), 1)
		wantContains(t, string(text), c.want, "nothing was restored")
	}
	wantEqual(t, "namespaces", len(must[[]cache.Namespace](t)(g.client.Caches().Namespaces(deadline(t)))), 0)
	wantEqual(t, "datasets", output(t, g.Command("dataset", "list", "--format", "jsonl")), "")
}

// A trap is a backup that calls spring when a restore has staged its first 6 MiB.
type trap struct {
	*bytes.Reader
	read   int64
	spring func()
}

func (r *trap) Read(p []byte) (int, error) {
	if r.read > r.Size()+6<<20 {
		r.spring()
	}
	n, err := r.Reader.Read(p)
	r.read += int64(n)
	return n, err
}

// restoreAfterInterruptions returns the id of the backup.
func restoreAfterInterruptions(t *testing.T, g *grid, saved []byte) string {
	interrupt := func(ctx context.Context, c *client.Client, how func()) {
		_, err := c.Restore(ctx, &trap{Reader: bytes.NewReader(saved), spring: sync.OnceFunc(func() {
			await(t, "staged records", func() bool { return storedBytes(t, g) > 4<<20 })
			how()
		})}, client.RestoreOptions{})
		if err == nil {
			t.Fatal("an interrupted restore succeeded")
		}
		wantEqual(t, "records in sight", len(records[[]byte](t, g, "noise")), 0)
	}
	ctx, cancel := context.WithCancel(deadline(t))
	interrupt(ctx, g.client, cancel)
	wantEqual(t, "MiB kept after a cancellation", storedBytes(t, g)>>20, 0)

	doomed := must[*client.Client](t)(g.Connect(deadline(t)))
	interrupt(deadline(t), doomed, doomed.Close)
	notes := must[[]*store.Staging](t)(g.untyped(t).Store.Stagings(deadline(t)))
	must[client.BackupSummary](t)(g.client.Restore(deadline(t), iotest.HalfReader(bytes.NewReader(saved)), client.RestoreOptions{}))
	wantEqual(t, "MiB kept after a death and a restore", storedBytes(t, g)>>20, 8)
	return notes[0].Backup
}

func (g *grid) untyped(t *testing.T) *remote.Conn {
	conn := must[*remote.Conn](t)(remote.Connect(deadline(t), remote.Config{Servers: []string{g.Nodes[0].Listen}, Token: token.Token(g.Token)}))
	t.Cleanup(conn.Close)
	return conn
}

// restoreAfterDeathWhileSwitching turns a restored node into one whose restore never switched "noise".
func restoreAfterDeathWhileSwitching(t *testing.T, g *grid, saved []byte, id string) {
	s := g.untyped(t).Store
	note := &store.Staging{
		ID: ident.New(), Backup: id,
		Contents: map[string]string{"noise": ident.New(), "small": must[*cacheop.Info](t)(s.Cache(deadline(t), "small")).Content},
		Owners:   map[string]string{"text": must[store.Dataset](t)(s.Dataset(deadline(t), "text")).Owner},
	}
	must[bool](t)(s.Advance(deadline(t), note, store.Publishing))
	check(t, g.client.Caches().Clear(deadline(t), "noise"))
	put(t, newCache[int](t, g, "small", cache.Config{}), 2, 2)

	must[client.BackupSummary](t)(g.client.Restore(deadline(t), bytes.NewReader(saved), client.RestoreOptions{}))
	wantEqual(t, "a cache that was switched and then written", fmt.Sprint(records[int](t, g, "small")), "map[1:1 2:2]")
	wantEqual(t, "a dataset that was switched", output(t, g.Command("dataset", "cat", "text")), "one\n")
	wantEqual(t, "notes left", len(must[[]*store.Staging](t)(s.Stagings(deadline(t)))), 0)
}

func sweepOfStagedData(t *testing.T, g *grid) {
	conn := g.untyped(t)
	note := &store.Staging{ID: ident.New(), Contents: map[string]string{"dropped": ident.New()}}
	must[bool](t)(conn.Store.Advance(deadline(t), note, store.Filling))
	staged := cache.Catalog{Backend: catalog.Staged(conn.Router, note.Contents["dropped"])}
	check(t, staged.Create(deadline(t), "dropped", cache.Config{}))
	put(t, must[*cache.Cache[[]byte]](t)(cache.OpenIn[[]byte](deadline(t), staged, "dropped")), 1, make([]byte, 2<<20))
	check(t, staged.Drop(deadline(t), "dropped"))

	check(t, conn.Router.Catalog.SweepStagings(deadline(t), ident.Time(note.ID)))
	wantEqual(t, "MiB kept while the restore may be alive", storedBytes(t, g)>>20, 10)
	check(t, conn.Router.Catalog.SweepStagings(deadline(t), time.Now().Add(time.Hour)))
	wantEqual(t, "MiB kept after that", storedBytes(t, g)>>20, 8)
	wantEqual(t, "its restore may still publish", must[bool](t)(conn.Store.Advance(deadline(t), note, store.Publishing)), false)
}

// storedBytes returns the size of all that a lone node stores, but for plugins.
func storedBytes(t *testing.T, g *grid) (total uint64) {
	nc := plainNATS(t, g.Nodes[0].Listen, g.Token)
	defer nc.Close()
	streams := must[jetstream.JetStream](t)(jetstream.New(nc)).ListStreams(deadline(t))
	for info := range streams.Info() {
		if !strings.HasPrefix(info.Config.Name, "OBJ_") {
			total += info.State.Bytes
		}
	}
	check(t, streams.Err())
	return total
}

func refusesToOverwrite(t *testing.T, g *grid, saved []byte) {
	check(t, g.client.Caches().Drop(deadline(t), "small"))
	put(t, newCache[int](t, g, "small", cache.Config{Key: []string{"x", "y"}}), []int{1, 2}, 3)
	put(t, newCache[int](t, g, "other", cache.Config{}), 1, 1)
	output(t, g.Command("plugin", "deploy", bin.Path("pi"), "--name", "probe"))

	_, err := g.client.Restore(deadline(t), bytes.NewReader(saved), client.RestoreOptions{})
	wantError(t, err, cache.ErrExists)
	wantContains(t, fmt.Sprint(err), `cache "noise", cache "small", dataset "text", plugin name "probe"`, "--replace")
	wantEqual(t, "small", fmt.Sprint(records[int](t, g, "small")), "map[(1, 2):3]")

	messages(t, g.Command("restore", "--replace", writeFile(t, "backup", string(saved))))
	wantEqual(t, "small", fmt.Sprint(records[int](t, g, "small")), "map[1:1]")
	wantEqual(t, "a cache that the backup lacks", len(records[int](t, g, "other")), 1)
	wantEqual(t, "probe", must[*client.Plugin](t)(g.client.Plugin(deadline(t), "probe")).Hash(), g.probe.Hash())
	wantEqual(t, "MiB kept", storedBytes(t, g)>>20, 8)
}

func backupOfReplacedDataset(t *testing.T, from, to *grid) {
	var text strings.Builder
	for text.Len() < 40<<20 { // more than is fetched at once
		text.WriteString(strings.Repeat(rand.Text(), 8) + "\n")
	}
	check(t, from.client.PutDataset(deadline(t), "long", client.From(writeFile(t, "long", text.String()))))
	saved := backupWhile(t, from, 100<<10, func() {
		check(t, from.client.PutDataset(deadline(t), "long", client.From(writeFile(t, "short", "short\n"))))
		check(t, from.client.RemoveDataset(deadline(t), "text"))
	})
	summary := must[client.BackupSummary](t)(to.client.Restore(deadline(t), bytes.NewReader(saved), client.RestoreOptions{Replace: true}))
	wantEqual(t, "datasets", summary.Datasets, 1)
	wantEqual(t, "the dataset", output(t, to.Command("dataset", "cat", "long")), "short\n")
}
