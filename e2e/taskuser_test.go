package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/testbed"
)

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("only root on Linux runs tasks as another user")
	}
}

func unprivileged(t *testing.T, g *grid) {
	needRoot(t)
	wantEqual(t, "user", g.sh(t, "id -un"), "nobody")
	s := newStage(t)
	other := g.start(t, s.tell()+"sleep 120")
	folders := filepath.Dir(s.told(t))
	for _, script := range []string{"ls " + g.Nodes[0].Home + "/store", "ls " + folders, "kill -0 $(ps -o ppid= -p $PPID)"} {
		_, err := g.start(t, script, client.Env("LANG", "C")).Wait(deadline(t))
		wantContains(t, fmt.Sprint(err), "tasks run as user nobody", "--task-user")
	}
	check(t, other.Cancel(deadline(t)))
	wantEqual(t, "its plugin's owner and mode", g.sh(t, "stat -Lc '%U %a' /proc/$PPID/exe"), "root 555")

	_, err := client.Call(deadline(t), g.probe, probe.Do, probe.Order{Do: "error"}, client.Retries(0))
	wantEqual(t, "another error", jobError(t, err).Message, "out of luck")
}

// A lone is a data folder that every user can get to, and its background node.
type lone struct {
	t    *testing.T
	home string
	bin  testbed.Bin
	as   *syscall.Credential
	env  []string
}

func newLone(t *testing.T, as *syscall.Credential, env ...string) *lone {
	dir := string(newStage(t))
	l := &lone{t: t, home: filepath.Join(dir, "home"), bin: testbed.Bin(dir), as: as, env: env}
	for _, name := range []string{"gridctl", "plugin"} {
		check(t, os.Link(bin.Path(name), l.bin.Path(name)))
	}
	t.Cleanup(func() { awaitGone(t, l.home) })
	return l
}

func (l *lone) command(args ...string) *exec.Cmd {
	cmd := l.bin.Command(append(l.env, "GRID_HOME="+l.home), args...)
	cmd.Dir, cmd.SysProcAttr = string(l.bin), &syscall.SysProcAttr{Credential: l.as}
	return cmd
}

func (l *lone) sh(script string) string {
	l.t.Helper()
	return strings.TrimSpace(output(l.t, l.command("submit", l.bin.Path("plugin"), "sh", "--retries", "0", "--format", "text", "--arg", script)))
}

func (l *lone) refuse(user, want string) {
	l.t.Helper()
	_, err := testbed.Output(l.command("node", "--listen", "127.0.0.1:0", "--task-user", user))
	wantContains(l.t, fmt.Sprint(err), want, "--task-user")
}

func TestChosenTaskUser(t *testing.T) {
	t.Parallel()
	needRoot(t)
	l := newLone(t, &syscall.Credential{Groups: []uint32{44}}, "GRID_TASK_USER=4242:4343")
	l.refuse("no-such-user", "there is no such user")
	l.refuse("12:staff", "want a user's name, or a numeric UID[:GID]")
	wantEqual(t, "user and groups", l.sh("echo $(id -u) $(id -G)"), "4242 4343")
	wantContains(t, l.sh("pwd"), l.home)
	readable := fmt.Sprintf(`for f in . token contact.json node.log store plugins views scratch output; do
		test -e %[1]s/$f; if test -r %[1]s/$f -o -w %[1]s/$f; then echo $f; fi; done`, l.home)
	wantEqual(t, "what it can read or write in the data folder", l.sh(readable), "")

	wantEqual(t, "user when root opts out", newLone(t, nil, "GRID_TASK_USER=root").sh("id -u"), "0")
}

func TestNodeWithoutPrivileges(t *testing.T) {
	t.Parallel()
	uid := os.Geteuid()
	var as *syscall.Credential
	if uid == 0 {
		uid, as = 4242, &syscall.Credential{Uid: 4242, Gid: 4242}
	}
	l := newLone(t, as)
	l.refuse("root", "cannot run tasks as user root")
	wantEqual(t, "user", l.sh("id -u"), fmt.Sprint(uid))
	awaitRemoval(t, l.sh(`mkdir -p a/b; touch a/b/c; chmod 500 a/b; chmod 0 a .; echo "$0"`))
}
