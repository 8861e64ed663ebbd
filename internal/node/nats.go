package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/token"
)

const (
	handshakeSeconds = 10

	// maxPending is what a connection may have unsent: a large record from each of many partitions.
	maxPending = 256 << 20
)

// accounts is text because only the parser can enable JetStream for an account before the server
// starts. With a system account alone, the server would add an anonymous user.
const accounts = `
accounts {
	%s {jetstream: enabled, users: [{user: %q, password: %q}]}
	SYS {users: [{user: %q, password: %q}]}
}
system_account: SYS`

// natsOptions configures the embedded server. Nobody is anonymous, and every write is synced
// before it is acknowledged.
func natsOptions(cfg *Config) (*server.Options, error) {
	authority, err := cfg.Token.Authority()
	if err != nil {
		return nil, err
	}
	opts := &server.Options{}
	err = opts.ProcessConfigString(fmt.Sprintf(accounts, store.Account,
		token.ClientUser, cfg.Token.Password(token.ClientUser), token.SystemUser, cfg.Token.Password(token.SystemUser)))
	if err != nil {
		return nil, err
	}
	opts.ServerName, opts.NoSigs, opts.AuthTimeout = cfg.Name, true, handshakeSeconds
	opts.Tags = []string{store.NodeTag(cfg.Name)}
	opts.MaxPayload, opts.MaxPending = limit.Record+store.Headroom, maxPending
	opts.JetStream, opts.StoreDir, opts.SyncAlways = true, cfg.Home.Store(), true
	opts.JetStreamMaxStore = math.MaxInt64 / 1024 // by default, a share of what is free at the start
	opts.Host, opts.Port = listenAddress(cfg.Listen)
	if !token.Loopback(opts.Host) {
		opts.TLSConfig, opts.TLSTimeout = authority.ServerTLS(), handshakeSeconds
	}
	if !cfg.lone() {
		addRoutes(opts, cfg, authority.PeerTLS())
	}
	return opts, nil
}

func listenAddress(address string) (host string, port int) {
	host, port, _ = splitAddress(address) // Validate has checked it
	return host, cmp.Or(port, server.RANDOM_PORT)
}

// addRoutes uses mutual TLS even on loopback, so that nodes need not agree on anything but the token.
func addRoutes(opts *server.Options, cfg *Config, secure *tls.Config) {
	secure.ClientAuth = tls.RequireAndVerifyClientCert
	password := cfg.Token.Password(token.RouteUser)
	local := &server.SubjectPermission{Deny: store.LocalReads()}
	opts.Cluster = server.ClusterOpts{
		Name:        "grid",
		Advertise:   cfg.Advertise,
		Username:    token.RouteUser,
		Password:    password,
		AuthTimeout: handshakeSeconds,
		TLSConfig:   secure,
		TLSTimeout:  handshakeSeconds,
		// A route to a node that is frozen or cut off must close, or it goes on getting its share of reads.
		PingInterval: time.Second,
		MaxPingsOut:  3,
		Permissions:  &server.RoutePermissions{Import: local, Export: local},
	}
	opts.ReconnectErrorReports = 60 // it tries every second, and would log each failure
	opts.Cluster.Host, opts.Cluster.Port = listenAddress(cfg.Cluster)
	for _, address := range cfg.Join {
		opts.Routes = append(opts.Routes, &url.URL{Scheme: "nats-route", User: url.UserPassword(token.RouteUser, password), Host: address})
	}
}

// startNATS returns a server that accepts connections.
func startNATS(ctx context.Context, cfg *Config, log natsLogger) (*server.Server, error) {
	opts, err := natsOptions(cfg)
	if err != nil {
		return nil, err
	}
	s, err := server.NewServer(opts)
	if err != nil {
		return nil, err
	}
	s.SetLogger(log, false, false)
	s.Start()
	for ctx.Err() == nil && !listening(s, cfg) {
		time.Sleep(200 * time.Microsecond) // ReadyForConnections polls only every 25 ms
	}
	if err := context.Cause(ctx); err != nil {
		stopNATS(s)
		return nil, err
	}
	return s, nil
}

func listening(s *server.Server, cfg *Config) bool {
	return s.Addr() != nil && (cfg.lone() || s.ClusterAddr() != nil)
}

func stopNATS(s *server.Server) {
	s.Shutdown()
	s.WaitForShutdown()
}

// embed starts the node's own server and connects to it.
func (n *node) embed(ctx context.Context, fatal func(error)) (err error) {
	if n.server, err = startNATS(ctx, &n.Config, natsLogger{n.Log.With("from", "nats"), fatal, &n.ready, &n.disk}); err != nil {
		return fmt.Errorf("start the node: %w", err)
	}
	n.onStop(func() { stopNATS(n.server) })
	if n.nc, err = n.connectInside(token.ClientUser); err != nil {
		return err
	}
	replicas := store.ClusterReplicas
	if n.lone() {
		replicas = 1
	}
	if n.store, err = store.Open(n.nc, replicas); err != nil {
		return err
	}
	if n.lone() {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return n.store.Ensure(ctx)
	}
	return n.await(ctx, "the cluster: it takes three nodes to form, and most of them to restart", func(ctx context.Context) error {
		if err := n.store.Ensure(ctx); err != nil {
			return fmt.Errorf("%d connected of %s: %w", n.server.NumRemotes()+1, strings.Join(n.Join, ","), err)
		}
		return n.register(ctx)
	})
}

func (n *node) connectInside(user string) (*nats.Conn, error) {
	nc, err := nats.Connect("", nats.InProcessServer(n.server), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond),
		nats.UserInfo(user, n.Token.Password(user)), nats.IgnoreDiscoveredServers(), nats.ErrorHandler(n.logMessaging))
	if err == nil {
		n.onStop(nc.Close)
	}
	return nc, err
}

func (n *node) logMessaging(_ *nats.Conn, _ *nats.Subscription, err error) {
	n.Log.Warn("messaging", "err", err)
}

// register gives a cluster member its entry, and takes from it whether it is drained.
func (n *node) register(ctx context.Context) error {
	entry, err := n.store.ChangeNode(ctx, n.Name, func(entry *store.Node) { entry.Peer = n.server.Node() })
	if n.drained.Store(entry.Drained); entry.Removed {
		return hopeless{fmt.Errorf("node %s was removed from the cluster; start this machine again with a new --name and an empty --home", n.Name)}
	}
	return err
}
