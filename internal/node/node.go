// Package node wires a NATS server or a connection to one, a store, a worker and a coordinator into a node.
package node

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/coordinator"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/partition"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/seal"
	"github.com/grid/grid/internal/sql"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/tally"
	"github.com/grid/grid/internal/taskuser"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/internal/worker"
)

type node struct {
	Config
	lock   *home.Lock
	server *server.Server // nil if the node is attached to others
	nc     *nats.Conn
	store  *store.Store
	disk   disk
	site   site

	self    cluster.Member
	bus     *bus.Bus
	roster  *cluster.Roster
	catalog *catalog.Catalog
	seals   *seal.Board
	worker  *worker.Worker

	// A compute-only node has none of these.
	conn        *remote.Conn // with which it submits runs
	coordinator *coordinator.Coordinator
	partitions  *partition.Service
	sql         *sql.Service
	ticks       tally.Counts[cron.State]

	awaited  atomic.Pointer[string] // what keeps it from being ready
	ready    atomic.Bool
	drained  atomic.Bool // by its operator
	stopping atomic.Bool
	undo     []func() // to stop, in reverse order
}

// Run runs a node until the context ends or, in the background, until it is no longer needed.
// The config must be valid.
func Run(ctx context.Context, cfg Config) error {
	for {
		if err := runOnce(ctx, cfg); !errors.Is(err, errRestart) {
			return err
		}
		cfg.Log.Warn("starting again, now that the disk has space")
	}
}

func runOnce(parent context.Context, cfg Config) error {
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
		n.notify(daemon.SdNotifyReady, "ready")
		err = n.serve(ctx, fatal)
	}
	if parent.Err() != nil {
		n.notify(daemon.SdNotifyStopping, "stopping")
		n.handOver()
		return nil
	}
	return err
}

func (n *node) onStop(undo func()) { n.undo = append(n.undo, undo) }

func (n *node) start(ctx context.Context, fatal func(error)) error {
	err := n.takeHome(ctx)
	if err != nil {
		return err
	}
	n.onStop(n.watchDisk(fatal))
	if err := n.serveHTTP(ctx, fatal); err != nil {
		return err
	}
	if n.kind() == home.Attached {
		err = n.attach(ctx)
	} else {
		err = n.embed(ctx, fatal)
	}
	if err == nil {
		err = n.join(ctx)
	}
	if err == nil {
		err = n.servePages()
	}
	if err != nil {
		return err
	}
	n.ready.Store(true)
	n.onStop(func() { _ = n.lock.Withdraw() }) // a stale contact is ignored once the lock is free
	return n.lock.Publish(n.contact())
}

func (n *node) takeHome(ctx context.Context) (err error) {
	if err := n.Home.Admit(n.Name, n.kind()); err != nil {
		return err // before the lock leaves a file there
	}
	if _, err := taskuser.Choose(n.TaskUser); err != nil {
		return err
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

// hopeless marks an error that waiting cannot cure.
type hopeless struct{ error }

// await repeats a step of the start until it succeeds, and says what it is waiting for.
func (n *node) await(ctx context.Context, what string, step func(context.Context) error) error {
	n.awaited.Store(&what)
	defer n.awaited.Store(nil)
	// A request made before there is a leader goes unanswered, so the first tries are short.
	for began, nextNotice := time.Now(), 2*time.Second; ; {
		try, cancel := context.WithTimeout(ctx, time.Second+min(time.Since(began)/10, 4*time.Second))
		err := step(try)
		cancel()
		if _, final := errors.AsType[hopeless](err); err == nil || final || errors.Is(err, store.ErrFormat) {
			return err
		}
		if waited := time.Since(began); waited > nextNotice {
			nextNotice = waited + 10*time.Second
			n.Log.Info("waiting for "+what, "last", err)
			n.notify("", "waiting for "+what)
		}
		if err := wait.For(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

func (n *node) contact() home.Contact {
	contact := home.Contact{Address: strings.Join(n.Servers, ","), Token: n.Token, NATS: n.NATS, HTTP: n.site.url, Background: n.Background}
	if n.server != nil {
		address := n.server.Addr().(*net.TCPAddr)
		contact.Address, contact.TLS = fromHere(address), !address.IP.IsLoopback()
	}
	return contact
}

// fromHere returns where this machine reaches a listener.
func fromHere(address *net.TCPAddr) string {
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(address.Port))
}
