package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/store"
)

// A Snapshot is a row of SHOW SNAPSHOTS.
type Snapshot = store.SQLSnapshot

// Snapshots returns all snapshots by name.
func (k *Keeper) Snapshots(ctx context.Context) ([]Snapshot, error) {
	all, err := k.Store.SQLSnapshots(ctx)
	slices.SortFunc(all, func(a, b Snapshot) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Snapshot names a job's position, which for a running job is the end of its last complete batch.
// The code [cacheop.Exists] means that the name is taken.
func (k *Keeper) Snapshot(ctx context.Context, name, job string, replace bool) error {
	for {
		j, err := k.findFollower(ctx, job)
		if err == nil && j.State != store.SQLRunning {
			c := k.claim(j)
			err, j = errUnsettled(j, c.settle(ctx)), c.job()
		}
		if err == nil {
			return k.saveSnapshot(ctx, name, j, replace)
		} else if !errors.Is(err, store.ErrMoved) {
			return err
		}
	}
}

// DropSnapshot removes a snapshot. The code [cacheop.NotFound] means that there is none.
func (k *Keeper) DropSnapshot(ctx context.Context, name string) error {
	err := k.Store.RemoveSQLSnapshot(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return errNoSnapshot(cacheop.NotFound, name)
	}
	return err
}

func (k *Keeper) findFollower(ctx context.Context, name string) (store.SQLJob, error) {
	job, err := k.find(ctx, name)
	if err == nil && job.Stream == "" {
		err = invalid("job %s reads no stream, so it has no position for a snapshot", job.Name)
	}
	return job, err
}

func (k *Keeper) saveSnapshot(ctx context.Context, name string, job store.SQLJob, replace bool) error {
	snapshot := Snapshot{Name: name, Job: job.Name, Stream: job.Stream, Position: job.Position, Made: time.Now().UTC()}
	err := k.Store.PutSQLSnapshot(ctx, snapshot, replace)
	if errors.Is(err, store.ErrMoved) {
		return cacheop.Failf(cacheop.Exists, "snapshot %q exists already; use CREATE OR REPLACE SNAPSHOT", name)
	}
	return err
}

// checkLastSnapshot finds, before a job is stopped, what would keep it from leaving a snapshot.
// It may replace one of its own.
func (k *Keeper) checkLastSnapshot(ctx context.Context, name, job string) error {
	if _, err := k.findFollower(ctx, job); err != nil {
		return err
	}
	switch old, err := k.Store.SQLSnapshot(ctx, name); {
	case errors.Is(err, store.ErrNotFound):
		return store.CheckName(name)
	case err == nil && !strings.EqualFold(old.Job, job):
		return invalid("snapshot %q exists already, and is of job %s; drop it, or use another name", name, old.Job)
	default:
		return err
	}
}

func (k *Keeper) startFrom(ctx context.Context, job *store.SQLJob, name string) error {
	switch snapshot, err := k.Store.SQLSnapshot(ctx, name); {
	case errors.Is(err, store.ErrNotFound):
		return errNoSnapshot(cacheop.Invalid, name)
	case err != nil:
		return err
	case snapshot.Stream != job.Stream:
		return invalid("snapshot %s is a position in a stream that job %s does not read; one that was made again is another stream", snapshot.Name, job.Name)
	default:
		job.Position = snapshot.Position
		return nil
	}
}

func errNoSnapshot(code cacheop.Code, name string) error {
	return cacheop.Failf(code, "no snapshot %.80q; SHOW SNAPSHOTS lists the ones there are", name)
}
