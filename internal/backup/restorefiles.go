package backup

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// A stagedDataset is a dataset's blocks on their way into blobs.
type stagedDataset struct {
	store.Dataset
	saved    savedDataset
	replaces string // the owner of the dataset that had the name when it was last seen

	writer      *store.Writer // nil before the first block and after the last
	span, block int           // the next
}

func (f *filling) takeDatasets() {
	for _, d := range f.datasets {
		f.takers[d.saved.Part.ID] = func(piece []byte) error { return d.add(f.ctx, f.conn.Store, piece) }
		f.closers = append(f.closers, d.close)
	}
}

func (d *stagedDataset) add(ctx context.Context, s *store.Store, data []byte) error {
	spans := d.saved.Spans
	if d.span == len(spans) || d.block == len(spans[d.span].Blocks) || spans[d.span].Blocks[d.block].Check(data) != nil {
		return damaged("a block of dataset %q is not the one in its index", d.Name)
	}
	if d.writer == nil {
		d.writer = s.NewWriter(ctx, d.Owner)
	}
	span := &spans[d.span]
	if err := d.writer.Add(span, span.Blocks[d.block], data); err != nil {
		return err
	}
	if d.block++; d.block == len(span.Blocks) {
		d.Spans, d.span, d.block = append(d.Spans, d.writer.Take()...), d.span+1, 0
	}
	if d.span == len(spans) {
		return d.close()
	}
	return nil
}

func (d *stagedDataset) close() error {
	writer := d.writer
	if d.writer = nil; writer == nil {
		return nil
	}
	return writer.Close()
}

func (r *restorer) publishDatasets(ctx context.Context) error {
	for _, d := range r.datasets {
		if err := r.conn.Store.ReplaceDataset(ctx, d.Dataset, d.replaces); err != nil {
			return err
		}
	}
	return nil
}

// missingPlugins returns those of the backup that the cluster did not have.
func (r *restorer) missingPlugins() []protocol.Plugin {
	return slices.DeleteFunc(slices.Clone(r.index.Plugins), func(p protocol.Plugin) bool { return !slices.Contains(r.note.Plugins, p.Binary.Hash) })
}

// A stagedFile gathers a plugin's file, which the store takes only whole.
type stagedFile struct {
	hash    string
	missing int64
	scratch *os.File // nil before the first piece and after the last
}

func (f *filling) takeFiles() {
	for _, p := range f.missingPlugins() {
		for _, hash := range filesOf(p) {
			part := f.index.Files[hash]
			file := &stagedFile{hash: hash, missing: part.Size}
			f.takers[part.ID] = func(piece []byte) error { return file.add(f.ctx, f.conn.Store, piece) }
			f.closers = append(f.closers, file.close)
		}
	}
}

func (f *stagedFile) add(ctx context.Context, s *store.Store, piece []byte) (err error) {
	if f.scratch == nil {
		if f.scratch, err = newScratch(); err != nil {
			return err
		}
	}
	_, err = f.scratch.Write(piece)
	if f.missing -= int64(len(piece)); err != nil || f.missing > 0 {
		return err
	}
	if _, err = checkFile(f.scratch, f.hash); err == nil {
		err = s.TakeTurns(ctx, f.hash, func() error { return s.PutFile(ctx, f.hash, f.scratch) })
	}
	return cmp.Or(err, f.close())
}

func (f *stagedFile) close() error {
	scratch := f.scratch
	if f.scratch = nil; scratch == nil {
		return nil
	}
	return scratch.Close()
}

func (r *restorer) publishPlugins(ctx context.Context) error {
	for _, p := range r.missingPlugins() {
		p.Used = time.Now().UTC() // or a sweep could remove it before it has its name
		if err := r.conn.Store.PutPlugin(ctx, p); err != nil {
			return err
		}
	}
	return nil
}
