package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
)

const (
	pollTime = time.Second

	// A query whose reader has not asked for deserted, while there was nothing to read, is cancelled.
	deserted = 10 * time.Second

	// lastWords is how long the end of a statement waits for its reader.
	lastWords = 10 * time.Minute

	maxCursors = 4096
)

var (
	errCancelled = errors.New("the statement was cancelled")
	errDeserted  = errors.New("the query's reader has gone")
)

// A cursor is a statement that is under way. It runs at most a page or two ahead of its reader.
type cursor struct {
	cancel context.CancelCauseFunc
	writes bool
	pages  chan *cacheop.Rows
	done   chan struct{}

	// These may be read once it is done.
	last    cacheop.Reply
	paged   bool // the last reply lacks earlier rows
	stopped bool // by a cancel or its time limit

	// Guarded by the mutex of the cursors.
	asked time.Time
	fed   bool // the last call got rows, which may take the reader any time
}

type cursors struct {
	mu   sync.Mutex
	byID map[uint64]*cursor
}

func (cs *cursors) add(id uint64, c *cursor) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.byID == nil {
		cs.byID = map[uint64]*cursor{}
	}
	if len(cs.byID) >= maxCursors {
		return false
	}
	cs.byID[id], c.asked = c, time.Now()
	return true
}

// touch notes a reader's call, and returns its cursor if there is one.
func (cs *cursors) touch(id uint64, fed bool) *cursor {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.byID[id]
	if c != nil {
		c.asked, c.fed = time.Now(), fed
	}
	return c
}

func (cs *cursors) remove(id uint64) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.byID, id)
}

func (cs *cursors) count() int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.byID)
}

// expire lets a statement that writes finish without its reader, since half of it would be worse.
func (cs *cursors) expire() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, c := range cs.byID {
		silence := time.Since(c.asked)
		select {
		case <-c.done:
			if silence > lastWords || (silence > deserted && !c.fed) {
				delete(cs.byID, id)
			}
		default:
			if silence > deserted && !c.fed && !c.writes {
				c.cancel(errDeserted)
			}
		}
	}
}

// serve answers [protocol.Query]. A failure travels in the reply, to keep its code.
func (s *Service) serve(ctx context.Context, q *cacheop.Query) (cacheop.Reply, error) {
	if q.Text != "" && !s.start(q) {
		return cacheop.Reply{Failure: cacheop.Failf(cacheop.Unavailable, "node %s takes no more statements for now", s.Self.Name)}, nil
	}
	c := s.cursors.touch(q.Cursor.ID, false)
	if c == nil {
		return cacheop.Reply{}, errors.New("the statement was left waiting for too long")
	}
	pages := c.pages
	if q.Close {
		pages = nil
		c.cancel(errCancelled)
	}
	for poll := time.After(pollTime); ; {
		select {
		case rows := <-pages:
			s.cursors.touch(q.Cursor.ID, true)
			return cacheop.Reply{Rows: rows, Cursor: q.Cursor}, nil
		case <-c.done:
			if q.Close || len(pages) == 0 {
				s.retire(q, c)
				return c.end(q.Close), nil
			}
		case <-poll:
			if !q.Close {
				return cacheop.Reply{Cursor: q.Cursor}, nil
			}
		case <-ctx.Done():
			return cacheop.Reply{}, ctx.Err()
		}
	}
}

// end is the last reply. A reader that has given up may have missed pages, so the last must not pass for all.
func (c *cursor) end(givenUp bool) cacheop.Reply {
	if givenUp && c.paged && c.last.Failure == nil && c.last.Rows.Changed != nil {
		return cacheop.Reply{Failure: unreturned(*c.last.Rows.Changed, errCancelled)}
	}
	return c.last
}

// retire forgets a statement whose end has been told. A write that was stopped may be asked twice:
// by the call that was waiting, whose caller has left, and by the one that cancels it.
func (s *Service) retire(q *cacheop.Query, c *cursor) {
	if q.Close || !c.stopped || !c.writes {
		s.cursors.remove(q.Cursor.ID)
	}
}

func (s *Service) start(q *cacheop.Query) bool {
	timeout := cmp.Or(q.Timeout, limit.QueryTime)
	ctx, cancel := context.WithCancelCause(s.ctx)
	c := &cursor{cancel: cancel, writes: q.Writes, pages: make(chan *cacheop.Rows, 1), done: make(chan struct{})}
	started := s.cursors.add(q.Cursor.ID, c) && s.crew.Go(func() {
		defer close(c.done)
		defer cancel(nil)
		defer time.AfterFunc(timeout, func() {
			cancel(fmt.Errorf("the statement was stopped at its time limit of %v", timeout.Round(time.Millisecond)))
		}).Stop()
		began := time.Now()
		if err := s.run(ctx, q, func(rows *cacheop.Rows) error { return c.put(ctx, rows) }); err != nil {
			c.last = cacheop.Reply{Failure: cacheop.AsFailure(err, cacheop.Invalid)}
		}
		c.stopped = ctx.Err() != nil
		s.counters.noteEnd(ctx, began, c.last.Failure != nil)
	})
	if !started {
		cancel(nil)
		s.cursors.remove(q.Cursor.ID)
	}
	return started
}

// put holds each page back until the next, so that the last one travels with the news of the end.
func (c *cursor) put(ctx context.Context, rows *cacheop.Rows) error {
	previous := c.last.Rows
	if c.last.Rows = rows; previous == nil || len(previous.Data) == 0 {
		return nil
	}
	c.paged = true
	select {
	case c.pages <- previous:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
