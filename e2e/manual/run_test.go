package manual

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/grid/grid/internal/natstest"
	"github.com/grid/grid/internal/pgtest"
	"github.com/grid/grid/internal/testbed"
)

var runPages = flag.Bool("pages", false, "run the commands and code of the pages")

const (
	module    = "github.com/grid/grid"
	addresses = 9
	// pageTimeout bounds a page that has gone wrong. It measures nothing.
	pageTimeout = 8 * time.Minute
)

func TestPages(t *testing.T) {
	if !*runPages {
		t.Skip("task manual runs this")
	}
	bin, err := testbed.Build(t.TempDir(), []string{"-ldflags=-s -w"})
	check(t, err)
	env := append(goEnvironment(t), "PATH="+string(bin)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	gridctl := readHelp(t, bin)
	if wrong := gridctl.mistakes("cron ad x\ngridctl cron add --sq\ngridctl crone\n--slot 2"); len(wrong) != 4 {
		t.Errorf("of four wrong commands, these were found: %v", wrong)
	}
	for _, p := range readPages(t) {
		t.Run(p.name(), func(t *testing.T) {
			for _, err := range gridctl.mistakes(p.unrunText()) {
				t.Error(err)
			}
			t.Parallel()
			runPage(t, p, env)
		})
	}
}

// goEnvironment lets the go command work in another home folder, with the modules that it has.
func goEnvironment(t *testing.T) []string {
	env := []string{"GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOROOT"} {
		value, err := testbed.Output(exec.Command("go", "env", name))
		check(t, err)
		env = append(env, name+"="+strings.TrimSpace(value))
	}
	root, err := filepath.Abs(checkout)
	check(t, err)
	return append(env, "CHECKOUT="+root, "MODULE="+module)
}

func runPage(t *testing.T, p *page, env []string) {
	s := readScaffold(t, p.name())
	at := newSite(t, s)
	pl, err := makePlan(p, s, at)
	check(t, err)
	if pl.script.Len() == 0 {
		return
	}
	prelude, script := readScaffold(t, "prelude"), filepath.Join(steps, "script")
	maps.Copy(pl.files, prelude.files)
	pl.files[script] = prelude.script + pl.script.String()
	for name, content := range pl.files {
		path := filepath.Join(at["WORK"], name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(content), 0o644))
	}
	runScript(t, script, at, env)
	for _, q := range pl.quotes {
		if output := readFile(t, q.file); !shows(output, q.text) {
			t.Errorf("%v shows\n%s\nbut the output is\n%s", q.block, q.text, output)
		}
	}
}

func runScript(t *testing.T, script string, at site, env []string) {
	ctx, cancel := context.WithTimeout(t.Context(), pageTimeout)
	defer cancel()
	logPath := filepath.Join(at["WORK"], steps, "log")
	log, err := os.Create(logPath)
	check(t, err)
	defer log.Close() //nolint:errcheck // the shell writes to its own descriptor

	shell := exec.CommandContext(ctx, "bash", script)
	shell.Dir, shell.Stdout, shell.Stderr = at["WORK"], log, log
	shell.Env = append([]string{"HOME=" + filepath.Join(at["WORK"], ".home")}, env...)
	for name, value := range at {
		shell.Env = append(shell.Env, name+"="+value)
	}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGTERM) }
	_, err = shell.StdinPipe() // for the prelude, which waits until it is closed
	check(t, err)
	defer awaitBackgroundNode(t, at["WORK"])
	if err := shell.Run(); err != nil {
		t.Fatalf("%v\n%s", err, readFile(t, logPath))
	}
}

// awaitBackgroundNode waits for the processes that use a folder, which end by themselves.
func awaitBackgroundNode(t *testing.T, folder string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(250 * time.Millisecond) {
		left, err := testbed.Processes(folder)
		if check(t, err); len(left) == 0 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("still running: %v", left)
		}
	}
}

func newSite(t *testing.T, s scaffold) site {
	at := site{"WORK": t.TempDir()}
	free, err := testbed.FreeAddresses(addresses)
	check(t, err)
	for i, address := range free {
		at.addAddress(i+1, address)
	}
	if statements, ok := s.files["postgres.sql"]; ok {
		db := pgtest.Start(t)
		db.Exec(t, statements)
		at["POSTGRES"] = db.Address
	}
	if s.mentions("$NATS") {
		at["NATS"] = natstest.Listen(t)
	}
	return at
}

func (at site) addAddress(i int, address string) {
	at[fmt.Sprint("ADDR", i)] = address
	_, at[fmt.Sprint("PORT", i)], _ = strings.Cut(address, ":")
}
