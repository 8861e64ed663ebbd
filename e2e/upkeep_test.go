package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/testbed"
)

// fingerprint lists everything in a folder, with its size and time.
func fingerprint(t *testing.T, dir string) string {
	var all strings.Builder
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&all, path, info.Size(), info.Mode(), info.ModTime())
		}
		return err
	}))
	return all.String()
}

func TestFoldersAreRefusedUntouched(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "")
	lone := g.Nodes[0]
	output(t, g.Command("cache", "put", "c", "k", "1"))
	wantContains(t, refusal(t, g.Command("node", "--compute-only", "--home", t.TempDir())), "lone node")
	wantContains(t, refusal(t, g.Command("node", "drain", "a")), "no other node")
	lone.Kill()

	refuse := func(args string, want ...string) {
		t.Helper()
		before := fingerprint(t, lone.Home)
		wantContains(t, refusal(t, bin.Command([]string{"GRID_TOKEN=" + g.Token, "GRID_HOME=" + lone.Home}, strings.Fields(args)...)), want...)
		wantEqual(t, "the folder after "+args, fingerprint(t, lone.Home), before)
	}
	refuse("node --listen 127.0.0.1:0 --cluster "+lone.Listen+" --join "+lone.Listen, "lone node's data", "gridctl backup", "gridctl restore")
	refuse("node --nats "+lone.Listen, "lone node's data")

	identity := filepath.Join(lone.Home, "grid.json")
	known := must[[]byte](t)(os.ReadFile(identity))
	check(t, os.WriteFile(identity, []byte(`{"format":2,"name":{"unlike":"now"}}`), 0o600))
	refuse("node --listen 127.0.0.1:0", "has format 2")
	refuse("cache get c k", "has format 2")

	check(t, os.WriteFile(identity, known, 0o600))
	g.restart(t, lone)
	wantContains(t, output(t, g.Command("cache", "get", "c", "k")), `"value":1`)
}

func TestOldRunsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "--retention 1s")
	node := g.Nodes[0]
	path, counted := corpus(t)
	output(t, node.LocalCommand("submit", bin.Path("wordcount"), "--input", path))
	output(t, g.Command("submit", bin.Path("wordcount"), "--input", path, "--detach"))
	result(t, g.submit(t, probe.All, stage("").orders(3, probe.Order{Do: "talk"})))
	wantEqual(t, "code", failure(t, g.submit(t, probe.All, stage("").orders(1, probe.Order{Do: "fail"}))).Code, "E42")

	js := plainJetStream(t, node)
	entries := func(stream string) uint64 {
		return must[jetstream.Stream](t)(js.Stream(deadline(t), stream)).CachedInfo().State.Msgs
	}
	await(t, "the runs' documents, blobs and files to go", func() bool {
		return entries("KV_GRID") == 2 && entries("GRID_BLOBS_0") == 0 && len(must[[]os.DirEntry](t)(os.ReadDir(filepath.Join(node.Home, "output")))) == 0 // two plugins
	})

	output(t, g.Command("submit", bin.Path("wordcount"), "--input", path, "--output", "dataset:counts"))
	await(t, "that run to go", func() bool { return output(t, g.Command("run", "list")) == "" })
	wantEqual(t, "the dataset that it wrote", output(t, g.Command("dataset", "cat", "counts")), counted)
}

// smallDisk returns a folder on a file system of its own.
func smallDisk(t *testing.T, size string) string {
	dir := t.TempDir()
	if _, err := testbed.Output(exec.Command("mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir)); err != nil {
		t.Skip("cannot mount a small disk:", err)
	}
	t.Cleanup(func() { output(t, exec.Command("umount", "-l", dir)) })
	return dir
}

// occupy fills a disk until so many bytes are free, and returns a function that frees it again.
func occupy(t *testing.T, dir string, leave int64) (free func()) {
	file := must[*os.File](t)(os.CreateTemp(dir, "filler"))
	for piece := make([]byte, 1<<20); ; {
		room, _, err := home.Dir(dir).Space()
		if check(t, err); room <= leave {
			break
		}
		if _, err := file.Write(piece[:min(room-leave, int64(len(piece)))]); err != nil {
			break
		}
	}
	check(t, file.Close())
	return func() { check(t, os.Remove(file.Name())) }
}

func TestAFullDiskRefusesWritesAndRecovers(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t, "300m")
	g := takeOn(t, must[*testbed.Cluster](t)(testbed.Start(bin, disk, nil)))
	c, node := smallNamespace(t, g), g.Nodes[0]
	fill(t, c, 10)
	path, counted := corpus(t)
	put := func() error {
		ctx, cancel := context.WithTimeout(deadline(t), time.Second) // a write that is under way may be stuck
		defer cancel()
		_, err := c.Put(ctx, "new", probe.Counter{N: 1})
		return err
	}

	free := occupy(t, disk, 20<<20)
	await(t, "a write to be refused", func() bool { return errors.Is(put(), cache.ErrDiskFull) })
	for _, command := range [][]string{{"dataset", "put", "d", path}, {"submit", bin.Path("plugin"), "length"}, {"plugin", "deploy", bin.Path("pi")}} {
		wantContains(t, refusal(t, g.Command(command...)), "disk of node a is nearly full")
	}
	wantContains(t, fmt.Sprint(health(t, node).Problems), "nearly full")
	wantEqual(t, "a read", get(t, c, 7).N, 7)
	wantEqual(t, "a delete", must[bool](t)(c.Delete(deadline(t), 9)), true)
	free()
	await(t, "a write to be taken", func() bool { return put() == nil })

	// Somebody else takes the reserve too, so that JetStream itself fails.
	free = occupy(t, disk, 0)
	key, js := 0, plainJetStream(t, node)
	await(t, "the server to run out of space", func() bool {
		ctx, cancel := context.WithTimeout(deadline(t), time.Second)
		defer cancel()
		key++
		_, _ = js.Publish(ctx, fmt.Sprint("$KV.GRID.filler.", key), make([]byte, 64<<10))
		return strings.Contains(node.Log(), "no space left")
	})
	wantEqual(t, "a write", errors.Is(put(), cache.ErrDiskFull), true)
	free()
	await(t, "a write to be taken again", func() bool { return put() == nil })
	wantEqual(t, "an old record", get(t, c, 7).N, 7)
	wantEqual(t, "a deleted one", must[bool](t)(c.Exists(deadline(t), 9)), false)
	wantEqual(t, "a run", output(t, g.Command("submit", bin.Path("wordcount"), "--input", path)), counted)
}

func plainJetStream(t *testing.T, node *testbed.Node) jetstream.JetStream {
	return must[jetstream.JetStream](t)(jetstream.New(plainNATS(t, node.Listen, node.Token())))
}
