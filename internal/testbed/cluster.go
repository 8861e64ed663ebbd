package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/token"
)

// A Cluster is one lone node, or three and more, named a, b, c and so on.
type Cluster struct {
	Bin   Bin
	Token string
	Nodes []*Node

	dir     string
	nats    string   // the URLs of the servers that the nodes run on, if not their own
	network *network // between the nodes, if it can be cut
}

// Start runs a cluster in a folder and waits until all its nodes know each other.
// Each element of flags is the further arguments of one node.
func Start(bin Bin, dir string, flags ...[]string) (*Cluster, error) {
	return (&Cluster{Bin: bin, dir: dir}).found(flags)
}

// StartProxied is [Start] with proxies between the nodes, for [Cluster.Cut].
func StartProxied(bin Bin, dir string, flags ...[]string) (*Cluster, error) {
	return (&Cluster{Bin: bin, dir: dir, network: &network{}}).found(flags)
}

// StartOn is [Start] for nodes on existing NATS servers.
func StartOn(bin Bin, dir, urls string, flags ...[]string) (*Cluster, error) {
	return (&Cluster{Bin: bin, dir: dir, nats: urls}).found(flags)
}

func (c *Cluster) found(flags [][]string) (*Cluster, error) {
	c.Token = string(token.New())
	addresses, err := FreeAddresses(2 * len(flags))
	if err != nil {
		return nil, err
	}
	for i := range flags {
		if n := c.newNode(flags[i]); c.nats == "" {
			if n.Listen = addresses[2*i]; len(flags) > 1 {
				n.Route = addresses[2*i+1]
			}
		}
	}
	for _, n := range c.Nodes {
		err = errors.Join(err, c.launch(n))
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

// Add starts one more node, and waits until all know each other.
func (c *Cluster) Add(flags ...string) (*Node, error) {
	n := c.newNode(flags)
	if c.nats == "" && !slices.Contains(flags, "--compute-only") {
		addresses, err := FreeAddresses(2)
		if err != nil {
			return nil, err
		}
		n.Listen, n.Route = addresses[0], addresses[1]
	}
	if err := c.launch(n); err != nil {
		return nil, err
	}
	return n, c.AwaitReady()
}

func (c *Cluster) newNode(flags []string) *Node {
	name := string(rune('a' + len(c.Nodes)))
	n := &Node{Name: name, Home: filepath.Join(c.dir, name), cluster: c}
	n.args = append([]string{"node", "--name", name, "--home", n.Home}, flags...)
	c.Nodes = append(c.Nodes, n)
	return n
}

// launch tells a node where the others are, and starts it.
func (c *Cluster) launch(n *Node) error {
	switch {
	case c.nats != "":
		n.args = append(n.args, "--nats", c.nats)
	case n.Listen == "":
		n.args = append(n.args, "--server", strings.Join(c.Servers(), ","))
	default:
		n.args = append(n.args, "--listen", n.Listen)
	}
	if n.Route == "" {
		return n.Start()
	}
	join := []string{}
	for _, other := range c.Nodes {
		if route, err := c.network.route(n, other); err != nil {
			return err
		} else if route != "" {
			join = append(join, route)
		}
	}
	if c.network != nil {
		// Nodes also dial the addresses that they hear of, which would get around the proxies.
		nowhere, err := c.network.listen(func(conn net.Conn) { _ = conn.Close() })
		if err != nil {
			return err
		}
		n.args = append(n.args, "--advertise", nowhere)
	}
	n.args = append(n.args, "--cluster", n.Route, "--join", strings.Join(join, ","))
	return n.Start()
}

// Servers returns the addresses for clients.
func (c *Cluster) Servers() (addresses []string) {
	for _, n := range c.Nodes {
		if n.Listen != "" {
			addresses = append(addresses, n.Listen)
		}
	}
	return addresses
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
	if c.network != nil {
		c.network.close()
	}
}

// Logs returns what the nodes have logged.
func (c *Cluster) Logs() string {
	var all strings.Builder
	for _, n := range c.Nodes {
		fmt.Fprintf(&all, "--- node %s\n%s", n.Name, n.Log())
	}
	return all.String()
}
