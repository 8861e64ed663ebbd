package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/wait"
)

const (
	fetchTimeout    = 30 * time.Second
	fetchesInFlight = 6
)

// lostInput means that a node did not hand over the map output that it should hold.
type lostInput struct {
	holder string
	err    error
}

func (l *lostInput) Error() string { return l.err.Error() }

// gather finds a reducer's keys in all map output, copying the parts that other nodes hold.
func (e *execution) gather(j *protocol.ReduceJob) error {
	w := e.session.worker
	for _, holder := range slices.Sorted(maps.Keys(j.Files)) {
		lookup := protocol.Lookup{Files: j.Files[holder], Range: j.Range}
		extents, err := fetch(e.ctx, w, protocol.Locate, holder, lookup)
		if err == nil && holder != w.Self.ID {
			extents, err = e.copyExtents(holder, extents, filepath.Join(j.Desk.Temp, holder))
		}
		if err != nil {
			return err
		}
		j.Extents = append(j.Extents, extents...)
	}
	j.Files = nil
	return nil
}

func (e *execution) copyExtents(holder string, remote []shuffle.Extent, path string) ([]shuffle.Extent, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	g, ctx := errgroup.WithContext(e.ctx)
	g.SetLimit(fetchesInFlight)
	local := make([]shuffle.Extent, len(remote))
	var end int64
	for i, extent := range remote {
		local[i] = shuffle.Extent{Path: path, Offset: end, Size: extent.Size, Right: extent.Right}
		end += extent.Size
		for at := int64(0); at < extent.Size; at += protocol.MaxRead {
			g.Go(func() error {
				piece := shuffle.Extent{Path: extent.Path, Offset: extent.Offset + at, Size: min(protocol.MaxRead, extent.Size-at)}
				data, err := fetch(ctx, e.session.worker, protocol.Read, holder, piece)
				if err == nil {
					_, err = file.WriteAt(data, local[i].Offset+at)
				}
				return err
			})
		}
	}
	e.shuffled += end
	return local, errors.Join(g.Wait(), file.Close())
}

// fetch bears with a holder that it cannot reach: if that is dead the coordinator withdraws the job,
// and otherwise the link may be back soon.
func fetch[Req, Resp any](ctx context.Context, w *Worker, method bus.Method[Req, Resp], holder string, req Req) (resp Resp, err error) {
	for giveUp := time.Now().Add(fetchTimeout); ctx.Err() == nil; _ = wait.For(ctx, askPause) {
		try, cancel := w.Roster.While(ctx, holder, fetchTimeout)
		resp, err = method.Call(try, w.Bus, holder, req)
		if cancel(); err == nil {
			return resp, nil
		} else if ctx.Err() == nil && (bus.Refused(err) || time.Now().After(giveUp)) {
			return resp, &lostInput{holder, err}
		}
	}
	return resp, ctx.Err()
}

// locate serves [protocol.Locate].
func (w *Worker) locate(_ context.Context, lookup protocol.Lookup) (all []shuffle.Extent, err error) {
	for _, f := range lookup.Files {
		if err := w.checkServed(f.File); err != nil {
			return nil, err
		}
		extents, err := f.Locate(lookup.Range)
		if err != nil {
			return nil, err
		}
		all = append(all, extents...)
	}
	return all, nil
}

// read serves [protocol.Read].
func (w *Worker) read(_ context.Context, extent shuffle.Extent) ([]byte, error) {
	if err := w.checkServed(extent.Path); err != nil {
		return nil, err
	}
	if extent.Size < 0 || extent.Size > protocol.MaxRead {
		return nil, fmt.Errorf("cannot read %d bytes at once", extent.Size)
	}
	file, err := os.Open(extent.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data := make([]byte, extent.Size)
	_, err = file.ReadAt(data, extent.Offset)
	return data, err
}

func (w *Worker) checkServed(path string) error {
	for _, dir := range []string{w.Home.Scratch(), w.Home.Outputs()} {
		if strings.HasPrefix(filepath.Clean(path), dir+string(filepath.Separator)) {
			return nil
		}
	}
	return fmt.Errorf("%s is not a job's output", path)
}
