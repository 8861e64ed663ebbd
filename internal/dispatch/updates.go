package dispatch

import (
	"time"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/scheduler"
)

// update passes a worker's news to the scheduler and the plan.
func (s *session) update(u *protocol.Update) error {
	if len(u.Log) > 0 && s.plan.Log != nil {
		s.plan.Log(u.Log)
	}
	for _, id := range u.Unknown {
		delete(s.out, scheduler.BatchID(id))
		s.scheduler.Finished(scheduler.BatchID(id), 0, 0)
		s.tracker.Unknown(time.Now(), scheduler.BatchID(id))
	}
	if u.Report == nil {
		return nil
	}
	return s.report(u.Report)
}

func (s *session) report(r *protocol.Report) error {
	id, now := scheduler.BatchID(r.Batch), time.Now()
	node, live := s.out[id]
	if !live {
		return nil
	}
	s.tracker.Report(now, r)
	for _, result := range r.Results {
		if result.Err != nil {
			s.scheduler.Failed(now, id, result.Index, *result.Err)
		} else if s.scheduler.Succeeded(id, result.Index) {
			st := s.current()
			delete(st.Checkpoints, result.Index)
			if err := st.Accept(node, result); err != nil {
				return err
			}
		}
	}
	switch r.Phase {
	case protocol.Queued, protocol.Started:
		s.scheduler.Queued(id, r.Phase == protocol.Queued)
	case protocol.Overran:
		s.scheduler.Overran(id, r.Running, r.Elapsed)
	case protocol.Finished:
		s.scheduler.Finished(id, len(r.Results), r.Elapsed)
	case protocol.Crashed:
		s.scheduler.Crashed(now, id, r.Sole, *r.Err)
	case protocol.InputLost:
		s.scheduler.OutputLost(id, r.Holder)
	}
	if r.Phase.Final() {
		delete(s.out, id)
	}
	return nil
}

// save keeps a checkpoint, unless it comes from an attempt that no longer counts.
func (s *session) save(q protocol.Question) error {
	if !s.scheduler.Holds(scheduler.BatchID(q.Batch), q.Job) {
		return errStale
	}
	st := s.current()
	if st.Checkpoints == nil {
		st.Checkpoints = map[int][]byte{}
	}
	st.Checkpoints[q.Job] = q.Save
	if st.Checkpointed != nil {
		st.Checkpointed(q.Job, q.Save)
	}
	return nil
}
