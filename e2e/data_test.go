package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/testbed"
)

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAwkwardInput(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "")
	long := strings.Repeat("z", 10<<20)
	var people strings.Builder
	people.WriteString("name,company,salary\r\n")
	for i := range 100_000 {
		fmt.Fprintf(&people, "\"line one\nline two, \"\"%d\"\"\",%d,1\r\n", i, i%2)
	}
	for _, c := range []struct{ name, plugin, task, file, content, want string }{
		{"a 10 MB line", "sort", "sort", "in.txt", "b\n" + long + "\na\n" + long, "a\nb\n" + long + "\n" + long + "\n"},
		{"quoted newlines across blocks", "plugin", "payroll", "in.csv", people.String(), "0\t50000\n1\t50000\n"},
		{"a BOM and CRLF", "sort", "sort", "in.txt", "\xef\xbb\xbfb\r\na\r\nb", "a\nb\nb\n"},
		{"UTF-16", "sort", "sort", "in.txt", "\xff\xfe\xe9\x00\r\x00\n\x00a\x00", "a\né\n"},
		{"nothing", "sort", "sort", "in.txt", "", ""},
	} {
		args := []string{"submit", bin.Path(c.plugin), c.task, "--format", "text", "--input", writeFile(t, c.file, c.content)}
		wantEqual(t, c.name+", read in place", output(t, g.Nodes[0].LocalCommand(args...)), c.want)
		wantEqual(t, c.name+", sent", output(t, g.Command(args...)), c.want)
	}
}

func TestSkewAndManyKeysWithinTheBudget(t *testing.T) {
	t.Parallel()
	if *raceNodes {
		t.Skip("the race detector multiplies a process's memory")
	}
	g := startGrid(t, "--memory 16MiB --memory-limit 64MiB")
	const lines, valueSize = 1_000_000, 120 // twice the limit
	value := strings.Repeat("v", valueSize)
	for name, key := range map[string]func(int) int{
		"all keys distinct":  func(i int) int { return i * 7919 % lines },
		"one key holds 90 %": func(i int) int { return i * (i % 10 / 9) },
	} {
		path := filepath.Join(t.TempDir(), "pairs.txt")
		file := must[*os.File](t)(os.Create(path))
		w, want := bufio.NewWriter(file), map[string]int{}
		for i := range lines {
			k := fmt.Sprintf("%07d", key(i))
			want[k] += valueSize
			_, _ = w.WriteString(k + " " + value + "\n") // Flush reports it
		}
		check(t, w.Flush())
		check(t, file.Close())

		run, err := client.SubmitRows(deadline(t), g.probe, probe.Values, client.From(path), client.Retries(0))
		check(t, err)
		rows, last := 0, ""
		for row, err := range run.Rows(deadline(t)) {
			check(t, err)
			if row.Key <= last || row.Value != want[row.Key] {
				t.Fatalf("%s: %v after key %q, want the value %d", name, row, last, want[row.Key])
			}
			rows, last = rows+1, row.Key
		}
		wantEqual(t, name+": rows", rows, len(want))
		wantEqual(t, name+": retries", status(t, run).Retries, 0)
		check(t, run.Discard(deadline(t)))
	}
	await(t, "the spill files to go", func() bool { return len(stage(g.Nodes[0].Home).marks("scratch/*")) == 0 })
}

func TestInputThatChangesIsAnError(t *testing.T) {
	t.Parallel()
	g, s := startGrid(t, "--slots 1"), newStage(t)
	path, _ := corpus(t)
	cmd := g.Nodes[0].LocalCommand("submit", bin.Path("plugin"), "count", "--input", path, "--arg", toJSON(t, probe.Hold{Dir: string(s), Stage: "map"}))
	failed := make(chan error)
	go func() { _, err := testbed.Output(cmd); failed <- err }()
	s.await(t, "map.*", 1)
	text := must[[]byte](t)(os.ReadFile(path))
	text[len(text)-3] ^= 1
	check(t, os.WriteFile(path, text, 0o600))
	s.open(t, "open")
	wantContains(t, fmt.Sprint(<-failed), "corpus.txt: the data changed")
}

func TestDatasetIsMappedWhereItsBlocksAre(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "", "")
	path, _ := corpus(t) // small enough for one blob, which three of the four nodes hold
	check(t, g.client.PutDataset(deadline(t), "corpus", client.From(path)))
	js, err := plainNATS(t, g.Nodes[0].Listen, g.Token).JetStream()
	check(t, err)
	var holders []string
	for shard := range 8 {
		info, err := js.StreamInfo(fmt.Sprint("GRID_BLOBS_", shard))
		check(t, err)
		if info.State.Msgs > 0 {
			holders = []string{info.Cluster.Leader, info.Cluster.Replicas[0].Name, info.Cluster.Replicas[1].Name}
		}
	}

	run, err := client.SubmitRows(deadline(t), g.probe, probe.Count, client.From("dataset:corpus"))
	check(t, err)
	check(t, run.Wait(deadline(t)))
	mappers := status(t, run).Stages[0].Nodes
	wantEqual(t, "nodes that mapped", len(mappers), 3)
	for node := range mappers {
		wantEqual(t, node+" holds the blocks", slices.Contains(holders, node), true)
	}
}

// TestWeatherSamples uses the samples of the One Billion Row Challenge, which are not part of this project.
func TestWeatherSamples(t *testing.T) {
	t.Parallel()
	samples, _ := filepath.Glob("../../shared/data/1brc/measurements-*.txt")
	if len(samples) == 0 {
		t.Skip("no samples in ../shared/data/1brc")
	}
	g := startGrid(t, "")
	plugin := must[*client.Plugin](t)(g.client.Deploy(deadline(t), bin.Path("weather")))
	type row struct {
		Key   string
		Value struct{ Min, Mean, Max float64 }
	}
	for _, sample := range samples {
		run, err := client.SubmitRows(deadline(t), plugin, client.NamedRows[row]("weather"), client.From(sample))
		check(t, err)
		var got []string
		for r, err := range run.Rows(deadline(t)) {
			check(t, err)
			got = append(got, fmt.Sprintf("%s=%.1f/%.1f/%.1f", r.Key, r.Value.Min, r.Value.Mean, r.Value.Max))
		}
		want := must[[]byte](t)(os.ReadFile(strings.TrimSuffix(sample, ".txt") + ".out"))
		wantEqual(t, filepath.Base(sample), "{"+strings.Join(got, ", ")+"}\n", string(want))
	}
}

func TestKindsOfPlugin(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "")
	submit := func(plugin string) *exec.Cmd {
		cmd := g.Command("submit", plugin, "split", "--arg", "Hello Ignite Enable World!")
		cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+t.TempDir(), "GOCACHE="+strings.TrimSpace(output(t, exec.Command("go", "env", "GOCACHE"))))
		return cmd
	}
	wantEqual(t, "a package folder", output(t, submit("../examples/charcount")), "23\n")

	shared := filepath.Join(t.TempDir(), "task.so")
	output(t, exec.Command("go", "build", "-buildmode=plugin", "-o", shared, "../examples/charcount"))
	wantEqual(t, "a shared object", output(t, submit(shared)), "23\n")
}
