package steward

import (
	"context"
	"fmt"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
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
			return s.held(name), nil
		}
		if err := wait.For(ctx, pollEvery); err != nil {
			return 0, fmt.Errorf("%w; node %s goes on draining", err, name)
		}
	}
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
