package plugins

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/grid/grid/internal/jobfile"
)

// A child is the operating system's process, as go-plugin's runner.
type child struct {
	cfg       Config
	env       []string
	theirs    []*os.File // the ends that it inherits: output, frames, handshake, files
	handshake *os.File
	output    *output
	onExit    func()

	exited chan struct{}
	status error

	mu      sync.Mutex
	process *os.Process
	over    bool // it must not be started or signalled any more
}

// newProcess makes all that a process needs, but does not start it.
func newProcess(cfg Config) (*Process, error) {
	ours, theirs, err := pipes()
	if err != nil {
		return nil, err
	}
	frames, err := newConn[Command, Event](ours[1])
	if err != nil {
		closeAll(ours, theirs)
		return nil, err
	}
	files, err := newConn[jobfile.Request, jobfile.Request](ours[3])
	if err != nil {
		closeAll(ours, theirs)
		return nil, errors.Join(err, frames.socket.Close())
	}
	return &Process{frames: frames, files: files, child: &child{
		cfg:       cfg,
		env:       slices.Clone(cfg.Env),
		theirs:    theirs,
		handshake: ours[2],
		output:    readOutput(ours[0], cfg.Print),
		exited:    make(chan struct{}),
		// A process that it started may have escaped the group with these descriptors.
		onExit: func() { _, _ = frames.socket.CloseRead(), ours[2].Close() },
	}}, nil
}

// pipes returns both ends of the output pipe, the frames socket, the handshake pipe and the files socket.
func pipes() (ours, theirs []*os.File, err error) {
	for _, open := range []func() (*os.File, *os.File, error){os.Pipe, socketpair, os.Pipe, socketpair} {
		our, their, err := open()
		if err != nil {
			closeAll(ours, theirs)
			return nil, nil, err
		}
		ours, theirs = append(ours, our), append(theirs, their)
	}
	return ours, theirs, nil
}

func socketpair() (*os.File, *os.File, error) {
	syscall.ForkLock.RLock() // no other child may inherit them meanwhile
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "frames"), os.NewFile(uintptr(fds[1]), "frames"), nil
}

func closeAll(groups ...[]*os.File) {
	for _, f := range slices.Concat(groups...) {
		_ = f.Close()
	}
}

func (c *child) Start(context.Context) error {
	started := make(chan error)
	go func() {
		// The parent-death signal fires when the thread that forked ends, so this one stays.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		cmd, err := c.spawn()
		closeAll(c.theirs)
		started <- err
		if err == nil {
			c.status = cmd.Wait()
			c.kill()
			c.onExit()
			close(c.exited)
		}
	}()
	return <-started
}

func (c *child) spawn() (*exec.Cmd, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inherited := append(slices.Clone(c.theirs[1:]), c.cfg.Seals.File())
	program := c.cfg.Argv[0]
	if c.cfg.User != nil { // who may have no way to the file but its descriptor
		file, err := os.Open(program)
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // only read
		inherited, program = append(inherited, file), "/proc/self/fd/"+strconv.Itoa(programFD)
	}
	for tries := 1; !c.over; tries++ {
		cmd := &exec.Cmd{Path: program, Args: c.cfg.Argv, Env: c.env, Dir: c.cfg.Dir, SysProcAttr: processAttributes()}
		cmd.SysProcAttr.Credential = c.cfg.User
		cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = c.theirs[0], c.theirs[0], inherited
		err := cmd.Start()
		if errors.Is(err, syscall.ETXTBSY) && tries < 20 {
			// Another fork still holds the descriptor through which the file was written.
			time.Sleep(time.Duration(tries) * time.Millisecond)
			continue
		}
		if err == nil {
			c.process = cmd.Process
			sacrificeFirst(cmd.Process.Pid)
		}
		return cmd, err
	}
	return nil, context.Canceled
}

func (c *child) pid() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process == nil {
		return 0
	}
	return c.process.Pid
}

func (c *child) kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process != nil && !c.over {
		_ = syscall.Kill(-c.process.Pid, syscall.SIGKILL) // the group may be empty already
		_ = c.process.Kill()                              // it may have left the group
	}
	c.over = true
}

// finish waits for the end of the process, bringing it about after the grace, and returns its status.
func (c *child) finish(grace time.Duration) error {
	defer c.output.close()
	if c.pid() == 0 {
		closeAll(c.theirs, []*os.File{c.handshake})
		return nil
	}
	defer time.AfterFunc(grace, c.kill).Stop()
	return c.Wait(context.Background())
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return c.status
}

// Kill is what go-plugin calls when the handshake fails, which is mostly because the process is
// exiting. Killing it now would hide its status; finish sees to it.
func (c *child) Kill(context.Context) error { return nil }

func (c *child) ID() string {
	if pid := c.pid(); pid != 0 {
		return strconv.Itoa(pid)
	}
	return ""
}

func (c *child) Name() string                    { return c.cfg.Argv[0] }
func (c *child) Stdout() io.ReadCloser           { return c.handshake }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
