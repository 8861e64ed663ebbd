package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"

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
	GRID {jetstream: enabled, users: [{user: %q, password: %q}]}
	SYS {users: [{user: %q, password: %q}]}
}
system_account: SYS`

// natsOptions configures the embedded server. Nobody is anonymous, and every write is synced
// before it is acknowledged.
func natsOptions(cfg *Config) (*server.Options, error) {
	secure, err := cfg.Token.TLS()
	if err != nil {
		return nil, err
	}
	opts := &server.Options{}
	err = opts.ProcessConfigString(fmt.Sprintf(accounts,
		token.ClientUser, cfg.Token.Password(token.ClientUser), token.SystemUser, cfg.Token.Password(token.SystemUser)))
	if err != nil {
		return nil, err
	}
	opts.ServerName, opts.NoSigs, opts.AuthTimeout = cfg.Name, true, handshakeSeconds
	opts.Tags = []string{store.NodeTag(cfg.Name)}
	opts.MaxPayload, opts.MaxPending = limit.Record+64<<10, maxPending
	opts.JetStream, opts.StoreDir, opts.SyncAlways = true, cfg.Home.Store(), true
	opts.Host, opts.Port = listenAddress(cfg.Listen)
	if !token.Loopback(opts.Host) {
		opts.TLSConfig, opts.TLSTimeout = secure, handshakeSeconds
	}
	if !cfg.lone() {
		addRoutes(opts, cfg, secure.Clone())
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
		Username:    token.RouteUser,
		Password:    password,
		AuthTimeout: handshakeSeconds,
		TLSConfig:   secure,
		TLSTimeout:  handshakeSeconds,
		Permissions: &server.RoutePermissions{Import: local, Export: local},
	}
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

type natsLogger struct {
	log   *slog.Logger
	fatal func(error) // stops the node
	ready *atomic.Bool
}

func (l natsLogger) Fatalf(format string, v ...any)  { l.fatal(fmt.Errorf(format, v...)) }
func (l natsLogger) Noticef(format string, v ...any) { l.log.Debug(fmt.Sprintf(format, v...)) }
func (l natsLogger) Debugf(string, ...any)           {}
func (l natsLogger) Tracef(string, ...any)           {}

// routine begins the server's warnings that ask nothing of a Grid operator.
var routine = []string{
	"Plaintext passwords", // they are never written down
	"Waiting for routing",
	"JetStream has not established contact",
	"Metalayer blocking snapshot",
}

func (l natsLogger) Warnf(format string, v ...any) {
	level, text := slog.LevelWarn, fmt.Sprintf(format, v...)
	if slices.ContainsFunc(routine, func(start string) bool { return strings.HasPrefix(text, start) }) {
		level = slog.LevelDebug
	}
	l.log.Log(context.Background(), level, text)
}

func (l natsLogger) Errorf(format string, v ...any) {
	if text := fmt.Sprintf(format, v...); !l.ready.Load() && strings.Contains(text, "duplicate name") {
		l.fatal(errors.New("the cluster has a node of this name already; choose another with --name"))
	} else {
		l.log.Error(text)
	}
}
