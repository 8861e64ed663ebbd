package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/testbed"
)

func TestIsolation(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "--memory 1MiB")
	for _, c := range []struct {
		name string
		run  func(*testing.T, *grid)
	}{
		{"the environment is clean", cleanEnvironment},
		{"variables reach only their run or call", ownVariables},
		{"values are not shown", secretVariables},
		{"a run has a folder of its own", ownFolder},
		{"the folder goes however the run ends", folderIsRemoved},
		{"a process that left no files stays warm", tidyProcessStaysWarm},
		{"tasks are unprivileged", unprivileged},
		{"private files are read in place", privateInput},
		{"the folders of a killed node go when it starts", foldersOfKilledNode},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, g) })
	}
}

func (g *grid) start(t *testing.T, script string, opts ...client.RunOption) *client.Run[string] {
	t.Helper()
	return must[*client.Run[string]](t)(client.Submit(deadline(t), g.probe, probe.Sh, script, append(opts, client.Retries(0))...))
}

func (g *grid) sh(t *testing.T, script string, opts ...client.RunOption) string {
	t.Helper()
	return must[string](t)(g.start(t, script, opts...).Wait(deadline(t)))
}

// tell is a script that tells the stage its scratch folder.
func (s stage) tell() string { return fmt.Sprintf(`ln -s "$0" %s/folder;`, s) }

func (s stage) told(t *testing.T) string {
	t.Helper()
	s.await(t, "folder", 1)
	return must[string](t)(os.Readlink(filepath.Join(string(s), "folder")))
}

func awaitRemoval(t *testing.T, path string) {
	t.Helper()
	await(t, "the removal of "+path, func() bool { _, err := os.Lstat(path); return errors.Is(err, fs.ErrNotExist) })
}

func cleanEnvironment(t *testing.T, g *grid) {
	known := []string{"PATH", "TZ", "LANG", "HOME", "TMPDIR", "GIVEN", "PWD", "SHLVL", "_"} // the last three are the shell's
	env := g.sh(t, "env", client.Env("GIVEN", "a=b, c"), client.Env("TZ", "Asia/Tokyo"))
	for line := range strings.Lines(env) {
		if name, _, _ := strings.Cut(line, "="); !slices.Contains(known, name) {
			t.Errorf("the task has the variable %s", name)
		}
	}
	wantContains(t, env+"\n", "GIVEN=a=b, c\n", "TZ=Asia/Tokyo\n", "PATH=")
}

func ownVariables(t *testing.T, g *grid) {
	for _, value := range []string{"one", "two", "", "one"} {
		env := client.Retries(0)
		if value != "" {
			env = client.Env("SETTING", value)
		}
		run := must[*client.Run[string]](t)(client.Submit(deadline(t), g.probe, probe.Setting, struct{}{}, env))
		wantEqual(t, "in a run", must[string](t)(run.Wait(deadline(t))), value)
		wantEqual(t, "in a call", must[string](t)(client.Call(deadline(t), g.probe, probe.Setting, struct{}{}, env)), value)
	}
	cmd := g.Command("submit", bin.Path("plugin"), "sh", "--arg", "echo $MINE $GIVEN", "--env", "MINE", "--env", "GIVEN=x,y=z")
	cmd.Env = append(cmd.Env, "MINE=passed on")
	wantContains(t, output(t, cmd), "passed on x,y=z")
}

func secretVariables(t *testing.T, g *grid) {
	const secret = "s3cr3t"
	s := newStage(t)
	run := g.start(t, s.tell()+"sleep 120", client.Env("KEY", secret))
	s.told(t)
	shown := output(t, g.Command("run", "show", run.ID())) + output(t, g.Command("run", "logs", run.ID())) + g.Logs()
	check(t, run.Cancel(deadline(t)))

	for given, want := range map[string]string{
		"NEVER_SET":                             "NEVER_SET: the variable is not set",
		"KEY:" + secret:                         "letters, digits and underscores",
		"=" + secret:                            "letters, digits and underscores",
		"GRID_PLUGIN=" + secret:                 "GRID_PLUGIN is set by Grid",
		"TMPDIR=" + secret:                      "TMPDIR is set by Grid",
		"KEY=" + strings.Repeat(secret, 11_000): "the limit is 65536",
	} {
		_, err := testbed.Output(g.Command("submit", bin.Path("plugin"), "setting", "--env", given))
		wantContains(t, fmt.Sprint(err), "exit status 2", want)
		shown += fmt.Sprint(err)
	}
	_, err := client.Call(deadline(t), g.probe, probe.Setting, struct{}{}, client.Env("KEY", secret+"\x00"))
	wantContains(t, fmt.Sprint(err), "KEY holds a NUL byte")
	if shown += fmt.Sprint(err); strings.Contains(shown, secret) {
		t.Errorf("the value is in:\n%.2000s", shown)
	}
}

func ownFolder(t *testing.T, g *grid) {
	s := newStage(t)
	waiting := `test "$HOME" = "$0"; test "$TMPDIR" = "$0"; test . -ef "$0"; touch "$0/mine";` + s.tell() +
		fmt.Sprintf("until test -e %s/open; do sleep 0.01; done", s)
	sibling := "until test -e mine; do sleep 0.01; done; ls"
	run := must[*client.Run[[]string]](t)(client.Submit(deadline(t), g.probe, probe.ShEach, []string{waiting, sibling}))
	folder := s.told(t)
	wantEqual(t, "files of a run beside it", g.sh(t, "ls -A"), "")
	wantEqual(t, "files of a call", must[string](t)(client.Call(deadline(t), g.probe, probe.Sh, "ls -A; touch called")), "")
	s.open(t, "open")
	wantEqual(t, "files of its other job", must[[]string](t)(run.Wait(deadline(t)))[1], "mine")
	wantEqual(t, "files of the next run", g.sh(t, "ls -A"), "")
	awaitRemoval(t, folder)
	wantEqual(t, "files of the next call", must[string](t)(client.Call(deadline(t), g.probe, probe.Sh, "ls -A")), "called")
}

func folderIsRemoved(t *testing.T, g *grid) {
	precious := writeFile(t, "precious", "")
	for _, ending := range []string{"chmod 0 .", "exit 1", "kill -9 $PPID", "sleep 120"} {
		s := newStage(t)
		run := g.start(t, fmt.Sprintf("mkdir -p a/b; ln -s %s a/link; chmod 0 a;", filepath.Dir(precious))+s.tell()+ending)
		folder := s.told(t)
		if ending == "sleep 120" {
			check(t, run.Cancel(deadline(t)))
		}
		awaitRemoval(t, folder)
	}
	must[fs.FileInfo](t)(os.Stat(precious))
}

func tidyProcessStaysWarm(t *testing.T, g *grid) {
	alone := client.Env("CASE", t.Name()) // so that no other process will do
	first := g.sh(t, "touch file; rm file; echo $PPID", alone)
	wantEqual(t, "process of the next run", g.sh(t, "touch file; echo $PPID", alone), first)
	if g.sh(t, "echo $PPID", alone) == first {
		t.Error("a process went on without the files that it had made")
	}
}

// privateInput has so many pairs for the memory that mappers merge their spills through temporary files.
func privateInput(t *testing.T, g *grid) {
	const files, lines = 300, 12_000
	dir := t.TempDir()
	for i := range files {
		text := strings.Repeat(fmt.Sprintln(i%2, "v"), lines)
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".txt")), []byte(text), 0o600))
	}
	got := output(t, g.Nodes[0].LocalCommand("submit", bin.Path("plugin"), "values", "--input", dir, "--retries", "0", "--format", "text"))
	wantEqual(t, "bytes by key", got, fmt.Sprintf("0\t%d\n1\t%[1]d\n", files/2*lines))
}

func foldersOfKilledNode(t *testing.T, g *grid) {
	s := newStage(t)
	g.start(t, "touch file;"+s.tell()+"sleep 120")
	folder := s.told(t)
	g.Nodes[0].Kill()
	check(t, g.Nodes[0].Start())
	awaitRemoval(t, filepath.Dir(folder))
}
