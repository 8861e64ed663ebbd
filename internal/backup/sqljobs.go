package backup

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/store"
)

var jobKinds = map[string]kind{
	"SQL job":  kindOf(jobsAtRest, restoreJob, func(j store.SQLJob) string { return strings.ToLower(j.Name) }),
	"snapshot": kindOf((*store.Store).SQLSnapshots, restoreSnapshot, func(s store.SQLSnapshot) string { return strings.ToLower(s.Name) }),
}

// jobsAtRest returns the jobs as a restore leaves them. None runs, since its stream and its target
// may be another cluster's.
func jobsAtRest(s *store.Store, ctx context.Context) ([]store.SQLJob, error) {
	all, err := s.SQLJobs(ctx)
	for i := range all {
		j := &all[i]
		if j.ID, j.Holder, j.Batches, j.Pending = "", "", 0, nil; j.State == store.SQLRunning {
			j.State, j.Error = store.SQLSuspended, "it was restored from a backup; resume it to go on"
		}
	}
	return all, err
}

// restoreJob gives the job a new id, so that it takes no marks in the partitions for its own.
func restoreJob(s *store.Store, ctx context.Context, j store.SQLJob) error {
	j.ID = ident.New()
	return s.PutSQLJob(ctx, j)
}

func restoreSnapshot(s *store.Store, ctx context.Context, snapshot store.SQLSnapshot) error {
	return s.PutSQLSnapshot(ctx, snapshot, true)
}

// takeJobs must come before the caches are saved, which then have the effect of every message up to
// the positions that it takes.
func (s *saver) takeJobs(ctx context.Context) (err error) {
	if s.jobs, err = listDocuments(ctx, s.conn.Store, jobKinds); err != nil {
		return fmt.Errorf("back up the SQL jobs: %w", err)
	}
	return nil
}

func (s *saver) saveJobs(context.Context) error {
	maps.Copy(s.index.Documents, s.jobs)
	return nil
}
