package node

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"runtime"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/coordinator"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/partition"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/router"
	"github.com/grid/grid/internal/seal"
	"github.com/grid/grid/internal/sql"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/steward"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/worker"
	"github.com/grid/grid/job"
)

// warmTimeout bounds how long a node builds its views before it joins.
const warmTimeout = 5 * time.Minute

// join starts serving, and then tells the cluster.
func (n *node) join(ctx context.Context) error {
	if err := n.meet(ctx); err != nil {
		return err
	}
	caches, err := n.serveCaches(ctx)
	if err != nil {
		return err
	}
	dispatcher, err := dispatch.New(n.bus, n.roster)
	if err == nil && !n.ComputeOnly {
		err = n.serveSQL(caches, dispatcher)
	}
	if err != nil {
		return err
	}
	n.worker, err = worker.Start(worker.Config{
		SQL: n.sql.RunFragment, Seals: n.seals, Preview: n.previews(),
		Caches: caches, Self: n.self, Home: n.Home, Bus: n.bus, Roster: n.roster, Store: n.store, Log: n.Log,
		Budget: n.Budget, MemoryLimit: n.MemoryLimit, StartTimeout: n.StartTimeout, TaskUser: n.TaskUser, DiskFull: n.diskFull,
	})
	if n.worker != nil {
		n.onStop(n.worker.Close)
	}
	if err == nil && !n.ComputeOnly {
		err = n.serveRuns(caches, dispatcher)
	}
	if err := cmp.Or(err, protocol.Drain.Serve(n.bus, n.self.ID, n.drain)); err != nil {
		return err
	}

	leave, err := n.roster.Join(n.self, n.condition)
	if err != nil {
		return err
	}
	n.onStop(leave)
	if !n.ComputeOnly {
		n.onStop(n.partitions.Close)  // while the node is on the roster, so that writers hear how their writes ended
		n.onStop(n.sql.Close)         // and statements say how far they got
		n.onStop(n.coordinator.Close) // first, or its runs would see this node die and charge their jobs
		n.coordinator.AdoptOrphans()
		n.onStop(n.sql.StartJobs())
	}
	return n.nc.Flush()
}

// meet learns who else is there.
func (n *node) meet(ctx context.Context) (err error) {
	n.self, n.bus = n.member(), bus.New(n.nc, n.Log)
	n.onStop(n.bus.Close)
	if n.roster, err = cluster.Follow(n.bus); err != nil {
		return err
	}
	n.onStop(n.roster.Close)
	n.store.Room = n.roster.AllRoom
	if n.lone() {
		return nil
	}
	if len(n.Servers) > 0 {
		n.roster.SeekMajority(n.nc)
	}
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = n.roster.Fill(brief) // it may be the first; beats tell the rest
	if n.kind() == home.Attached {
		return n.checkName(ctx)
	}
	return nil
}

func (n *node) serveCaches(ctx context.Context) (_ *router.Router, err error) {
	if n.catalog, err = catalog.New(n.store, n.bus, n.roster); err != nil {
		return nil, err
	}
	if n.seals, err = seal.NewBoard(); err != nil {
		return nil, err
	}
	routes := router.Config{Bus: n.bus, Roster: n.roster, Store: n.store, Catalog: n.catalog, Local: func() string { return n.Name }}
	if n.ComputeOnly {
		return router.New(routes)
	}
	n.catalog.Told, n.catalog.BeforeChange = true, n.seals.BreakAll
	n.partitions, err = partition.New(partition.Config{
		Self: n.self, Dir: n.Home.Views(), Bus: n.bus, Roster: n.roster, Store: n.store, Catalog: n.catalog, Seals: n.seals, Log: n.Log,
	})
	n.onStop(n.partitions.Close)
	if err != nil {
		return nil, err
	}
	if n.kind() == home.Member {
		if err := n.catchUp(ctx); err != nil {
			return nil, err
		}
	}
	routes.SelfID, routes.Partitions = n.self.ID, n.partitions
	return router.New(routes)
}

func (n *node) previews() func(*cacheop.Spot) *cacheop.Preview {
	if n.ComputeOnly {
		return nil
	}
	return n.partitions.Preview
}

// catchUp makes it safe to restart the next node once this one is ready.
func (n *node) catchUp(ctx context.Context) error {
	began := time.Now()
	err := n.await(ctx, "its replicas to catch up", func(context.Context) error {
		return n.cluster().Current(ctx, n.Name, steward.Own{Check: n.checkReplica, Patient: time.Since(began) < leaderPatience})
	})
	ctx, cancel := context.WithTimeout(ctx, warmTimeout)
	defer cancel()
	if err == nil {
		n.partitions.Warm(ctx)
	}
	return err
}

// leaderPatience is enough for two elections.
const leaderPatience = 20 * time.Second

// checkReplica fails if the server should have a replica of a stream, and has none that is whole.
func (n *node) checkReplica(stream string) error {
	health := n.server.Healthz(&server.HealthzOptions{Account: store.Account, Stream: stream, Details: true})
	for _, problem := range health.Errors {
		if problem.Type != server.HealthzErrorConsumer && health.StatusCode != http.StatusNotFound {
			return errors.New(problem.Error)
		}
	}
	return nil
}

func (n *node) serveSQL(caches *router.Router, dispatcher *dispatch.Dispatcher) (err error) {
	dir := filepath.Join(n.Home.Scratch(), "sql")
	n.sql, err = sql.New(sql.Config{
		Self: n.self, Bus: n.bus, Router: caches, Dispatcher: dispatcher, Views: n.partitions, Log: n.Log,
		Connectors: connector.New(connector.Config{NATS: n.nc, Store: n.store, Allowed: n.AllowedDirs, Dir: dir}),
		Dir:        dir, Memory: n.SQLMemory, DiskFull: n.diskFull,
		Spill: func() int64 {
			free, _, _ := n.Home.Space() // without an answer, nothing is spilled
			return max(free/2, 1)
		},
	})
	n.onStop(n.sql.Close)
	return err
}

func (n *node) serveRuns(caches *router.Router, dispatcher *dispatch.Dispatcher) (err error) {
	var end func()
	n.conn, end, err = remote.Within(n.nc, n.roster, n.store, n.Log)
	if n.onStop(end); err != nil {
		return err
	}
	n.coordinator, err = coordinator.New(coordinator.Config{
		Self: n.self, Home: n.Home, Bus: n.bus, Roster: n.roster, Store: n.store, Dispatcher: dispatcher, Router: caches, Conn: n.conn, Log: n.Log,
	})
	return err
}

func (n *node) member() cluster.Member {
	m := cluster.Member{
		Node:        job.Node{Name: n.Name, Slots: n.Slots, Labels: n.Labels},
		ID:          ident.New(),
		Platform:    runtime.GOOS + "/" + runtime.GOARCH,
		Lone:        n.lone(),
		Background:  n.Background,
		Started:     time.Now().UTC(),
		ComputeOnly: n.ComputeOnly,
		External:    n.NATS.Given(),
		Replicas:    n.store.Replicas(),
	}
	if n.server != nil {
		m.Listen = n.server.Addr().String()
	}
	return m
}

func (n *node) cluster() steward.Cluster {
	return steward.Cluster{Bus: n.bus, Roster: n.roster, Store: n.store, Catalog: n.catalog}
}

func (n *node) condition() cluster.Condition {
	return cluster.Condition{Load: n.worker.Load(), Draining: n.stopping.Load() || n.drained.Load(), Full: n.disk.full.Load()}
}
