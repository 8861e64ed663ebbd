package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
)

// tidyTimeout is how long a restore that has failed or been interrupted spends on freeing its data.
const tidyTimeout = 30 * time.Second

// Options are those of a restore.
type Options struct {
	// Replace allows it to overwrite what has the same name.
	Replace bool

	// Progress, if set, is told how many bytes each pass has read. The first does not know the total, and gives -1.
	Progress func(done, total int64)
}

// A restorer is the state of one call of Restore.
type restorer struct {
	Options
	conn    *remote.Conn
	catalog *catalog.Catalog
	index   *index
	size    int64 // of all pieces
	summary Summary

	note *store.Staging

	// earlier has the notes of restores of this backup that were cut short while they published.
	// What they did publish is restored already, and may have been written to since.
	earlier []*store.Staging

	caches   []*stagedCache
	datasets []*stagedDataset
}

// Restore stores what a backup holds. If from cannot seek, it is copied to a temporary file.
func Restore(ctx context.Context, conn *remote.Conn, from io.Reader, opts Options) (Summary, error) {
	r := &restorer{Options: opts, conn: conn, catalog: conn.Router.Catalog}
	if r.Progress == nil {
		r.Progress = func(int64, int64) {}
	}
	err := readTwice(from, func(first io.Reader) error { return r.check(ctx, first) }, func(second io.Reader) error {
		return conn.Store.TakeTurns(ctx, "restore", func() error { return r.restore(ctx, second) })
	})
	if err != nil {
		return Summary{}, err
	}
	return r.summary, nil
}

// readTwice gives the same bytes to first and, if that has read them all, to second.
func readTwice(from io.Reader, first, second func(io.Reader) error) error {
	both := func(once io.Reader, again io.ReadSeeker, start int64) error {
		if err := first(once); err != nil {
			return err
		}
		if _, err := again.Seek(start, io.SeekStart); err != nil {
			return err
		}
		return second(again)
	}
	if file, ok := from.(io.ReadSeeker); ok {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return both(file, file, start)
		}
	}
	return withScratch(func(spool *os.File) error { return both(io.TeeReader(from, spool), spool, 0) })
}

func (r *restorer) check(ctx context.Context, from io.Reader) (err error) {
	r.index, err = readArchive(ctx, from, func(_ int, piece []byte) error {
		r.size += int64(len(piece))
		r.Progress(r.size, -1)
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w; nothing was restored", err)
	}
	r.summary = r.index.summary()
	return nil
}

func (r *restorer) restore(ctx context.Context, from io.Reader) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if err := r.stage(ctx, from); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		_ = r.catalog.Abandon(ctx, r.note) // otherwise the next restore or a sweep does
		return err
	}
	if err := r.publish(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("%w; only some of the backup is restored, so run the restore again", err)
	}
	return nil
}

// prepare leaves the note of what will be staged.
func (r *restorer) prepare(ctx context.Context) error {
	if err := r.clearUp(ctx); err != nil {
		return err
	}
	if err := r.plan(ctx); err != nil {
		return err
	}
	if err := r.refuseConflicts(ctx); err != nil {
		return err
	}
	return r.advance(ctx, store.Filling)
}

// clearUp frees what killed restores have staged. One that has begun to publish may only be
// stalled, so its data stays until this one has replaced all that it could publish.
func (r *restorer) clearUp(ctx context.Context) error {
	notes, err := r.conn.Store.Stagings(ctx)
	for _, note := range notes {
		if note.Phase != store.Publishing {
			err = errors.Join(err, r.catalog.Abandon(ctx, note))
		} else if note.Backup == r.index.ID {
			r.earlier = append(r.earlier, note)
		}
	}
	return err
}

func (r *restorer) advance(ctx context.Context, phase store.Phase) error {
	ours, err := r.conn.Store.Advance(ctx, r.note, phase)
	if err == nil && !ours {
		return errors.New("this restore stalled, and another has taken its place")
	}
	return err
}

// stage stores all data out of sight, and wins the right to publish it.
func (r *restorer) stage(ctx context.Context, from io.Reader) error {
	if err := r.createNamespaces(ctx); err != nil {
		return err
	}
	if err := r.createCaches(ctx); err != nil {
		return err
	}
	if err := r.fill(ctx, from); err != nil {
		return err
	}
	if err := r.refuseConflicts(ctx); err != nil { // with what was written meanwhile
		return err
	}
	return r.advance(ctx, store.Publishing)
}

func (r *restorer) publish(ctx context.Context) error {
	for _, step := range []func(context.Context) error{r.publishCaches, r.publishDatasets, r.publishPlugins, r.publishObjects} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := r.index.Documents.put(ctx, r.conn.Store); err != nil {
		return err
	}
	r.conn.Announce(ctx, slices.Collect(maps.Keys(r.index.Documents[scheduleKind]))...)
	for _, note := range append(r.earlier, r.note) {
		_ = r.catalog.Abandon(ctx, note) // the backup is restored; a sweep gets what is left
	}
	return nil
}
