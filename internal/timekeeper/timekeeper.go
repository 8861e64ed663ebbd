// Package timekeeper fires schedules, on the node that leads.
//
// Whatever it does about a tick, it has first recorded in the schedule's progress by compare-and-set,
// and all of it is safe to repeat. So any node can take over at any moment, and two that both think
// they lead lose only time. The exception is a SQL statement that writes, which is claimed and sent once.
//
// A background node fires nothing. It only sees to the ticks that a command asks for.
package timekeeper

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/grid/grid/internal/allowed"
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/tally"
)

// Config is what a timekeeper needs from its node, which must be on the roster.
type Config struct {
	Self    cluster.Member
	Bus     *bus.Bus
	Roster  *cluster.Roster
	Conn    *remote.Conn
	Folders allowed.Folders
	Ticks   *tally.Counts[cron.State] // counts those that end
	Log     *slog.Logger
}

// A Timekeeper works until it is closed.
type Timekeeper struct {
	Config
	life context.Context // ends when it is closed
	stop context.CancelFunc
	wg   sync.WaitGroup

	term    atomic.Pointer[term] // nil unless the node leads
	working atomic.Int64         // duties under way
}

// Start returns a timekeeper that listens at the node's address.
func Start(cfg Config) (*Timekeeper, error) {
	ctx, stop := context.WithCancel(context.Background())
	k := &Timekeeper{Config: cfg, life: ctx, stop: stop}
	changed := k.review(ctx)
	k.wg.Go(func() {
		defer k.resign()
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
				changed = k.review(ctx)
			}
		}
	})
	err := errors.Join(
		protocol.Rescheduled.Serve(k.Bus, k.Self.ID, k.rescheduled),
		protocol.CheckPaths.Serve(k.Bus, k.Self.ID, k.checkPaths),
	)
	if err != nil {
		k.Close()
		return nil, err
	}
	return k, nil
}

// Close leaves the open ticks to the next node that leads. Their runs go on; their statements do not.
func (k *Timekeeper) Close() {
	k.stop()
	k.wg.Wait()
}

// Idle reports whether the node sees to no tick.
func (k *Timekeeper) Idle() bool { return k.working.Load() == 0 }

// review begins or ends a term as the roster has it, and returns a channel for the roster's next change.
func (k *Timekeeper) review(ctx context.Context) <-chan struct{} {
	_, changed := k.Roster.Members()
	if !k.Roster.Leads(k.Self.ID) {
		k.resign()
	} else if k.term.Load() == nil {
		t := k.newTerm(ctx)
		k.term.Store(t) // before it reads the schedules, so that it misses no announcement
		t.begin()
	}
	return changed
}

func (k *Timekeeper) resign() {
	if t := k.term.Swap(nil); t != nil {
		t.end()
	}
}

func (k *Timekeeper) rescheduled(_ context.Context, names []string) (struct{}, error) {
	if t := k.term.Load(); t != nil {
		for _, name := range names {
			t.wake(name, func(n *news) { n.doubted = true })
		}
	}
	return struct{}{}, nil
}
