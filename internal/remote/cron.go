package remote

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

// Within returns a connection with which a node submits runs. It shares what it is given, so it is
// ended by the function and not by Close. It makes no calls.
func Within(nc *nats.Conn, roster *cluster.Roster, s *store.Store, log *slog.Logger) (_ *Conn, end func(), err error) {
	c := &Conn{Store: s, nc: nc, bus: bus.New(nc, log), roster: roster}
	return c, c.bus.Close, c.route()
}

// Fires reports whether a node is up that fires schedules.
func (c *Conn) Fires() bool {
	leader, ok := c.roster.First(c.roster.Keepers())
	return ok && !leader.Background
}

// Announce tells the node that looks after schedules that some have been written. One that cannot be
// told finds out by itself, a little later.
func (c *Conn) Announce(ctx context.Context, names ...string) {
	_ = untilHeard(ctx, func() error {
		leader, ok := c.roster.First(c.roster.Keepers())
		if !ok {
			return nil
		}
		_, err := request(ctx, c, leader.ID, protocol.Rescheduled, names, watchTimeout)
		return err
	})
}

// CheckPaths has each live node that could fire a schedule check its files.
func (c *Conn) CheckPaths(ctx context.Context, paths protocol.Paths) error {
	for _, name := range c.roster.Keepers() {
		err := untilHeard(ctx, func() (err error) {
			if node, alive := c.roster.Find(name); alive {
				_, err = request(ctx, c, node.ID, protocol.CheckPaths, paths, watchTimeout)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("on node %s: %w", name, err)
		}
	}
	return nil
}

// untilHeard repeats a request to a node that has only just become ready, or has only just gone.
func untilHeard(ctx context.Context, try func() error) error {
	for giveUp := time.Now().Add(watchTimeout); ; {
		err := try()
		if unheard := errors.Is(err, bus.ErrNobody) || errors.Is(err, context.Canceled); !unheard || time.Now().After(giveUp) {
			return err
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}
