package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/store"
)

// A Job is a row of SHOW JOBS.
type Job struct {
	Name     string
	State    string // RUNNING, SUSPENDED, COMPLETED or FAILED
	Node     string // that runs it
	Position uint64 // of the last message whose effect is complete

	Rows     int64 // written
	Rejected int64 // messages that went to the dead-letter cache

	Error     string // why it has stopped, or what it waits for
	Statement string
	Uses      []string
}

// Jobs returns all jobs by name.
func (k *Keeper) Jobs(ctx context.Context) ([]Job, error) {
	stored, err := k.Store.SQLJobs(ctx)
	members, _ := k.Roster.Members()
	nodes := map[string]string{}
	for _, m := range members {
		nodes[m.ID] = m.Name
	}
	all := make([]Job, len(stored))
	for i, j := range stored {
		all[i] = Job{j.Name, j.State, nodes[j.Holder], j.Position, j.Rows, j.Rejected, j.Error, j.Statement, j.Uses}
	}
	slices.SortFunc(all, func(a, b Job) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Create checks a statement and starts a job of it. The code [cacheop.Exists] means that the name is taken.
func (k *Keeper) Create(ctx context.Context, name, statement string, options map[string]string) error {
	taken := cacheop.Failf(cacheop.Exists, "job %q exists already", name)
	if _, err := k.find(ctx, name); err == nil {
		return taken
	} else if !cacheop.Has(err, cacheop.NotFound) {
		return err
	}
	job, err := k.define(ctx, name, statement)
	if err == nil {
		err = k.configure(ctx, &job, options, createOptions)
	}
	if err != nil {
		return err
	}
	defer k.announce()
	if _, err = k.Store.SaveSQLJob(ctx, job); errors.Is(err, store.ErrMoved) {
		return taken
	}
	return err
}

func (k *Keeper) define(ctx context.Context, name, statement string) (store.SQLJob, error) {
	job := store.SQLJob{Name: name, ID: ident.New(), Statement: statement, State: store.SQLRunning}
	if err := store.CheckName(name); err != nil {
		return job, invalid("%v", err)
	}
	if len(statement) > store.MaxSQLJobStatement {
		return job, invalid("a job's statement of %d bytes is past the limit of %d KiB", len(statement), store.MaxSQLJobStatement>>10)
	}
	p, err := k.Compile(ctx, statement)
	if err != nil {
		return job, err
	}
	defer p.Close()
	if job.Uses = p.Uses; p.Cache != nil {
		job.Target = p.Cache.Cache.Name
	}
	job.Stream, err = p.streamIdentity(ctx)
	return job, err
}

// Suspend stops a job, and returns once its target has the effect of exactly the messages up to its position.
func (k *Keeper) Suspend(ctx context.Context, name string) error {
	job, err := k.stop(ctx, name)
	if err == nil && job.State != store.SQLSuspended {
		return errOver(job)
	}
	return err
}

// Resume starts a job that is suspended or has failed, with some of its options changed.
func (k *Keeper) Resume(ctx context.Context, name string, options map[string]string) error {
	_, err := k.amend(ctx, name, func(j *store.SQLJob) error {
		switch {
		case j.State == store.SQLCompleted:
			return errOver(*j)
		case j.State == store.SQLRunning && len(options) > 0:
			return invalid("job %s is running; suspend it before changing its options", j.Name)
		case j.State == store.SQLRunning:
			return errUnchanged
		}
		j.State, j.Error = store.SQLRunning, ""
		return k.configure(ctx, j, options, resumeOptions)
	})
	return err
}

// Restart compiles a job's statement again, and resumes it where it stopped.
func (k *Keeper) Restart(ctx context.Context, name string) error {
	_, err := k.amend(ctx, name, func(j *store.SQLJob) error {
		switch {
		case j.State == store.SQLCompleted:
			return errOver(*j)
		case k.dismiss(ctx, *j, store.SQLRunning):
			return errUnchanged
		}
		j.State, j.Error, j.Holder = store.SQLRunning, "", ""
		return nil
	})
	return err
}

// Drop stops a job as Suspend does, takes a snapshot if one is named, and removes the job.
// The code [cacheop.NotFound] means that there is no such job.
func (k *Keeper) Drop(ctx context.Context, name, snapshot string) error {
	if snapshot != "" {
		if err := k.checkLastSnapshot(ctx, snapshot, name); err != nil {
			return err
		}
	}
	job, err := k.stop(ctx, name)
	switch {
	case err == nil && snapshot != "":
		err = k.saveSnapshot(ctx, snapshot, job, true)
	case snapshot == "" && job.Pending != nil && lasting(ctx, err):
		err = nil // a batch that cannot be finished must not keep its job for ever
	}
	if err == nil {
		err = k.Store.RemoveSQLJob(ctx, job)
	}
	if err == nil {
		k.retireMarks(ctx, job)
	}
	return err
}

// stop suspends a job that is running, and finishes any batch that it has pending.
func (k *Keeper) stop(ctx context.Context, name string) (store.SQLJob, error) {
	for {
		job, err := k.amend(ctx, name, func(j *store.SQLJob) error {
			switch {
			case j.State != store.SQLRunning:
				return errUnchanged
			case k.dismiss(ctx, *j, store.SQLSuspended):
				return store.ErrMoved
			}
			j.State, j.Error, j.Holder = store.SQLSuspended, "", ""
			return nil
		})
		if err != nil {
			return store.SQLJob{}, err
		}
		c := k.claim(job)
		if err := c.settle(ctx); !errors.Is(err, store.ErrMoved) {
			return c.job(), errUnsettled(job, err)
		}
	}
}

var errUnchanged = errors.New("the job is as it should be")

// amend stores what change makes of a job, unless that returns an error. It begins again after
// [store.ErrMoved], and takes errUnchanged for success.
func (k *Keeper) amend(ctx context.Context, name string, change func(*store.SQLJob) error) (store.SQLJob, error) {
	defer k.announce()
	for {
		job, err := k.find(ctx, name)
		if err == nil {
			err = change(&job)
		}
		if err == nil {
			job, err = k.Store.SaveSQLJob(ctx, job)
		}
		if errors.Is(err, errUnchanged) {
			return job, nil
		} else if !errors.Is(err, store.ErrMoved) {
			return job, err
		}
	}
}

func (k *Keeper) find(ctx context.Context, name string) (store.SQLJob, error) {
	job, err := k.Store.SQLJob(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = cacheop.Failf(cacheop.NotFound, "no job %.80q; SHOW JOBS lists the ones there are", name)
	}
	return job, err
}
