// Package backup writes a cluster's caches, datasets, plugins, schedules and SQL catalog to one file,
// and restores them to any other cluster. It runs in the client.
//
// The file is written in one pass while writes go on. Its index comes last, so whatever changes or
// fails halfway is simply taken again, and the index names only the take that succeeded.
//
// A restore reads the file twice. The first pass checks all of it. The second stores its data where
// no reader looks, under a [store.Staging] note; only then is each name switched to its new data.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/tempfile"
	"github.com/grid/grid/internal/wait"
)

const (
	maxTakes    = 20
	retakePause = 20 * time.Millisecond // times the number of takes so far
)

// A Summary says what a backup holds, or what a restore has stored.
type Summary struct {
	Namespaces   int
	Caches       int
	Records      int64
	Datasets     int
	DatasetBytes int64
	Plugins      int
	Schedules    int
	SQLObjects   int // mappings, data connections, views and types

	Expired int64    // records that a restore left out, and that Records does not count
	Changes []string // how the restored namespaces differ from those in the backup
}

// A saver is the state of one call of Write.
type saver struct {
	conn    *remote.Conn
	archive *archive
	index   *index
	jobs    documents // as they were at the start
}

// Write writes a backup, and tells progress, if that is set, how many bytes it has taken.
// After an error, what was written is no backup, and a restore refuses it.
func Write(ctx context.Context, conn *remote.Conn, w io.Writer, progress func(bytes int64)) (Summary, error) {
	if progress == nil {
		progress = func(int64) {}
	}
	x := &index{ID: ident.New(), Replicas: conn.Store.Replicas()}
	err := writeArchive(w, progress, func(a *archive) (*index, error) {
		s := &saver{conn: conn, archive: a, index: x}
		for _, save := range []func(context.Context) error{s.takeJobs, s.saveNamespaces, s.saveDatasets, s.savePlugins, s.saveObjects, s.saveJobs} {
			if err := save(ctx); err != nil {
				return nil, err
			}
		}
		return x, nil
	})
	if err != nil {
		return Summary{}, err
	}
	return x.summary(), nil
}

// A setback is a failure that another take may not meet.
type setback struct{ error }

var errChanged = setback{errors.New("it changed meanwhile")}

func isSetback(err error) bool {
	_, ok := errors.AsType[setback](err)
	return ok
}

// retake repeats a take for as long as it has setbacks, within reason.
func retake(ctx context.Context, what string, take func() error) error {
	for takes := 1; ; takes++ {
		switch err := take(); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !isSetback(err):
			return fmt.Errorf("back up %s: %w", what, err)
		case takes == maxTakes:
			return fmt.Errorf("back up %s: gave up after %d tries: %w", what, takes, err)
		}
		if err := wait.For(ctx, time.Duration(takes)*retakePause); err != nil {
			return err
		}
	}
}

// withScratch lends a temporary file with no name, so that not even a killed process leaves it behind.
func withScratch(use func(*os.File) error) error {
	file, err := newScratch()
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // nothing in it is needed
	return use(file)
}

func newScratch() (*os.File, error) {
	file, err := tempfile.Unnamed("", "grid-backup-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder with room", err)
	}
	return file, nil
}
