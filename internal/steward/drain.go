package steward

import (
	"context"
	"fmt"
	"time"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

const (
	pollEvery  = 200 * time.Millisecond
	askTimeout = time.Minute
)

// Drain has a node hand over its work, and its replicas as far as others have room for them.
// It waits for that, and returns how many replicas the node keeps.
func (c Cluster) Drain(ctx context.Context, name string) (kept int, err error) {
	for {
		idle, err := c.tell(ctx, name, true)
		if err != nil {
			return 0, err
		}
		if s, err := c.survey(ctx); err == nil && idle && s.settled() && s.led() {
			if !s.owes(name) {
				return s.held(name), nil
			} else if away, ok := find(s.nodes, func(n store.Node) bool { return !n.Removed && s.down(n.Name) && s.held(n.Name) > 0 }); ok {
				return 0, fmt.Errorf("node %s has no more work, but some of its replicas cannot move while node %s is down; start or remove that one", name, away.Name)
			}
		}
		if err := wait.For(ctx, pollEvery); err != nil {
			return 0, fmt.Errorf("%w; node %s goes on draining", err, name)
		}
	}
}

// owes reports whether a node has a replica that another could take, were its stream whole.
func (s *survey) owes(name string) bool {
	for r := range s.streams() {
		if len(affinity.Moves([][]string{r.Holders}, s.takers(), []string{name})) > 0 {
			return true
		}
	}
	return false
}

// Resume undoes Drain.
func (c Cluster) Resume(ctx context.Context, name string) error {
	_, err := c.tell(ctx, name, false)
	return err
}

func (c Cluster) tell(ctx context.Context, name string, drained bool) (idle bool, err error) {
	m, ok := c.Roster.Find(name)
	if !ok {
		return false, fmt.Errorf("no node %q is running; gridctl status shows the ones there are", name)
	}
	ctx, cancel := c.Roster.While(ctx, m.ID, askTimeout)
	defer cancel()
	if idle, err = protocol.Drain.Call(ctx, c.Bus.Toward(m.ID), m.ID, drained); err != nil && !bus.Refused(err) {
		err = fmt.Errorf("node %s did not answer: %w", name, err)
	}
	return idle, err
}
