package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"

	"github.com/grid/grid/internal/seal"
	"github.com/grid/grid/job"
)

// DefaultStartTimeout is how long a plugin may take to reach Serve.
const DefaultStartTimeout = 10 * time.Second

// maxSocketDir keeps go-plugin's socket path within the hundred or so bytes that the system allows.
const maxSocketDir = 48

// Config says how to start a task process.
type Config struct {
	Argv         []string
	Env          []string // all of it
	Dir          string
	User         *syscall.Credential // nil for the node's own; needs Linux
	Node         job.Node
	Seals        *seal.Board // needed only to send previews
	StartTimeout time.Duration
	Print        func(line string) // gets standard output and error
}

// A Process is the node's handle on a task process.
type Process struct {
	child  *child
	frames *conn[Command, Event]
	files  *fileConn
}

// Start runs a plugin and shakes hands with it. The caller must call Wait on the process.
func Start(ctx context.Context, cfg Config) (_ *Process, err error) {
	if cfg.Seals == nil {
		if cfg.Seals, err = seal.NewBoard(); err != nil {
			return nil, err
		}
	}
	p, err := newProcess(cfg)
	if err != nil {
		return nil, err
	}
	ch := p.child
	timeout := cmp.Or(cfg.StartTimeout, DefaultStartTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not reach Serve within %v", timeout))
	defer cancel()
	defer context.AfterFunc(ctx, ch.kill)()

	var socketDir string
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake,
		Plugins:          plugin.PluginSet{pluginName: tasksPlugin{}},
		Logger:           hclog.NewNullLogger(),
		SkipHostEnv:      true,
		StartTimeout:     2 * timeout, // ours comes first
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot(cfg.User)},
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, dir string) (runner.Runner, error) {
			socketDir, ch.env = dir, append(ch.env, cmd.Env...)
			if cfg.User == nil {
				return ch, nil
			}
			return ch, os.Lchown(dir, int(cfg.User.Uid), int(cfg.User.Gid))
		},
	})
	err = attach(client, cfg.Node)
	_ = os.RemoveAll(socketDir) // now, so that a killed node leaves nothing behind
	if err != nil {
		return nil, p.explainStart(context.Cause(ctx), err)
	}
	return p, nil
}

// socketRoot avoids the node's own temporary folder for another user, to whom it may be closed.
func socketRoot(user *syscall.Credential) string {
	if dir := os.TempDir(); user == nil && len(dir) <= maxSocketDir {
		return dir
	}
	return "/tmp"
}

// explainStart ends a process that failed to shake hands, and says why it did.
func (p *Process) explainStart(cause, err error) error {
	exit := p.Wait()
	switch {
	case cause != nil:
		exit.Message = cause.Error()
	case strings.Contains(strings.ToLower(err.Error()), "incompatible api version"):
		exit.Message = "it speaks another version of Grid's protocol; build it again with this release"
	case p.child.pid() == 0:
		exit.Message = err.Error()
	case !p.child.output.crashed:
		if exit.Stack != "" {
			exit.Message += fmt.Sprintf(" after printing %.200q", exit.Stack[strings.LastIndexByte(exit.Stack, '\n')+1:])
		}
		exit.Message += "; main must call Serve on a task.Set"
	}
	if !p.child.output.crashed {
		exit.Stack = ""
	}
	exit.Message = "the plugin did not start: " + exit.Message
	return exit
}

// Send passes on a command. It blocks while the process does not read, until that is killed.
func (p *Process) Send(c *Command) error { return p.frames.send(c) }

// Receive returns the next event. After an error, call Wait.
func (p *Process) Receive() (Event, error) { return p.frames.receive() }

// FlushOutput hands the lines that the process has printed so far to [Config.Print],
// and if it has nothing more to do, an unfinished one too.
func (p *Process) FlushOutput(idle bool) { p.child.output.flush(idle) }

// ForgetOutput keeps what the process has printed so far out of any later account of its death.
// It does not block.
func (p *Process) ForgetOutput() { p.child.output.stale.Store(true) }

// Memory returns the bytes of RAM that the process holds.
func (p *Process) Memory() (int64, error) { return residentBytes(p.child.pid()) }

// Kill ends the process and all that it has started.
func (p *Process) Kill() { p.child.kill() }

// exitGrace lets a process that is already on its way out report its own status.
const exitGrace = 200 * time.Millisecond

// Wait ends the process if need be, frees what it held, and returns how it died.
// go-plugin's connection and goroutines end with the process.
func (p *Process) Wait() *job.Error {
	status := p.child.finish(exitGrace)
	_, _ = p.frames.socket.Close(), p.files.socket.Close()

	cause, stack := p.child.output.lastWords()
	if exit, ok := errors.AsType[*exec.ExitError](status); !ok || exit.Success() {
		status = errors.New("exit status 0")
	}
	message := fmt.Sprintf("the task process died (%v)", status)
	if cause != "" {
		message += ": " + cause
	}
	return &job.Error{Kind: job.Failed, Message: message, Stack: stack}
}
