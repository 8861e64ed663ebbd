package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/store"
)

// A batch is a step of a job, with everything decided. Writing it needs neither the query nor the stream.
type batch struct {
	Position uint64 `json:"position"` // of its last message
	Rows     int64  `json:"rows"`

	Target    cacheop.Info `json:"target"`
	Overwrite bool         `json:"overwrite"`
	Writes    []write      `json:"writes"` // at most one for a key

	DeadLetter string   `json:"dead_letter"`
	Letters    []letter `json:"letters"`
}

// A claim is the right to advance a job, which lasts until somebody else stores it.
// From then on, its methods return [store.ErrMoved].
type claim struct {
	store  *store.Store
	caches cacheop.Backend

	mu     sync.Mutex
	stored store.SQLJob
}

func (k *Keeper) claim(job store.SQLJob) *claim {
	return &claim{store: k.Store, caches: k.Caches, stored: job}
}

func (c *claim) job() store.SQLJob {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stored
}

func (c *claim) update(ctx context.Context, change func(*store.SQLJob)) error {
	return c.replace(func(job store.SQLJob) (store.SQLJob, error) {
		change(&job)
		return c.store.SaveSQLJob(ctx, job)
	})
}

func (c *claim) replace(save func(store.SQLJob) (store.SQLJob, error)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	job, err := save(c.stored)
	if err == nil {
		c.stored = job
	}
	return storeOutage(err)
}

// commit journals a batch, writes it, and advances the job past it. None may be pending.
func (c *claim) commit(ctx context.Context, b *batch) error {
	if len(b.Writes)+len(b.Letters) > 0 {
		data, err := codec.Marshal(b)
		if err != nil {
			return err
		}
		data = s2.Encode(nil, data)
		err = c.replace(func(job store.SQLJob) (store.SQLJob, error) { return c.store.JournalSQLJob(ctx, job, data) })
		if err != nil {
			return err
		}
	}
	return c.finish(ctx, b)
}

// settle finishes the pending batch, if there is one.
func (c *claim) settle(ctx context.Context) error {
	job := c.job()
	if job.Pending == nil {
		return nil
	}
	data, err := c.store.PendingBatch(ctx, job)
	if err == nil {
		data, err = s2.Decode(nil, data)
	}
	if err != nil {
		return err
	}
	b, err := codec.Unmarshal[batch](data)
	if err != nil {
		return fmt.Errorf("the journal of job %s: %w", job.Name, err)
	}
	return c.finish(ctx, &b)
}

func (c *claim) finish(ctx context.Context, b *batch) error {
	job := c.job()
	rows := lane{c.caches, &b.Target, rowsMark(job), b.Overwrite}
	switch err := rows.write(ctx, job.Batches, b.Writes); {
	case cacheop.Has(err, cacheop.NoCache):
		// What was written went with the cache, so the job stands before the batch.
		return errors.Join(err, c.update(ctx, func(j *store.SQLJob) { j.Pending = nil }))
	case cacheop.Has(err, cacheop.Exists) && job.Stream != "":
		return invalid("positions %d to %d are partly written: %v", job.Position+1, b.Position, err)
	case err != nil:
		return err
	}
	if err := c.post(ctx, b); err != nil {
		return err
	}
	return c.update(ctx, func(j *store.SQLJob) {
		j.Position, j.Pending, j.Error = b.Position, nil, ""
		j.Rows += b.Rows
		j.Rejected += int64(len(b.Letters))
	})
}
