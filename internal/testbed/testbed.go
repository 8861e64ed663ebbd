// Package testbed runs real gridctl processes on loopback, for tests and benchmarks.
package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/token"
)

const (
	module       = "github.com/grid/grid/"
	readyTimeout = 60 * time.Second
)

// A Bin is a folder of built programs.
type Bin string

// Build compiles gridctl and other main packages, given by their paths in this module.
func Build(dir string, flags []string, packages ...string) (Bin, error) {
	args := slices.Concat([]string{"build"}, flags, []string{"-o", dir + "/", module + "cmd/gridctl"})
	for _, p := range packages {
		args = append(args, module+p)
	}
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return Bin(dir), nil
}

// Path returns the file of a program.
func (b Bin) Path(name string) string { return filepath.Join(string(b), name) }

// Command returns a gridctl command that sees only the given GRID_ variables.
func (b Bin) Command(env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.Path("gridctl"), args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GRID_") }), env...)
	return cmd
}

// Output runs a command and returns what it printed. Its error includes standard error.
func Output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return string(stdout), err
}

// A Cluster is one lone node, or three and more, named a, b, c and so on.
type Cluster struct {
	Bin   Bin
	Token string
	Nodes []*Node
}

// Start runs a cluster in a folder and waits until all its nodes know each other.
// Each element of flags is the further arguments of one node.
func Start(bin Bin, dir string, flags ...[]string) (*Cluster, error) {
	c := &Cluster{Bin: bin, Token: string(token.New())}
	addresses, err := freeAddresses(2 * len(flags))
	if err != nil {
		return nil, err
	}
	routes := addresses[len(flags):]
	for i := range flags {
		name := string(rune('a' + i))
		n := &Node{Name: name, Home: filepath.Join(dir, name), Listen: addresses[i], cluster: c}
		n.args = append([]string{"node", "--name", name, "--home", n.Home, "--listen", n.Listen}, flags[i]...)
		if len(flags) > 1 {
			n.Route = routes[i]
			n.args = append(n.args, "--cluster", n.Route, "--join", strings.Join(routes, ","))
		}
		c.Nodes = append(c.Nodes, n)
		err = errors.Join(err, n.Start())
	}
	if err == nil {
		err = c.AwaitReady()
	}
	if err != nil {
		c.Stop()
		return nil, fmt.Errorf("%w\n%s", err, c.Logs())
	}
	return c, nil
}

// AwaitReady waits until every running node is ready.
func (c *Cluster) AwaitReady() error {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	running := slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return !n.Running() })
	for _, n := range running {
		if err := n.awaitReady(ctx); err != nil {
			return err
		}
	}
	conn, err := running[0].Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return Await(ctx, "the nodes to know each other", func() bool { return len(conn.Nodes()) == len(running) })
}

// Connect returns a client of the first node.
func (c *Cluster) Connect(ctx context.Context) (*client.Client, error) {
	return c.Nodes[0].Connect(ctx)
}

// Command returns a gridctl command that talks to the first node, which then coordinates its run.
func (c *Cluster) Command(args ...string) *exec.Cmd { return c.Nodes[0].Command(args...) }

// Stop kills the nodes.
func (c *Cluster) Stop() {
	for _, n := range c.Nodes {
		n.Kill()
	}
}

// Logs returns what the nodes have logged.
func (c *Cluster) Logs() string {
	var all strings.Builder
	for _, n := range c.Nodes {
		log, _ := os.ReadFile(n.logPath())
		fmt.Fprintf(&all, "--- node %s\n%s", n.Name, log)
	}
	return all.String()
}

// Await polls until a condition holds or the context ends.
func Await(ctx context.Context, what string, condition func() bool) error {
	for !condition() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting for %s", what)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// freeAddresses picks ports below the range from which the system gives out its own,
// so that no outgoing connection takes one before its node does.
func freeAddresses(n int) (addresses []string, err error) {
	for tries := 0; len(addresses) < n; tries++ {
		l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000)))
		if err == nil {
			defer l.Close() //nolint:errcheck // never used
			addresses = append(addresses, l.Addr().String())
		} else if tries > 100*n {
			return nil, err
		}
	}
	return addresses, nil
}
