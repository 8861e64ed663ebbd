package coordinator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// watchWait is how long a watch waits for the run to end, and so how often a client sees progress.
const watchWait = 100 * time.Millisecond

func (c *Coordinator) watch(ctx context.Context, w protocol.Watch) (protocol.Status, error) {
	r, err := c.find(w.Run)
	if err != nil {
		return protocol.Status{}, err
	}
	if w.Wait {
		select {
		case <-r.over:
		case <-time.After(watchWait):
		case <-ctx.Done():
		}
	}
	status := protocol.Status{Run: r.snapshot()} // first, so that a final record comes with the whole log
	if w.Log {
		status.Log = r.log.since(w.Seen)
	}
	return status, nil
}

// cancel asks a run to stop. It may succeed or fail first.
func (c *Coordinator) cancel(_ context.Context, id string) error {
	r, err := c.find(id)
	if err == nil {
		r.cancel(&job.Error{Kind: job.Canceled, Message: "the run was cancelled"})
	}
	return err
}

// release drops rows that their submitter has received.
func (c *Coordinator) release(_ context.Context, id string) error {
	if !ident.Valid(id) {
		return fmt.Errorf("%q is not a run's id", id)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.wg.Go(func() { // deleting gigabytes takes a while, which the client need not wait for
			if err := errors.Join(os.RemoveAll(c.Home.Output(id)), c.Store.DropOutput(c.ctx, id)); err != nil && c.ctx.Err() == nil {
				c.Log.Warn("could not remove a run's output", "run", id, "err", err)
			}
		})
	}
	return nil
}
