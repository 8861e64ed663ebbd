// Package client connects a Go program to a Grid cluster.
//
// A program deploys a plugin or looks one up, and then submits runs of its tasks or calls its
// functions. Importing the package that declares the tasks gives checked arguments and results:
//
//	c, err := client.Connect(ctx, client.Config{})
//	plugin, err := c.Deploy(ctx, "./cmd/tasks")
//	greeting, err := client.Call(ctx, plugin, tasks.Greet, "world")
//
// When a job fails for good, the error is a *[job.Error].
package client

import (
	"cmp"
	"context"
	"os"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/job"
)

// ErrNotFound means that the cluster has no such plugin, run, dataset or schedule.
var ErrNotFound = store.ErrNotFound

// Config says which cluster to connect to. The zero value finds the one that gridctl would.
type Config struct {
	// Servers are the host:port addresses of some nodes; by default those in GRID_SERVER,
	// unless Home is set. Without any, the client uses the node on the home folder, and has
	// gridctl on the PATH start one in the background if there is none.
	Servers []string

	// NATS is for a cluster whose nodes run on existing NATS servers, in place of Servers and Token.
	// By default it has GRID_NATS and GRID_NATS_CONTEXT, unless Servers or Home is set.
	NATS NATS

	Token string // by default from GRID_TOKEN_FILE or GRID_TOKEN, or else that of the node on the home folder
	Home  string // by default GRID_HOME, or else under the user's data directory
}

// NATS is how to reach existing NATS servers: by URL or by the Context of the nats command, and with
// the credentials Creds, NKey, User and Password, or Cert, Key and CA. Those that are not set come
// from NATS_CREDS, NATS_NKEY and so on.
type NATS = link.External

// A Client is a connection to a cluster, which it keeps up by itself. It is safe for concurrent use.
type Client struct{ conn *remote.Conn }

// Connect returns a client once a node is ready.
func Connect(ctx context.Context, cfg Config) (*Client, error) {
	if len(cfg.Servers) == 0 && cfg.Home == "" && !cfg.NATS.Given() {
		cfg.Servers = link.SplitServers(os.Getenv("GRID_SERVER"))
		cfg.NATS.URL, cfg.NATS.Context = os.Getenv("GRID_NATS"), os.Getenv("GRID_NATS_CONTEXT")
	}
	dir, err := home.Find(cmp.Or(cfg.Home, os.Getenv("GRID_HOME")))
	if err != nil {
		return nil, err
	}
	secret := token.Parse(cfg.Token)
	if secret == "" {
		if secret, err = token.Find(os.Getenv("GRID_TOKEN_FILE")); err != nil {
			return nil, err
		}
	}
	conn, err := remote.Connect(ctx, remote.Config{
		Servers: cfg.Servers,
		NATS:    cfg.NATS,
		Token:   secret,
		Home:    dir,
		Gridctl: "gridctl",
	})
	if err != nil {
		return nil, err
	}
	return &Client{conn}, nil
}

// Close ends the connection. Submitted runs go on; calls do not.
func (c *Client) Close() { c.conn.Close() }

// Nodes returns the live nodes, sorted by name.
func (c *Client) Nodes() []job.Node { return cluster.Nodes(c.conn.Members()) }

// A Plugin is one version of a plugin that the cluster has.
type Plugin struct {
	conn   *remote.Conn
	plugin protocol.Plugin
}

// Deploy gives the cluster the plugin in a built file or a Go package folder, unless it has it already.
func (c *Client) Deploy(ctx context.Context, path string) (*Plugin, error) {
	return c.wrap(c.conn.Deploy(ctx, path))
}

// Plugin returns a deployed plugin by its name or hash, or [ErrNotFound].
// It stays that version when the name is deployed anew.
func (c *Client) Plugin(ctx context.Context, nameOrHash string) (*Plugin, error) {
	return c.wrap(c.conn.Plugin(ctx, nameOrHash))
}

func (c *Client) wrap(p protocol.Plugin, err error) (*Plugin, error) {
	if err != nil {
		return nil, err
	}
	return &Plugin{c.conn, p}, nil
}

// Hash returns the SHA-256 of the plugin's file.
func (p *Plugin) Hash() string { return p.plugin.Binary.Hash }

// Tasks returns the names of the plugin's tasks.
func (p *Plugin) Tasks() []string { return p.plugin.TaskNames() }

// SetName deploys the plugin under a name, which also keeps it from being cleaned up.
func (p *Plugin) SetName(ctx context.Context, name string) error {
	return p.conn.Store.PutAlias(ctx, store.Alias{Name: name, Hash: p.Hash()})
}
