package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/home"
)

// A Node is a gridctl node process.
type Node struct {
	Name   string
	Home   string
	Listen string
	Route  string

	cluster *Cluster
	args    []string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// Start runs the node, again if it has stopped. It does not wait for it to be ready.
func (n *Node) Start() error {
	if err := os.MkdirAll(filepath.Dir(n.Home), 0o700); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(n.Home, "contact.json")) // a killed node's would pass for the new one's, for a moment
	log, err := os.OpenFile(n.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // the node writes to its own descriptor
	cmd, exited := n.cluster.Bin.Command([]string{"GRID_TOKEN=" + n.cluster.Token}, n.args...), make(chan struct{})
	cmd.Stderr, cmd.SysProcAttr = log, DieWithParent()
	if err := cmd.Start(); err != nil {
		return err
	}
	n.cmd, n.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // it is mostly killed
		close(exited)
	}()
	return nil
}

func (n *Node) logPath() string { return n.Home + ".log" }

// Log returns what the node has logged, in all its starts.
func (n *Node) Log() string {
	log, _ := os.ReadFile(n.logPath()) // it may not have started
	return string(log)
}

var servingHTTP = regexp.MustCompile(`serving HTTP.*?(https?://[^\s"]+)`)

// URL returns where a node that was given --http last began to serve, which it does before it is
// ready. Until then it is empty.
func (n *Node) URL() (url string) {
	for _, match := range servingHTTP.FindAllStringSubmatch(n.Log(), -1) {
		url = match[1]
	}
	return url
}

// PID returns the id of the node's process.
func (n *Node) PID() int { return n.cmd.Process.Pid }

func (n *Node) awaitReady(ctx context.Context) error {
	err := Await(ctx, "node "+n.Name, func() bool {
		_, ready := home.Dir(n.Home).Contact()
		return ready || !n.Running()
	})
	if err == nil && !n.Running() {
		return fmt.Errorf("node %s has exited", n.Name)
	}
	return err
}

// Running reports whether the process exists.
func (n *Node) Running() bool {
	select {
	case <-n.exited:
		return false
	default:
		return n.cmd != nil
	}
}

// Kill is kill -9.
func (n *Node) Kill() { n.end(syscall.SIGKILL) }

// Terminate stops the node in good order, and returns its exit status.
func (n *Node) Terminate() int {
	n.end(syscall.SIGTERM)
	return n.cmd.ProcessState.ExitCode()
}

// Freeze suspends the node, but not its task processes.
func (n *Node) Freeze() { n.signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (n *Node) Thaw() { n.signal(syscall.SIGCONT) }

func (n *Node) end(s syscall.Signal) {
	if n.Running() {
		n.signal(s)
		<-n.exited
	}
}

func (n *Node) signal(s syscall.Signal) { _ = n.cmd.Process.Signal(s) } // it may have exited

// Connect returns a client of this node.
func (n *Node) Connect(ctx context.Context) (*client.Client, error) {
	if n.cluster.nats != "" {
		return client.Connect(ctx, client.Config{NATS: client.NATS{URL: n.cluster.nats}})
	}
	return client.Connect(ctx, client.Config{Servers: []string{n.Listen}, Token: n.cluster.Token})
}

// Command returns a gridctl command that reaches this node as one on another machine would.
func (n *Node) Command(args ...string) *exec.Cmd {
	return n.cluster.Bin.Command([]string{"GRID_SERVER=" + n.Listen, "GRID_NATS=" + n.cluster.nats, "GRID_TOKEN=" + n.cluster.Token}, args...)
}

// LocalCommand returns a gridctl command that reaches this node through its home folder.
func (n *Node) LocalCommand(args ...string) *exec.Cmd {
	return n.cluster.Bin.Command([]string{"GRID_HOME=" + n.Home}, args...)
}

// Token returns the cluster's token.
func (n *Node) Token() string { return n.cluster.Token }
