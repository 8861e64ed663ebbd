// Package node wires an embedded NATS server, a store, a worker and a coordinator into a node.
package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/coordinator"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/partition"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/internal/worker"
)

type node struct {
	Config
	lock        *home.Lock
	server      *server.Server
	nc          *nats.Conn
	store       *store.Store
	coordinator *coordinator.Coordinator
	partitions  *partition.Service
	worker      *worker.Worker
	roster      *cluster.Roster

	stopping atomic.Bool

	ready atomic.Bool
	undo  []func() // to stop, in reverse order
}

// Run runs a node until the context ends or, in the background, until it is no longer needed.
// The config must be valid.
func Run(parent context.Context, cfg Config) error {
	ctx, fatal := context.WithCancelCause(parent)
	defer fatal(nil)
	n := &node{Config: cfg}
	defer func() {
		for _, undo := range slices.Backward(n.undo) {
			undo()
		}
	}()
	err := n.start(ctx, fatal)
	if err == nil {
		err = n.serve(ctx)
	}
	if parent.Err() != nil {
		n.handOver()
		return nil
	}
	return err
}

func (n *node) onStop(undo func()) { n.undo = append(n.undo, undo) }

func (n *node) start(ctx context.Context, fatal func(error)) (err error) {
	if err := n.takeHome(ctx); err != nil {
		return err
	}
	if n.server, err = startNATS(ctx, &n.Config, natsLogger{n.Log.With("from", "nats"), fatal, &n.ready}); err != nil {
		return fmt.Errorf("start the node: %w", err)
	}
	n.onStop(func() { stopNATS(n.server) })

	n.nc, err = nats.Connect("", nats.InProcessServer(n.server), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond),
		nats.UserInfo(token.ClientUser, n.Token.Password(token.ClientUser)), nats.IgnoreDiscoveredServers(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { n.Log.Warn("messaging", "err", err) }))
	if err != nil {
		return err
	}
	n.onStop(n.nc.Close)

	if n.store, err = store.Open(n.nc, n.lone()); err != nil {
		return err
	}
	if err := n.awaitStore(ctx); err != nil {
		return err
	}
	if err := n.join(); err != nil {
		return err
	}
	n.ready.Store(true)
	n.onStop(func() { _ = n.lock.Withdraw() }) // a stale contact is ignored once the lock is free
	return n.lock.Publish(n.contact())
}

func (n *node) takeHome(ctx context.Context) (err error) {
	if _, err := n.Home.Identity(); err != nil {
		return err // before the lock leaves a file there
	}
	if n.Background {
		n.lock, err = n.Home.LockBackground(ctx)
	} else {
		n.lock, err = n.Home.LockOwner(ctx, func() { n.Log.Info("waiting for the background node to finish its runs") })
	}
	if err != nil {
		return err
	}
	n.onStop(func() { _ = n.lock.Release() }) // the lock ends with the process at the latest
	return n.fillDefaults()
}

// awaitStore waits until the system buckets exist with all their replicas.
func (n *node) awaitStore(ctx context.Context) error {
	for nextNotice := time.Now().Add(2 * time.Second); ; {
		try, cancel := context.WithTimeout(ctx, n.storeTimeout())
		err := n.store.Ensure(try)
		cancel()
		if err == nil || n.lone() || errors.Is(err, store.ErrFormat) {
			return err
		}
		if time.Now().After(nextNotice) {
			nextNotice = time.Now().Add(10 * time.Second)
			n.Log.Info("waiting for the cluster: it takes three nodes to form, and most of them to restart",
				"connected", n.server.NumRemotes()+1, "join", n.Join, "last", err)
		}
		if err := wait.For(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

func (n *node) storeTimeout() time.Duration {
	if n.lone() {
		return time.Minute
	}
	return time.Second // a request made before there is a leader goes unanswered
}

func (n *node) contact() home.Contact {
	address := n.server.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return home.Contact{Address: net.JoinHostPort(host, strconv.Itoa(address.Port)), TLS: !address.IP.IsLoopback(), Token: n.Token, Background: n.Background}
}
