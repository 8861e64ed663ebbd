package worker

import (
	"slices"

	"github.com/grid/grid/plugins"
)

// recall drops a batch unless it has begun.
func (w *Worker) recall(s *session, id uint64) {
	if e := s.batches[id]; e != nil && !e.begun {
		e.cancel()
		w.queues[e.batch.Work.Lane].Remove(s.rival(), e)
		w.drop(e)
	}
}

// revoke stops a batch while its session goes on. Cancelling it would kill its process if it does
// not listen, so as long as other batches run there it is only asked to stop.
func (w *Worker) revoke(s *session, id uint64) {
	w.recall(s, id)
	e := s.batches[id]
	if e == nil || slices.Contains(s.revoked, e) {
		return
	}
	s.revoked = append(s.revoked, e)
	if p, idThere := w.pool.retire(e); p != nil {
		w.crew.Go(func() { _ = p.Send(&plugins.Command{Cancel: idThere}) }) // a dead process has stopped
	}
	w.cancelRevoked(s)
}

// cancelRevoked cancels the revoked batches that can take no other with them.
func (w *Worker) cancelRevoked(s *session) {
	for _, e := range s.revoked {
		if !w.pool.shares(e, s.revoked) {
			e.cancel()
		}
	}
	s.revoked = slices.DeleteFunc(s.revoked, func(e *execution) bool { return s.batches[e.batch.ID] != e })
}

// retire keeps further batches out of the process that runs an execution, and returns that process,
// if there is one, with the execution's id in it.
func (pl *pool) retire(e *execution) (*process, uint64) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	p, id := pl.running(e)
	if p != nil && !p.calls {
		p.retired = true
	}
	return p, id
}

// shares reports whether an execution is in a process with any but the given ones.
func (pl *pool) shares(e *execution, besides []*execution) bool {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	if p, _ := pl.running(e); p != nil && !p.calls { // one that serves calls may never be free of them
		for _, other := range p.executions {
			if !slices.Contains(besides, other) {
				return true
			}
		}
	}
	return false
}

func (pl *pool) running(e *execution) (*process, uint64) {
	for _, p := range pl.processes {
		for id, other := range p.executions {
			if other == e && p.ready() {
				return p, id
			}
		}
	}
	return nil, 0
}
