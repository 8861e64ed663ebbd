package dispatch_test

import (
	"log/slog"
	"testing"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/natstest"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// A lossyWorker echoes each job's argument, but seems not to get its first batch, and then reports
// that batch after all, with a wrong value.
type lossyWorker struct {
	t       *testing.T
	bus     *bus.Bus
	dropped *protocol.Batch
}

func (w *lossyWorker) obey(o *protocol.Order) {
	send := func(u protocol.Update) {
		u.Session = o.Session
		if err := protocol.Updates.Send(w.bus, o.From, &u); err != nil {
			w.t.Error(err)
		}
	}
	report := func(b *protocol.Batch, value func(protocol.Job) codec.Raw) {
		r := &protocol.Report{Batch: b.ID, Phase: protocol.Finished}
		for _, j := range b.Jobs {
			r.Results = append(r.Results, protocol.Result{Index: j.Index, Value: value(j)})
		}
		send(protocol.Update{Report: r})
	}
	switch {
	case o.Batch != nil && w.dropped == nil:
		w.dropped = o.Batch
	case o.Batch != nil:
		report(o.Batch, func(j protocol.Job) codec.Raw { return j.Arg })
	case len(o.Probe) > 0:
		send(protocol.Update{Unknown: o.Probe})
		report(w.dropped, func(protocol.Job) codec.Raw { return codec.Raw{99} })
	}
}

func TestDroppedBatchIsPlacedAgainAndCountsOnce(t *testing.T) {
	t.Run("a run", func(t *testing.T) { dropFirstBatch(t, protocol.LaneJob, 50) })
	t.Run("a call, which begins without a scheduler", func(t *testing.T) { dropFirstBatch(t, protocol.LaneCall, 1) })
}

func dropFirstBatch(t *testing.T, lane protocol.Lane, jobs int) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	b := bus.New(natstest.Start(t)(), slog.Default())
	defer b.Close()
	roster, err := cluster.Follow(b)
	check(err)
	defer roster.Close()
	leave, err := roster.Join(cluster.Member{ID: "w", Node: job.Node{Name: "w", Slots: 2}}, func() cluster.Condition { return cluster.Condition{} })
	check(err)
	defer leave()
	check(protocol.Orders.Listen(b, "w", (&lossyWorker{t: t, bus: b}).obey))
	d, err := dispatch.New(b, roster)
	check(err)

	stage := dispatch.Stage{Step: protocol.StepJob}
	for i := range jobs {
		stage.Jobs.Args = append(stage.Jobs.Args, codec.Raw{byte(i)})
	}
	got := map[int]int{}
	stage.Accept = func(_ string, r protocol.Result) error {
		if got[r.Index]++; int(r.Value[0]) != r.Index || got[r.Index] > 1 {
			t.Errorf("job %d gave %v, as its result number %d", r.Index, r.Value, got[r.Index])
		}
		return nil
	}
	check(d.RunStage(t.Context(), dispatch.Plan{Work: protocol.Work{Lane: lane}}, stage))
	if len(got) != jobs {
		t.Errorf("%d of %d jobs have a result", len(got), jobs)
	}
}
