package backup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// piecesAtOnce is how many pieces of records are on their way to the nodes.
const piecesAtOnce = 16

// A filling is the second pass, which hands each piece to whatever its part is of.
type filling struct {
	*restorer
	ctx     context.Context
	loads   *errgroup.Group
	takers  map[int]func(piece []byte) error // by part
	closers []func() error
	expired atomic.Int64
}

func (r *restorer) fill(ctx context.Context, from io.Reader) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	f := &filling{restorer: r, takers: map[int]func([]byte) error{}}
	f.loads, f.ctx = errgroup.WithContext(ctx)
	f.loads.SetLimit(piecesAtOnce)
	f.takeDatasets()
	f.takeFiles()
	err := f.takeCaches()
	if err == nil {
		err = f.read(from)
	}
	if err != nil {
		cancel(err)
	}
	for _, finish := range f.closers {
		err = cmp.Or(err, finish())
	}
	err = cmp.Or(err, f.loads.Wait())
	r.summary.Expired = f.expired.Load()
	r.summary.Records -= r.summary.Expired
	return err
}

func (f *filling) read(from io.Reader) error {
	var done int64
	again, err := readArchive(f.ctx, from, func(part int, piece []byte) error {
		done += int64(len(piece))
		f.Progress(done, f.size)
		if take := f.takers[part]; take != nil {
			return take(piece)
		}
		return nil
	})
	if err == nil && again.ID != f.index.ID {
		return errors.New("the file changed while it was being restored")
	}
	return err
}
