package dispatch

import (
	"context"
	"time"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/scheduler"
)

func (s *session) start(ctx context.Context, b scheduler.Batch) {
	st := s.current()
	s.out[b.ID], s.nodes[b.Node] = b.Node, true
	s.tracker.Sent(time.Now(), st.Name, b)
	s.sendBatch(ctx, st, b)
}

func (s *session) sendBatch(ctx context.Context, st *Stage, b scheduler.Batch) {
	batch := &protocol.Batch{
		ID:    uint64(b.ID),
		Work:  s.plan.Work,
		Step:  st.Step,
		Alone: b.Alone,
		Jobs:  make([]protocol.Job, len(b.Jobs)),
	}
	if deadline, ok := ctx.Deadline(); ok {
		batch.Remaining = max(time.Until(deadline), 1)
	}
	for i, a := range b.Jobs {
		batch.Jobs[i] = protocol.Job{Index: a.Job, Attempt: a.Number, Arg: st.Jobs.Args[a.Job], Checkpoint: st.Checkpoints[a.Job]}
	}
	s.send(b.Node, protocol.Order{Batch: batch})
}

func (s *session) revoke(r scheduler.Revocation) {
	delete(s.out, r.Batch)
	s.tracker.Revoked(time.Now(), r.Batch)
	s.send(r.Node, protocol.Order{Revoke: []uint64{uint64(r.Batch)}})
}

// probe asks each node about the batches that it should have.
func (s *session) probe() {
	batches := make(map[string][]uint64, len(s.nodes))
	for id, node := range s.out {
		batches[node] = append(batches[node], uint64(id))
	}
	for node := range s.nodes {
		s.send(node, protocol.Order{Run: s.plan.Work.Run, Probe: batches[node]})
	}
}

// end lets the nodes clear up. A call that went well has left nothing on them.
func (s *session) end(abort bool) {
	if s.plan.Work.Lane == protocol.LaneCall && !abort {
		return
	}
	for node := range s.nodes {
		s.send(node, protocol.Order{End: true, Abort: abort})
	}
}

// send treats an order that could not be sent like one that was dropped on the way:
// probes find a missing batch, and the lease ends what should have been revoked.
func (s *session) send(node string, order protocol.Order) {
	line := s.bus.Toward(node)
	order.From, order.Session = line.Address(), s.id
	_ = protocol.Orders.Send(line, node, &order)
}
