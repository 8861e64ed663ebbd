package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/job"
)

// unruly would retitle and clear a terminal, and reverse the rest of its line.
const unruly = "a\x1b]0;t\a\u009b2J\x7f\b\u202ez"

func TestTerminal(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "")
	check(t, g.probe.SetName(deadline(t), "probe"))
	for _, test := range []struct {
		name string
		run  func(*testing.T, *grid)
	}{
		{"escapes", usersTextDrivesNoTerminal}, {"narrow", tablesFitANarrowWindow}, {"progress", progressSuitsTheTerminal},
		{"closed pipe", aClosedPipeEndsACommand}, {"completion", namesAreCompleted},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, g) })
	}
}

// onTerminal starts a command in a window of 40 columns.
func onTerminal(t *testing.T, cmd *exec.Cmd, env ...string) *console {
	c := &console{t: t, cmd: cmd}
	cmd.Env = append(append(cmd.Env, "TERM=xterm"), env...)
	c.tty = must[*os.File](t)(pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 40}))
	context.AfterFunc(deadline(t), func() { _, _ = cmd.Process.Kill(), c.tty.Close() })
	return c
}

// rest returns what the command shows until it ends, however it does.
func (c *console) rest() string {
	shown, _ := io.ReadAll(c.tty) // Linux tells of the end with an error
	_ = c.cmd.Wait()
	return strings.ReplaceAll(c.seen+string(shown), "\r\n", "\n")
}

func wantHarmless(t *testing.T, what any, shown string) {
	t.Helper()
	drives := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if strings.ContainsFunc(shown, drives) || !utf8.ValidString(shown) {
		t.Errorf("%q shows %q", what, shown)
	}
}

func usersTextDrivesNoTerminal(t *testing.T, g *grid) {
	file := filepath.Join(t.TempDir(), "unruly.txt")
	check(t, os.WriteFile(file, []byte(unruly+"\n"), 0o600))
	output(t, g.Command("dataset", "put", "unruly", file))
	output(t, g.Command("cache", "put", "unruly", unruly, toJSON(t, map[string]string{unruly: unruly})))
	failed := must[*client.Run[string]](t)(client.Submit(deadline(t), g.probe, probe.Sh, "echo '"+unruly+"'; exit 1", client.Retries(0)))
	_, err := failed.Wait(deadline(t))
	wantContains(t, jobError(t, err).Error(), unruly)

	commands := [][]string{
		{"dataset", "cat", "unruly"}, {"cache", "get", "unruly", unruly, "--format", "text"}, {"cache", "scan", "unruly", "-o", "/dev/stdout"},
		{"submit", "probe", "sh", "--arg", "echo '" + unruly + "'"}, {"sql", "SELECT ? AS a", "--arg", unruly, "--format", "csv"},
		{"run", "show", failed.ID()}, {"run", "wait", failed.ID()}, {"--" + unruly},
	}
	for _, format := range []string{"table", "json", "jsonl", "csv", "tsv", "text"} {
		commands = append(commands, []string{"cache", "scan", "unruly", "--format", format})
	}
	for _, args := range commands {
		shown := onTerminal(t, g.Command(args...), "TERM=dumb").rest()
		wantHarmless(t, args, shown)
		wantContains(t, strings.NewReplacer("…", "", "\n", "", " ", "").Replace(shown), `\u009b2J`, `\u202ez`)
	}
	wantEqual(t, "a piped dataset", output(t, g.Command("dataset", "cat", "unruly")), unruly+"\n")
	wantContains(t, output(t, g.Command("cache", "scan", "unruly", "--format", "csv")), "\n"+unruly+","+unruly+",")

	watcher := onTerminal(t, g.Command("cache", "watch", "unruly", "--limit", "1"))
	watcher.exchange("", "watching")
	output(t, g.Command("cache", "delete", "unruly", unruly))
	shown := watcher.rest()
	wantHarmless(t, "watch", shown)
	wantContains(t, shown, `\u009b2J\u007f`)

	talker := g.submit(t, probe.All, []probe.Order{{Do: "talk"}})
	result(t, talker)
	for _, verb := range []string{"logs", "wait"} {
		wantContains(t, onTerminal(t, g.Command("run", verb, talker.ID())).rest(), `printed 0 \x1b[2J`)
	}
}

func tablesFitANarrowWindow(t *testing.T, g *grid) {
	shown := onTerminal(t, g.Command("sql", "SELECT NULL AS a, '' AS b, repeat('語', 50) AS c")).rest()
	wantContains(t, shown, "a     b  c\nNULL     語")
	wantEqual(t, "wide characters", strings.Count(shown, "語"), 50)
	shown += onTerminal(t, g.Command("plugin", "list")).rest()
	wantContains(t, shown, "\nhash      "+g.probe.Hash()[:12]+"\n")
	for line := range strings.Lines(shown) {
		if uniseg.StringWidth(line) > 40 {
			t.Errorf("%q is wider than the window", line)
		}
	}
}

// gated returns a submit whose job waits for the gate named go.
func gated(t *testing.T, g *grid, s stage) *exec.Cmd {
	return g.Command("submit", "probe", "all", "--arg", toJSON(t, s.orders(1, probe.Order{Gate: "go"})))
}

func progressSuitsTheTerminal(t *testing.T, g *grid) {
	s := newStage(t)
	dumb := onTerminal(t, gated(t, g, s), "TERM=dumb")
	s.await(t, "job-0*", 1)
	able := onTerminal(t, gated(t, g, s))
	for able.exchange("", "\r\x1b[2Kjobs ["); !strings.Contains(able.seen, "s\r"); {
		chunk := make([]byte, 100)
		able.seen += string(chunk[:must[int](t)(able.tty.Read(chunk))])
	}
	s.open(t, "go")
	wantHarmless(t, "TERM=dumb", dumb.rest())
	drawings := strings.Split("jobs ["+able.rest(), "\r\x1b[2K")
	for _, drawing := range drawings[:len(drawings)-1] {
		if wantHarmless(t, "the bar", drawing); len(drawing) >= 40 {
			t.Errorf("%q would wrap", drawing)
		}
	}
	wantEqual(t, "the result begins its line", strings.HasPrefix(drawings[len(drawings)-1], `[{"id":0`), true)
}

// head closes a command's output once read returns, and wants it to end without a word of its own.
func head(t *testing.T, cmd *exec.Cmd, read func(*bufio.Reader)) {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	pipe := must[io.ReadCloser](t)(cmd.StdoutPipe())
	check(t, cmd.Start())
	defer context.AfterFunc(deadline(t), func() { _ = cmd.Process.Kill() })()
	read(bufio.NewReader(pipe))
	check(t, pipe.Close())
	exit, _ := errors.AsType[*exec.ExitError](cmd.Wait())
	if exit == nil || exit.ExitCode() != 141 || strings.Contains(stderr.String(), "gridctl:") {
		t.Errorf("%q ends with %v and %q", cmd.Args[1:], exit, &stderr)
	}
}

func aClosedPipeEndsACommand(t *testing.T, g *grid) {
	var rows strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&rows, "{\"id\":%d,\"padding\":\"%0500d\"}\n", i, i)
	}
	file := filepath.Join(t.TempDir(), "rows.jsonl")
	check(t, os.WriteFile(file, []byte(rows.String()), 0o600))
	output(t, g.Command("dataset", "put", "rows", file))
	output(t, g.Command("cache", "load", "rows", file, "--key", "id"))
	for _, args := range [][]string{
		{"dataset", "cat", "rows"}, {"cache", "scan", "rows"}, {"cache", "scan", "rows", "--format", "csv"},
		{"sql", "SELECT * FROM range(1000000000000)"}, {"sql", "SELECT * FROM range(1000000000000)", "--format", "csv"},
		{"cron", "next", "@hourly", "--count", "20000"}, {"submit", bin.Path("sort"), "--input", "dataset:rows"},
	} {
		head(t, g.Command(args...), func(r *bufio.Reader) { must[string](t)(r.ReadString('\n')) })
	}
	head(t, g.Command("cache", "watch", "rows"), func(*bufio.Reader) {})

	s := newStage(t)
	head(t, gated(t, g, s), func(*bufio.Reader) { s.await(t, "job-0*", 1) })
	wantContains(t, output(t, g.Command("run", "list", "--limit", "1")), `"state":`+toJSON(t, job.RunCanceled))

	kept := g.submit(t, probe.All, s.orders(1, probe.Order{Gate: "go"}))
	head(t, g.Command("run", "wait", kept.ID()), func(*bufio.Reader) {})
	s.open(t, "go")
	result(t, kept)
}

func namesAreCompleted(t *testing.T, g *grid) {
	output(t, g.Command("cache", "create", "zebra"))
	output(t, g.Command("dataset", "put", "zinc", "../README.md"))
	output(t, g.Command("cron", "add", "zenith", "@yearly", "--sql", "SELECT 1", "--paused"))
	run := g.submit(t, probe.All, []probe.Order{{}})
	result(t, run)
	for typed, want := range map[string]string{
		"cache get z": "zebra\n:4", "cache get zebra z": ":4", "cache create z": ":4", "cache load zebra ": ":0",
		"dataset cat z": "zinc\n:4", "cron pause z": "zenith\n:4", "run logs " + run.ID(): run.ID() + "\tall, succeeded\n:4",
		"plugin remove pr": "probe\n:4", "submit probe len": "length\n:4", "submit probe --input cache:z": "cache:zebra\n:4",
		"cron add --missed ": "latest\nall\nnone\n:4", "nodes --home ": ":16",
	} {
		wantEqual(t, typed, output(t, g.Command(strings.Split("__complete "+typed, " ")...)), want+"\n")
	}

	home := filepath.Join(t.TempDir(), "home")
	wantEqual(t, "without a node", output(t, bin.Command([]string{"GRID_HOME=" + home}, "__complete", "cache", "get", "")), ":4\n")
	if _, err := os.Stat(home); err == nil {
		t.Error("completion has started a node")
	}
}
