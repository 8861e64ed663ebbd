package node

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

const (
	firstSweep = 2 * time.Second // within a background node's life, but after its first command
	sweepEvery = 10 * time.Minute

	restoreTime = 7 * 24 * time.Hour // after which one that has not ended is taken for abandoned
)

func (n *node) sweepRegularly(ctx context.Context) {
	for pause := firstSweep; wait.For(ctx, pause) == nil; pause = min(sweepEvery, n.Retention/2) {
		if err := n.sweep(ctx); err != nil && ctx.Err() == nil {
			n.Log.Warn("could not remove old data", "err", err)
		}
	}
}

func (n *node) sweep(ctx context.Context) (err error) {
	now := time.Now()
	if n.roster.Leads(n.self.ID) {
		err = errors.Join(n.store.Sweep(ctx, now, n.Retention), n.catalog.SweepStagings(ctx, now.Add(-restoreTime)))
	}
	cutoff := now.Add(-min(n.Retention, time.Hour))
	return errors.Join(err,
		sweepFolder(n.Home.Outputs(), cutoff, func(run string) error {
			_, err := n.store.Run(ctx, run)
			return err
		}),
		sweepFolder(n.Home.Plugins(), now.Add(-time.Hour), func(hash string) error {
			_, err := n.store.Plugin(ctx, hash) // a loader has no record, and is fetched again when needed
			return err
		}),
	)
}

// sweepFolder removes the old entries that the store no longer knows.
func sweepFolder(dir string, cutoff time.Time, lookUp func(name string) error) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		info, gone := entry.Info()
		if gone == nil && info.ModTime().Before(cutoff) && errors.Is(lookUp(entry.Name()), store.ErrNotFound) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
