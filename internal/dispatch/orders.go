package dispatch

import (
	"context"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/scheduler"
)

type sentBatch struct {
	node    string
	sending bool // a probe could overtake it
}

func (s *session) start(ctx context.Context, b scheduler.Batch) {
	st := s.current()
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
	size := len(batch.Work.Arg)
	for i, a := range b.Jobs {
		j := protocol.Job{Index: a.Job, Attempt: a.Number, Arg: st.Jobs.Args[a.Job], Checkpoint: st.checkpoints[a.Job]}
		batch.Jobs[i] = j
		size += len(j.Arg) + len(j.Checkpoint)
	}
	sent := &sentBatch{node: b.Node, sending: size > bus.MaxDirect/2}
	s.out[b.ID], s.nodes[b.Node] = sent, true

	if !sent.sending {
		s.send(ctx, b.Node, protocol.Order{Batch: batch})
		return
	}
	s.senders.Go(func() {
		s.send(ctx, b.Node, protocol.Order{Batch: batch})
		s.post(func() error { sent.sending = false; return nil })
	})
}

func (s *session) revoke(r scheduler.Revocation) {
	delete(s.out, r.Batch)
	s.send(context.Background(), r.Node, protocol.Order{Revoke: []uint64{uint64(r.Batch)}})
}

// probe asks each node about the batches that it should have.
func (s *session) probe() {
	batches := make(map[string][]uint64, len(s.nodes))
	for id, b := range s.out {
		if !b.sending {
			batches[b.node] = append(batches[b.node], uint64(id))
		}
	}
	for node := range s.nodes {
		s.send(context.Background(), node, protocol.Order{Probe: batches[node]})
	}
}

// end lets the nodes clear up. A call that went well has left nothing on them.
func (s *session) end(abort bool) {
	if s.plan.Work.Lane == protocol.LaneCall && !abort {
		return
	}
	for node := range s.nodes {
		s.send(context.Background(), node, protocol.Order{End: true, Abort: abort})
	}
}

// send treats an order that could not be sent like one that was dropped on the way:
// probes find a missing batch, and the lease ends what should have been revoked.
func (s *session) send(ctx context.Context, node string, order protocol.Order) {
	order.From, order.Session = s.address, s.id
	_ = protocol.Orders.Send(ctx, s.bus, node, &order)
}
