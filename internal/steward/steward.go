package steward

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

const (
	// movesAtOnce leaves the disks and links mostly to those who use the cluster.
	movesAtOnce = 8

	busyPause    = 250 * time.Millisecond
	watchPause   = 2 * time.Second // while a replica is missing
	idlePause    = 30 * time.Second
	roundTimeout = 30 * time.Second
)

type steward struct {
	Cluster
	system *nats.Conn
	log    *slog.Logger
}

// Run keeps the replicas where they belong whenever the member with this id leads, until the
// context ends. system is a connection to the servers' system account.
func Run(ctx context.Context, c Cluster, id string, system *nats.Conn, log *slog.Logger) error {
	s, nudged := &steward{c, system, log}, make(chan struct{}, 1)
	err := protocol.Nudge.Listen(c.Bus, bus.All, func(*struct{}) {
		select {
		case nudged <- struct{}{}:
		default:
		}
	})
	for err == nil {
		_, changed := c.Roster.Members()
		pause := idlePause
		if c.Roster.Leads(id) {
			pause = s.round(ctx)
		}
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-changed:
		case <-nudged:
		case <-time.After(pause):
		}
	}
	return err
}

// round takes one step, and returns how long to wait before the next.
func (s *steward) round(ctx context.Context) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	found, err := s.survey(ctx)
	if err == nil {
		err = errors.Join(s.expel(ctx, &found), s.reown(ctx, &found), s.move(ctx, &found))
	}
	switch {
	case err != nil && ctx.Err() == nil:
		s.log.Warn("could not look after the replicas", "err", err)
		return watchPause
	case !found.settled():
		return busyPause
	case err != nil || !found.whole():
		return watchPause
	}
	return idlePause
}

// expel is repeated for ever, since JetStream takes back a removed node that is started again.
func (s *steward) expel(ctx context.Context, found *survey) (err error) {
	for _, n := range found.nodes {
		if n.Removed {
			brief, cancel := context.WithTimeout(ctx, watchPause)
			err = errors.Join(err, store.Expel(brief, s.system, n))
			cancel()
		}
	}
	return err
}

func (s *steward) reown(ctx context.Context, found *survey) (err error) {
	for _, g := range found.groups {
		if found.misowned(g) {
			err = errors.Join(err, s.Catalog.SetOwners(ctx, g.Namespace, found.owners(g)))
		}
	}
	return err
}

func (s *steward) move(ctx context.Context, found *survey) error {
	room := movesAtOnce
	for _, g := range found.groups {
		room -= moving(g)
	}
	var wg errgroup.Group
	for _, g := range found.groups {
		for _, m := range found.moves(g) {
			if room--; room < 0 {
				return wg.Wait()
			}
			s.log.Info("moving a replica", "of", describe(g), "part", m.Partition, "from", m.From, "to", m.To)
			wg.Go(func() error {
				brief, cancel := context.WithTimeout(ctx, watchPause)
				defer cancel()
				return s.Store.Move(brief, s.system, g.Streams[m.Partition], m.From, m.To)
			})
		}
	}
	return wg.Wait()
}
