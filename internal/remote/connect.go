// Package remote is a client's side of a cluster, without types. Package client and the command
// line are both built on it.
package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/router"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/internal/wait"
)

const (
	dialTimeout  = 3 * time.Second
	readyTimeout = 15 * time.Second

	// patience is how long a client bears with a cluster that has no live node.
	patience = 30 * time.Second

	pause = 50 * time.Millisecond
)

// Config says which cluster to connect to.
type Config struct {
	Servers []string // host:port; if empty, the node on Home
	Token   token.Token
	Home    home.Dir

	// Gridctl is the program that starts a background node on Home, if none runs.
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
	shortcuts  *shortcuts // nil on a lone node
	noted      sync.Map   // hash → when this connection last recorded the plugin's use

	// local is the node's folder if the cluster is one node on this machine, so that files need not travel.
	local home.Dir
}

// Connect returns a connection to a cluster that has a ready node.
func Connect(ctx context.Context, cfg Config) (*Conn, error) {
	if len(cfg.Servers) == 0 {
		return connectHome(ctx, cfg)
	}
	if contact, ok := cfg.Home.Contact(); ok && cfg.Token == "" && slices.Contains(cfg.Servers, contact.Address) {
		cfg.Token = contact.Token
	}
	secure := false
	for _, address := range cfg.Servers {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, fmt.Errorf("server %q: want HOST:PORT", address)
		}
		secure = secure || !token.Loopback(host)
	}
	if cfg.Token == "" {
		return nil, errors.New("no token for the server; set GRID_TOKEN or --token-file (a lone node keeps its own in the file named token in its home folder)")
	}
	return connect(ctx, cfg, dialer{secure: secure})
}

func connect(ctx context.Context, cfg Config, d dialer) (_ *Conn, err error) {
	opts := nats.GetDefaultOptions()
	opts.Servers, opts.CustomDialer = cfg.Servers, d
	opts.User, opts.Password = token.ClientUser, cfg.Token.Password(token.ClientUser)
	if d.secure {
		if opts.TLSConfig, err = cfg.Token.TLS(); err != nil {
			return nil, err
		}
	}
	opts.NoRandomize, opts.SkipHostLookup, opts.Timeout = true, true, dialTimeout
	opts.MaxReconnect, opts.ReconnectWait, opts.ReconnectJitterTLS = -1, 2*pause, pause
	opts.PingInterval, opts.MaxPingsOut = 2*time.Second, 2             // leaves a frozen node
	opts.AsyncErrorCB = func(*nats.Conn, *nats.Subscription, error) {} // what is dropped is asked for again
	nc, err := opts.Connect()
	if errors.Is(err, nats.ErrTLS) && !d.secure {
		d.secure = true // the node listens on other addresses too
		return connect(ctx, cfg, d)
	}
	if err != nil {
		return nil, explainConnect(err, cfg.Servers)
	}
	c := &Conn{nc: nc, bus: bus.New(nc, slog.New(slog.DiscardHandler))}
	if err := c.greet(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

var errWrongToken = errors.New("the token is wrong")

func explainConnect(err error, servers []string) error {
	where := strings.Join(servers, ", ")
	if _, foreign := errors.AsType[*tls.CertificateVerificationError](err); foreign || errors.Is(err, nats.ErrAuthorization) {
		return fmt.Errorf("%s: %w; give the cluster's in GRID_TOKEN or --token-file", where, errWrongToken)
	}
	if errors.Is(err, nats.ErrNoServers) {
		err = errors.New("connection refused")
	}
	return fmt.Errorf("cannot reach a node at %s: %w; check the address, and that gridctl node runs there", where, err)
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
			return c.open(members[0].Lone)
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *Conn) open(lone bool) (err error) {
	if c.Store, err = store.Open(c.nc, lone); err != nil {
		return err
	}
	c.Router, err = router.New(router.Config{
		Bus: c.bus, Roster: c.roster, Store: c.Store, Catalog: catalog.New(c.Store, c.bus, c.roster), Local: c.nc.ConnectedServerName,
	})
	if !lone {
		c.shortcuts = startShortcuts(c)
	}
	return err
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

// request makes one try at a method of a node, giving up if the node dies.
func request[Req, Resp any](ctx context.Context, c *Conn, node string, method bus.Method[Req, Resp], req Req, timeout time.Duration) (Resp, error) {
	ctx, cancel := c.roster.While(ctx, node, timeout)
	defer cancel()
	return method.Call(ctx, c.bus, node, req)
}

// requestAny repeats a request, which must be safe to repeat, until some node answers it.
// It prefers the node that the client is connected to.
func requestAny[Req, Resp any](ctx context.Context, c *Conn, method bus.Method[Req, Resp], req Req) (resp Resp, err error) {
	err = errors.New("no node is alive")
	for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); {
		if members := c.Members(); len(members) > 0 {
			i := slices.IndexFunc(members, func(m cluster.Member) bool { return m.Name == c.nc.ConnectedServerName() })
			if i < 0 {
				i = rand.IntN(len(members))
			}
			if resp, err = request(ctx, c, members[i].ID, method, req, 5*time.Minute); err == nil || bus.Refused(err) {
				return resp, err
			}
		}
		if err := wait.For(ctx, pause); err != nil {
			return resp, err
		}
	}
	return resp, fmt.Errorf("the cluster did not answer: %w", err)
}

// SplitServers reads a list of addresses as users write it.
func SplitServers(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}
