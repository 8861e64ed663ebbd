package client

import (
	"context"
	"io"

	"github.com/grid/grid/internal/backup"
)

// A BackupSummary says what a backup holds, or what a restore has stored. Its fields are:
//
//	Namespaces, Caches, Datasets, Plugins int
//	Schedules                             int
//	Records, DatasetBytes                 int64
//	Expired                               int64    // records that a restore left out
//	Changes                               []string // how the restored namespaces differ from the backup's
type BackupSummary = backup.Summary

// Backup writes the cluster's namespaces, caches, datasets, plugins and schedules while writes go on.
// It has every write that was acknowledged before it began, and each transaction whole or not at all.
// After an error, what was written is no backup, and [Client.Restore] refuses it.
func (c *Client) Backup(ctx context.Context, w io.Writer) (BackupSummary, error) {
	return backup.Write(ctx, c.conn, w, nil)
}

// RestoreOptions are those of [Client.Restore].
type RestoreOptions struct {
	Replace bool // overwrite the caches, datasets, plugin names and schedules that the backup has too
}

// Restore stores a backup of any cluster, having checked all of it. Unless r can seek, that takes a
// temporary file. If it would overwrite anything without leave, the error is [cache.ErrExists].
// A restore that has failed can be repeated.
func (c *Client) Restore(ctx context.Context, r io.Reader, opts RestoreOptions) (BackupSummary, error) {
	return backup.Restore(ctx, c.conn, r, backup.Options{Replace: opts.Replace})
}
