package jobs

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/store"
)

// An attempt runs a job from where it is stored to be, with one compilation of its statement.
// It drafts each batch while the one before is being committed.
type attempt struct {
	*runner
	*Pipeline
	name, deadLetter string
	maxRecord        int
	rows             lane // into a cache

	// ownBelow has, for each partition, a generation above those of the records that earlier attempts
	// inserted. It is set for a job that begins again at its first row.
	ownBelow []uint64

	interrupt  context.CancelCauseFunc
	committing errgroup.Group
	last       *draft // that was sent
}

// attempt returns nil only if the job is complete.
func (r *runner) attempt() error {
	if err := r.settle(r.writing); err != nil {
		return err
	}
	ctx, interrupt := context.WithCancelCause(r.reading)
	defer interrupt(nil)
	job := r.job()
	p, err := r.keeper.Compile(ctx, job.Statement)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := p.checkStream(ctx, job); err != nil {
		return err
	}
	a := &attempt{runner: r, Pipeline: p, name: job.Name, deadLetter: job.DeadLetter, interrupt: interrupt, last: &draft{}}
	if a.maxRecord = min(limit.Record, r.store.MaxRecord()); p.Cache != nil {
		a.rows = lane{r.caches, &p.Cache.Cache, rowsMark(job), p.Overwrite}
	}
	err = a.run(ctx, job)
	return cmp.Or(a.committing.Wait(), err)
}

func (a *attempt) run(ctx context.Context, job store.SQLJob) error {
	switch {
	case a.Stream != nil:
		return a.follow(ctx, job.Position)
	case a.Cache != nil:
		return a.fillCache(ctx)
	default:
		return a.fillTable()
	}
}

// send waits for the last draft's commit, and starts this one's.
func (a *attempt) send(d *draft) error {
	if err := a.committing.Wait(); err != nil {
		return err
	}
	a.last = d
	a.committing.Go(func() error {
		err := a.commit(a.writing, &d.batch)
		if err != nil {
			a.interrupt(err)
		}
		return err
	})
	return nil
}

// streamIdentity is empty for a statement that reads no stream.
func (p *Pipeline) streamIdentity(ctx context.Context) (string, error) {
	if p.Stream == nil {
		return "", nil
	}
	return p.Stream.Identity(ctx)
}

func (p *Pipeline) checkStream(ctx context.Context, job store.SQLJob) error {
	identity, err := p.streamIdentity(ctx)
	if err == nil && identity != job.Stream {
		return invalid("the statement no longer reads the stream that the job began with, so its position means nothing; drop the job and create it again")
	}
	return err
}
