package worker

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/wait"
)

const (
	askTimeout = 10 * time.Second
	askPause   = 100 * time.Millisecond
)

// A session is what one dispatcher's session has on this node.
type session struct {
	worker  *Worker
	id      string
	from    atomic.Pointer[string] // the dispatcher's address on the line that it used last
	work    protocol.Work
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	sendMu sync.Mutex // keeps log lines ahead of the report that follows them
	log    logBuffer

	// Guarded by the worker's mutex.
	batches map[uint64]*execution
	silent  int
	awaited bool         // the dispatcher has yet to show, by a probe for nothing, that all reports have reached it
	revoked []*execution // that may still be running
}

// newSession returns a session that the worker keeps only if the order brings a batch.
func (w *Worker) newSession(o *protocol.Order) *session {
	s := &session{worker: w, id: o.Session, ctx: w.ctx, cancel: func() {}}
	if o.Batch != nil {
		s.work, s.batches = o.Batch.Work, map[uint64]*execution{}
		s.ctx, s.cancel = context.WithCancel(w.ctx)
		w.sessions[s.id] = s
	}
	return s
}

func (s *session) isCall() bool { return s.work.Lane == protocol.LaneCall }

// rival names the session among those that share slots. All calls wait in one line.
func (s *session) rival() string { return s.work.Run }

func (s *session) scratch() string { return filepath.Join(s.worker.Home.Scratch(), s.id) }

// end withdraws a session's batches, and frees its processes and files once they have stopped.
func (w *Worker) end(s *session, abort bool) {
	if w.sessions[s.id] != s {
		return
	}
	delete(w.sessions, s.id)
	for id := range s.batches {
		w.recall(s, id)
	}
	s.cancel()
	if s.isCall() {
		return
	}
	w.pool.dismiss(s, abort)
	w.crew.Go(func() {
		s.running.Wait()
		w.Roster.Hasten()
	})
	if !w.keepsOutput(s) {
		w.crew.Go(s.removeFiles)
	}
}

func (s *session) answerProbe(ids []uint64) {
	var unknown []uint64
	for _, id := range ids {
		if s.batches[id] == nil {
			unknown = append(unknown, id)
		}
	}
	if len(unknown) > 0 {
		s.notify(protocol.Update{Unknown: unknown})
	}
}

// send passes on a report, if there is one, behind the log so far.
func (s *session) send(report *protocol.Report) {
	s.sendMu.Lock()
	defer s.sendMu.Unlock()
	if lines := s.log.take(); report != nil || len(lines) > 0 {
		s.notify(protocol.Update{Log: lines, Report: report})
	}
}

// notify does not block. An update that is lost shows at the next probe.
func (s *session) notify(u protocol.Update) {
	u.Session = s.id
	if err := protocol.Updates.Send(s.worker.Bus, *s.from.Load(), &u); err != nil && s.ctx.Err() == nil {
		s.worker.Log.Warn("could not report", "run", s.work.Run, "err", err)
	}
}

// ask takes a job's question to the dispatcher. Any question may be asked twice.
func (s *session) ask(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	q.Session = s.id
	for {
		try, cancel := context.WithTimeout(ctx, askTimeout)
		answer, err := protocol.Ask.Call(try, s.worker.Bus, *s.from.Load(), q)
		cancel()
		if err == nil || bus.Refused(err) {
			return answer, err
		}
		if err := wait.For(ctx, askPause); err != nil {
			return answer, err
		}
	}
}
