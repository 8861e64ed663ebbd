// Package remote is a client's side of a cluster, without types. Package client and the command
// line are both built on it.
package remote

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/router"
	"github.com/grid/grid/internal/steward"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/internal/wait"
)

const (
	readyTimeout = 15 * time.Second

	// patience is how long a client bears with a cluster that has no live node.
	patience = 30 * time.Second

	pause = 50 * time.Millisecond
)

// Config says which cluster to connect to.
type Config struct {
	Servers []string // host:port; without these or NATS, the node on Home
	Token   token.Token
	NATS    link.External
	Home    home.Dir

	// Gridctl is the program that starts a background node on Home, if none runs. Without it, none is started.
	Gridctl string
}

// A Conn is a connection to a cluster. It is safe for concurrent use.
type Conn struct {
	Store  *store.Store
	Router *router.Router

	nc         *nats.Conn
	bus        *bus.Bus
	roster     *cluster.Roster
	dispatcher *dispatch.Dispatcher
	shortcuts  *shortcuts // nil unless the nodes are a cluster of servers
	noted      sync.Map   // hash → when this connection last recorded the plugin's use

	// local is the node's folder if the cluster is one node on this machine, so that files need not travel.
	local home.Dir
}

// Connect returns a connection to a cluster that has a ready node.
func Connect(ctx context.Context, cfg Config) (*Conn, error) {
	switch {
	case cfg.NATS.Given() && len(cfg.Servers) > 0:
		return nil, errors.New("give --server (GRID_SERVER) for Grid nodes or --nats (GRID_NATS) for other NATS servers, not both")
	case cfg.NATS.Given():
		return connect(ctx, cfg.NATS.Complete().Connect)
	case len(cfg.Servers) == 0:
		return connectHome(ctx, cfg)
	}
	if contact, ok := cfg.Home.Contact(); ok && cfg.Token == "" && contact.Among(cfg.Servers) {
		cfg.Token = contact.Token
	}
	if cfg.Token == "" {
		return nil, errors.New("no token for the server; set GRID_TOKEN or --token-file (a lone node keeps its own in the file named token in its home folder)")
	}
	return connect(ctx, link.Nodes{Servers: cfg.Servers, Token: cfg.Token}.Connect)
}

func connect(ctx context.Context, dial func() (*nats.Conn, error)) (*Conn, error) {
	nc, err := dial()
	if err != nil {
		return nil, err
	}
	c := &Conn{nc: nc, bus: bus.New(nc, slog.New(slog.DiscardHandler))}
	if err := c.greet(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// greet waits for a ready node, and learns the cluster from it.
func (c *Conn) greet(ctx context.Context) (err error) {
	if c.roster, err = cluster.Follow(c.bus); err != nil {
		return err
	}
	if c.dispatcher, err = dispatch.New(c.bus, c.roster); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, readyTimeout,
		fmt.Errorf("no node at %s is ready; its log says what it waits for", c.nc.ConnectedAddr()))
	defer cancel()
	for {
		try, cancel := context.WithTimeout(ctx, time.Second) // a frozen node may get the request
		_ = c.roster.Fill(try)
		cancel()
		if members := c.Members(); len(members) > 0 {
			return c.open(members[0])
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

// open learns the kind of cluster from any of its nodes.
func (c *Conn) open(node cluster.Member) (err error) {
	if c.Store, err = store.Open(c.nc, node.Replicas); err != nil {
		return err
	}
	c.Store.Room = c.roster.AllRoom
	if err := c.route(); err != nil {
		return err
	}
	if !node.Lone && !node.External {
		c.shortcuts = startShortcuts(c)
		c.roster.SeekMajority(c.nc)
	}
	return nil
}

func (c *Conn) route() error {
	names, err := catalog.New(c.Store, c.bus, c.roster)
	if err != nil {
		return err
	}
	c.Router, err = router.New(router.Config{Bus: c.bus, Roster: c.roster, Store: c.Store, Catalog: names, Local: c.nc.ConnectedServerName})
	return err
}

// Cluster returns what looks after the nodes and their replicas.
func (c *Conn) Cluster() steward.Cluster {
	return steward.Cluster{Bus: c.bus, Roster: c.roster, Store: c.Store, Catalog: c.Router.Catalog}
}

// Close ends the connection. Runs go on; calls are withdrawn once the nodes miss the client.
func (c *Conn) Close() {
	if c.shortcuts != nil {
		c.shortcuts.close()
	}
	if c.roster != nil {
		c.roster.Close()
	}
	c.bus.Close()
	c.nc.Close()
}

// Members returns the live nodes by name. The caller must not change them.
func (c *Conn) Members() []cluster.Member {
	members, _ := c.roster.Members()
	return members
}
