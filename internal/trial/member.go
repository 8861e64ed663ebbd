package trial

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/grid/grid/internal/wait"
)

const (
	// stopTimeout is how long a node has to stop before it is killed. With all stopping, none hands over.
	stopTimeout = 20 * time.Second

	// tetherFD is where a process finds the first of its extra files.
	tetherFD = 3
)

// A member is a node, through all its processes.
type member struct {
	*trial
	name, listen, route, http string

	pid  atomic.Int64
	gone atomic.Bool // for good
}

// keep runs the node, and again whenever it is killed.
func (m *member) keep(ctx context.Context) {
	defer m.gone.Store(true)
	for {
		err := m.live(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			m.log.Printf("node %s has stopped", m.name)
			return
		case !wasKilled(err) || m.RestartAfter <= 0:
			m.log.Printf("node %s has ended (%v)", m.name, err)
			return
		}
		m.log.Printf("node %s has ended (%v), and starts again in %v", m.name, err, m.RestartAfter)
		if wait.For(ctx, m.RestartAfter) != nil {
			return
		}
	}
}

func wasKilled(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited()
}

func (m *member) live(ctx context.Context) error {
	cmd := m.command(ctx)
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	if m.pid.Swap(int64(cmd.Process.Pid)) != 0 {
		m.log.Printf("node %s is process %d now", m.name, cmd.Process.Pid)
	}
	relay(output, log.New(m.Log, m.name+" | ", 0))
	return cmd.Wait()
}

func relay(from io.Reader, to *log.Logger) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			to.Print(line)
		}
		if err != nil {
			return
		}
	}
}

func (m *member) command(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, m.Gridctl, slices.Concat([]string{"node"}, m.Flags, []string{
		"--tethered", "--name", m.name, "--home", string(m.Home.Trial(m.name)),
		"--listen", m.listen, "--http", m.http, "--cluster", m.route, "--join", m.list(func(m *member) string { return m.route }),
	})...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isForOtherNodes), "GRID_TOKEN="+string(m.Token))
	cmd.ExtraFiles = []*os.File{m.tether}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // or Ctrl-C would be its first signal, and ours the second
	cmd.WaitDelay, cmd.Cancel = stopTimeout, func() error {
		return errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Process.Signal(syscall.SIGCONT)) // somebody may have frozen it
	}
	return cmd
}

// isForOtherNodes reports whether a variable could make a node part of some other cluster, or service.
func isForOtherNodes(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return (strings.HasPrefix(name, "GRID_") && name != "GRID_TASK_USER") || name == "NOTIFY_SOCKET"
}

// Tether is for the process of a trial's node. It returns a context that ends with the trial's
// process, even if that is killed.
func Tether(ctx context.Context) context.Context {
	syscall.CloseOnExec(tetherFD)
	ctx, cancel := context.WithCancel(ctx)
	go func() { // ends with either process
		defer cancel()
		_, _ = io.Copy(io.Discard, os.NewFile(tetherFD, "tether")) // nothing is written, so this waits for the end
	}()
	return ctx
}
