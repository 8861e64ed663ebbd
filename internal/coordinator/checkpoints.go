package coordinator

import (
	"context"
	"maps"
	"sync"

	"github.com/grid/grid/internal/store"
)

// checkpointBytes keeps a run's stored checkpoints within one entry, which each write replaces.
const checkpointBytes = 256 << 10

// checkpoints are the latest of each unfinished job in a ledger, as far as they fit.
type checkpoints struct {
	mu      sync.Mutex
	byJob   map[int][]byte
	bytes   int
	changed bool
}

func (c *checkpoints) set(job int, checkpoint []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	grown := c.bytes + len(checkpoint) - len(c.byJob[job])
	if grown > checkpointBytes {
		return
	}
	if c.byJob == nil {
		c.byJob = map[int][]byte{}
	}
	c.byJob[job], c.bytes, c.changed = checkpoint, grown, true
}

// drop makes room. It is not worth a write, since nobody asks for a finished job's checkpoint.
func (c *checkpoints) drop(job int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes -= len(c.byJob[job])
	delete(c.byJob, job)
}

func (c *checkpoints) all() map[int][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.byJob)
}

func (c *checkpoints) save(ctx context.Context, claim *store.Claim) error {
	if !c.swapChanged(false) {
		return nil
	}
	err := claim.SaveCheckpoints(ctx, c.all())
	if err != nil {
		c.swapChanged(true)
	}
	return err
}

func (c *checkpoints) swapChanged(changed bool) (was bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	was, c.changed = c.changed, changed
	return was
}

// restore loads the stored checkpoints of the jobs that are not done.
func (c *checkpoints) restore(ctx context.Context, claim *store.Claim, done []int) error {
	saved, err := claim.Checkpoints(ctx)
	for _, job := range done {
		delete(saved, job)
	}
	for job, checkpoint := range saved {
		c.set(job, checkpoint)
	}
	return err
}
