// Package worker runs batches of jobs on one node.
//
// It shares the node's slots between runs, keeps task processes warm, and moves bulk data so that a
// task process only ever touches local files. It holds nothing durable and takes no decision about
// failures: it reports them to the dispatcher that sent the batch.
//
// A batch stays known until its last report has been sent, so a probe never misses one that will
// still report. Everything a session has here ends with it, or when its dispatcher falls silent,
// except map output, which stays until its run is over or has had no coordinator for a long while.
package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/crew"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/scheduler"
)

const (
	tickEvery = 50 * time.Millisecond

	// leaseTicks of silence end a session. Counting ticks spares it when this node was frozen.
	leaseTicks = int(8 * time.Second / tickEvery)

	callSlotsPerSlot = 32
)

// A Worker serves orders until it is closed.
type Worker struct {
	Config
	ctx  context.Context
	stop context.CancelFunc
	crew crew.Crew
	pool pool

	counters counters

	mu       sync.Mutex
	sessions map[string]*session
	outputs  map[string]*mapOutput                          // by run
	queues   map[protocol.Lane]*scheduler.Queue[*execution] // the driver lane has none
}

// Start returns a worker that listens at the node's address.
func Start(cfg Config) (*Worker, error) {
	w := &Worker{
		Config:   cfg,
		sessions: map[string]*session{},
		outputs:  map[string]*mapOutput{},
		queues: map[protocol.Lane]*scheduler.Queue[*execution]{
			protocol.LaneJob:  scheduler.NewQueue[*execution](cfg.Self.Slots),
			protocol.LaneCall: scheduler.NewQueue[*execution](cfg.Self.Slots * callSlotsPerSlot),
		},
	}
	w.ctx, w.stop = context.WithCancel(context.Background())
	if err := w.pool.open(w); err != nil {
		return w, err
	}
	w.crew.Go(w.watch)
	return w, errors.Join(
		protocol.Orders.Listen(cfg.Bus, cfg.Self.ID, w.obey),
		protocol.Discard.Listen(cfg.Bus, bus.All, w.discard),
		protocol.Locate.Serve(cfg.Bus, cfg.Self.ID, w.locate),
		protocol.Read.Serve(cfg.Bus, cfg.Self.ID, w.read),
	)
}

// Close kills the task processes and waits for them.
func (w *Worker) Close() {
	w.mu.Lock()
	w.stop()
	w.mu.Unlock()
	w.crew.Close()
	w.pool.close()
}

// Load returns how many batches each run has here.
func (w *Worker) Load() map[string]int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.queues[protocol.LaneJob].Load()
}

// Idle reports whether the node could stop without costing a run or call any work.
func (w *Worker) Idle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.sessions {
		if s.awaited || len(s.batches) > 0 {
			return false
		}
	}
	return len(w.outputs) == 0
}

func (w *Worker) obey(o *protocol.Order) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() != nil {
		return
	}
	s := w.sessions[o.Session]
	if s == nil {
		s = w.newSession(o)
	}
	s.silent, s.awaited = 0, o.Batch != nil || len(o.Probe)+len(o.Recall)+len(o.Revoke) > 0
	s.from.Store(&o.From)
	w.renewOutput(o.Run)
	if o.Batch != nil {
		w.admit(s, o.Batch)
	}
	for _, id := range o.Revoke {
		w.revoke(s, id)
	}
	for _, id := range o.Recall {
		w.recall(s, id)
	}
	s.answerProbe(o.Recall)
	s.answerProbe(o.Probe)
	if o.End {
		w.end(s, o.Abort)
	}
}

// admit starts a batch or puts it in line.
func (w *Worker) admit(s *session, b *protocol.Batch) {
	if s.batches[b.ID] != nil {
		return
	}
	e := newExecution(s, b)
	s.batches[b.ID] = e
	if b.Step == protocol.StepMap {
		w.keepOutput(s)
	}
	queue := w.queues[b.Work.Lane]
	if queue == nil {
		w.begin(e)
		return
	}
	queue.Add(time.Now(), s.rival(), b.Work.Priority, e)
	if w.fill(queue); !e.begun {
		e.waited = true
		s.notify(protocol.Update{Report: &protocol.Report{Batch: b.ID, Phase: protocol.Queued}})
	}
}

func (w *Worker) fill(queue *scheduler.Queue[*execution]) {
	for w.ctx.Err() == nil {
		e, ok := queue.Next(time.Now())
		if !ok {
			return
		}
		w.begin(e)
	}
}

func (w *Worker) begin(e *execution) {
	e.begun = true
	s, waited := e.session, e.waited
	s.running.Add(1)
	w.crew.Go(func() {
		defer s.running.Done()
		defer e.cancel()
		if waited {
			s.send(&protocol.Report{Batch: e.batch.ID, Phase: protocol.Started})
		}
		report := e.run()
		w.freeSlot(e)
		if e.ctx.Err() == nil {
			s.send(report)
		}
		w.forget(e)
	})
}

func (w *Worker) freeSlot(e *execution) {
	if queue := w.queues[e.batch.Work.Lane]; queue != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		queue.Release(time.Now(), e.session.rival())
		w.fill(queue)
	}
}

func (w *Worker) forget(e *execution) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(e)
}

func (w *Worker) drop(e *execution) {
	s := e.session
	delete(s.batches, e.batch.ID)
	if len(s.batches) == 0 && s.isCall() && w.sessions[s.id] == s {
		delete(w.sessions, s.id) // a call sends no End
		s.cancel()
	}
}

func (w *Worker) watch() {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for {
		select {
		case <-w.ctx.Done():
			return
		case now := <-ticker.C:
			w.tickSessions()
			w.pool.tick(now)
		}
	}
}

func (w *Worker) tickSessions() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.sessions {
		if s.silent++; s.silent > leaseTicks {
			w.end(s, true)
		} else {
			s.send(nil)
			w.cancelRevoked(s)
		}
	}
	w.tickOutputs()
}
