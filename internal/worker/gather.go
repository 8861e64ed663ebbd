package worker

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/jobfile"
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

// gather finds a reducer's keys in all map output. It copies into one file the extents that other
// nodes hold, and those too small to be worth opening a file for.
func (e *execution) gather(j *protocol.ReduceJob) (err error) {
	w, copies := e.session.worker, &copies{path: filepath.Join(j.Desk.Temp, "input")}
	defer func() { err = cmp.Or(err, copies.close()) }()
	for _, holder := range slices.Sorted(maps.Keys(j.Files)) {
		lookup, before := protocol.Lookup{Files: j.Files[holder], Range: j.Range}, copies.size
		found, err := fetch(e.ctx, w, protocol.Locate, holder, lookup)
		if err == nil {
			err = e.collect(holder, found, copies)
		}
		if err != nil {
			return err
		}
		if j.Extents = append(j.Extents, found.Extents...); holder != w.Self.ID {
			e.shuffled += copies.size - before
		}
	}
	j.Files = nil
	return nil
}

// copies is a file of extents, which is made when the first is added.
type copies struct {
	path string
	file *os.File
	size int64
}

// reserve returns the offset of so many more bytes.
func (c *copies) reserve(size int64) (offset int64, err error) {
	if c.file == nil {
		c.file, err = jobfile.Create(c.path)
	}
	offset, c.size = c.size, c.size+size
	return offset, err
}

func (c *copies) add(data []byte) (offset int64, err error) {
	if len(data) == 0 {
		return 0, nil
	}
	if offset, err = c.reserve(int64(len(data))); err == nil {
		_, err = c.file.WriteAt(data, offset)
	}
	return offset, err
}

func (c *copies) close() error {
	if c.file == nil {
		return nil
	}
	return c.file.Close()
}

// collect makes the extents that a holder has found local ones.
func (e *execution) collect(holder string, found protocol.Finding, c *copies) error {
	base, err := c.add(found.Data)
	g, ctx := errgroup.WithContext(e.ctx)
	g.SetLimit(fetchesInFlight)
	for i := 0; i < len(found.Extents) && err == nil; i++ {
		switch extent, from := &found.Extents[i], found.Extents[i]; {
		case from.Path == "":
			extent.Path, extent.Offset = c.path, base+from.Offset
		case holder != e.session.worker.Self.ID:
			if extent.Offset, err = c.reserve(from.Size); err == nil {
				extent.Path = c.path
				e.pull(ctx, g, holder, from, io.NewOffsetWriter(c.file, extent.Offset))
			}
		}
	}
	return cmp.Or(g.Wait(), err)
}

// pull has the group copy an extent of another node's, piece by piece.
func (e *execution) pull(ctx context.Context, g *errgroup.Group, holder string, from shuffle.Extent, to io.WriterAt) {
	for at := int64(0); at < from.Size; at += protocol.MaxRead {
		g.Go(func() error {
			piece := shuffle.Extent{Path: from.Path, Offset: from.Offset + at, Size: min(protocol.MaxRead, from.Size-at)}
			data, err := fetch(ctx, e.session.worker, protocol.Read, holder, piece)
			if err == nil {
				_, err = to.WriteAt(data, at)
			}
			return err
		})
	}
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
