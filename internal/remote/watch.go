package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/job"
)

const watchTimeout = 5 * time.Second

// Wait returns a run's final record, following the run from one coordinator to the next,
// and through any time without a store while some node is alive.
// It hands news, if that is not nil, the run's progress and each line of its log.
func (c *Conn) Wait(ctx context.Context, id string, news func(protocol.Status)) (job.Run, error) {
	return (&follower{conn: c, id: id, news: news}).follow(ctx)
}

// Cancel stops a run and returns its final record, which shows if it ended otherwise first.
func (c *Conn) Cancel(ctx context.Context, id string) (job.Run, error) {
	return (&follower{conn: c, id: id, cancel: true}).follow(ctx)
}

type follower struct {
	conn   *Conn
	id     string
	news   func(protocol.Status)
	cancel bool // ask each coordinator to stop the run
	seen   int  // lines of the log
}

func (f *follower) follow(ctx context.Context) (job.Run, error) {
	// The node that took the run is the likely coordinator, and asking it costs less than asking the store.
	if node, ok := f.conn.anyKeeper(); ok && !f.cancel {
		if final, err := f.watch(ctx, node.ID); err == nil {
			return final, nil
		}
	}
	for alive := time.Now(); ; {
		if len(f.conn.Members()) > 0 {
			if final, over, err := f.look(ctx); over || (err != nil && (ctx.Err() != nil || !store.Unreachable(err))) {
				return final, err
			}
			alive = time.Now()
		} else if time.Since(alive) > patience {
			return job.Run{}, fmt.Errorf("no node has been alive for %v; the run goes on when one is, and gridctl run wait %s gets its result", patience, f.id)
		}
		if err := wait.For(ctx, pause); err != nil {
			return job.Run{}, err
		}
	}
}

// look reads the run's record, and follows the coordinator that it names.
func (f *follower) look(ctx context.Context) (final job.Run, over bool, err error) {
	record, err := f.conn.Store.Run(ctx, f.id)
	if err != nil {
		return job.Run{}, false, err
	}
	if record.State.Over() {
		return record.Run, true, f.tellStored(ctx, record.Run)
	}
	if final, err = f.watch(ctx, record.Holder); err == nil {
		return final, true, nil
	}
	if record, err = f.conn.Store.Run(ctx, f.id); err != nil || !record.State.Over() {
		return job.Run{}, false, err
	}
	return record.Run, true, f.tellStored(ctx, record.Run) // it ended in between, which is worth no pause
}

// watch follows the run for as long as one node coordinates it.
func (f *follower) watch(ctx context.Context, holder string) (job.Run, error) {
	if holder == "" {
		return job.Run{}, errors.New("the run waits to be adopted")
	}
	if f.cancel {
		if _, err := request(ctx, f.conn, holder, protocol.Cancel, f.id, watchTimeout); err != nil {
			return job.Run{}, err
		}
	}
	for {
		w := protocol.Watch{Run: f.id, Wait: true, Log: f.news != nil, Seen: f.seen}
		status, err := request(ctx, f.conn, holder, protocol.WatchRun, w, watchTimeout)
		if err != nil {
			return job.Run{}, err
		}
		if f.seen += len(status.Log); f.news != nil {
			f.news(status)
		}
		if status.Run.State.Over() {
			return status.Run, nil
		}
	}
}

func (f *follower) tellStored(ctx context.Context, final job.Run) error {
	if f.news == nil {
		return nil
	}
	log, err := f.conn.Store.Log(ctx, f.id)
	f.news(protocol.Status{Run: final, Log: log[min(f.seen, len(log)):]})
	return err
}

// Status returns a run's record, with its progress if it is under way, and its log if asked.
func (c *Conn) Status(ctx context.Context, id string, withLog bool) (protocol.Status, error) {
	return c.status(ctx, protocol.Watch{Run: id, Log: withLog})
}

// StatusSince is [Conn.Status] with the log after so many lines.
func (c *Conn) StatusSince(ctx context.Context, id string, seen int) (protocol.Status, error) {
	return c.status(ctx, protocol.Watch{Run: id, Log: true, Seen: seen})
}

func (c *Conn) status(ctx context.Context, w protocol.Watch) (protocol.Status, error) {
	record, err := c.Store.Run(ctx, w.Run)
	if err != nil {
		return protocol.Status{}, err
	}
	status, live := c.liveStatus(ctx, record, w)
	if w.Log && !live {
		status.Log, err = c.Store.Log(ctx, w.Run)
		status.Log = status.Log[min(w.Seen, len(status.Log)):]
	}
	return status, err
}

// Runs returns the latest runs, newest first. A limit of zero means all. If a flow's id is given, only its steps count.
func (c *Conn) Runs(ctx context.Context, limit int, flow string) ([]job.Run, error) {
	records, err := c.records(ctx, limit, flow)
	runs := make([]job.Run, len(records))
	for i, record := range records {
		status, _ := c.liveStatus(ctx, record, protocol.Watch{Run: record.ID})
		runs[i] = status.Run
	}
	return runs, err
}

func (c *Conn) records(ctx context.Context, limit int, flow string) ([]store.Record, error) {
	if flow == "" {
		return c.Store.Runs(ctx, limit)
	}
	if _, err := c.Store.Run(ctx, flow); err != nil {
		return nil, err
	}
	steps, err := c.Store.Runs(ctx, 0)
	if steps = slices.DeleteFunc(steps, func(r store.Record) bool { return r.Flow != flow }); limit > 0 {
		steps = steps[:min(limit, len(steps))]
	}
	return steps, err
}

// liveStatus asks an unfinished run's coordinator, and falls back on the stored record.
func (c *Conn) liveStatus(ctx context.Context, record store.Record, w protocol.Watch) (status protocol.Status, live bool) {
	if record.Holder != "" {
		if status, err := request(ctx, c, record.Holder, protocol.WatchRun, w, watchTimeout); err == nil {
			return status, true
		}
		if fresh, err := c.Store.Run(ctx, record.ID); err == nil { // it may have ended just now
			record = fresh
		}
	}
	return protocol.Status{Run: record.Run}, false
}
