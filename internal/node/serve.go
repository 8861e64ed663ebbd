package node

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/steward"
	"github.com/grid/grid/internal/timekeeper"
	"github.com/grid/grid/internal/token"
)

const (
	// linger is how long a background node stays after its last client and run, for the next command.
	linger = 4 * time.Second

	idleCheckEvery = 100 * time.Millisecond
)

// serve returns when the node should stop.
func (n *node) serve(ctx context.Context, fatal func(error)) error {
	n.Log.Info("ready", "name", n.Name, "listen", n.self.Listen, "slots", n.Slots, "home", n.Home)
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { n.sweepRegularly(ctx) })
	if n.kind() == home.Attached {
		wg.Go(func() { n.guardName(ctx, fatal) })
	}
	if n.kind() == home.Member {
		system, err := n.connectInside(token.SystemUser)
		if err != nil {
			return err
		}
		wg.Go(func() { fatal(steward.Run(ctx, n.cluster(), n.self.ID, system, n.Log)) })
	}
	if n.ComputeOnly {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	return n.keepTime(ctx)
}

// keepTime looks after schedules until the node should stop.
func (n *node) keepTime(ctx context.Context) error {
	keeper, err := timekeeper.Start(timekeeper.Config{Self: n.self, Bus: n.bus, Roster: n.roster, Conn: n.conn, Folders: n.AllowedDirs, Ticks: &n.ticks, Log: n.Log})
	if err != nil {
		return err
	}
	defer keeper.Close()
	if n.Background {
		n.awaitIdle(ctx, keeper)
	} else {
		<-ctx.Done()
	}
	return context.Cause(ctx)
}

// awaitIdle returns when nobody has needed the node for a while, or as soon as it has no run if a
// user's node waits for the folder. Clients find that one by themselves.
func (n *node) awaitIdle(ctx context.Context, keeper *timekeeper.Timekeeper) {
	ticker := time.NewTicker(idleCheckEvery)
	defer ticker.Stop()
	for needed, seen := time.Now(), uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		idle := n.coordinator.Idle()
		if idle && n.Home.Wanted() {
			return
		}
		stats, err := n.server.Varz(&server.VarzOptions{})
		if err != nil || !idle || !keeper.Idle() || !n.sql.Idle() || stats.Connections > 1 || stats.TotalConnections != seen { // one is our own
			needed = time.Now()
		}
		if err == nil {
			seen = stats.TotalConnections
		}
		if time.Since(needed) > linger {
			return
		}
	}
}
