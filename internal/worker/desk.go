package worker

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strconv"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

func (e *execution) needsDesk() bool {
	step := e.batch.Step
	return step == protocol.StepMap || step == protocol.StepTransform || step == protocol.StepReduce || step == protocol.StepTop
}

// runAtDesk runs the one job of a batch that reads and writes bulk data: it brings the input to
// this node, and afterwards takes the rows to the store.
func (e *execution) runAtDesk() (*protocol.Report, error) {
	if err := e.session.worker.checkDisk(); err != nil {
		return nil, err
	}
	desk, err := e.newDesk()
	if err != nil {
		return nil, err
	}
	keepOutput := false
	defer func() {
		_ = os.RemoveAll(desk.Temp) // the session's end tries again
		if !keepOutput {
			_ = os.Remove(desk.Output) // it may not exist
		}
	}()

	if err := e.furnish(desk); err != nil {
		return nil, err
	}
	report, err := e.runInProcess()
	if err != nil || len(report.Results) == 0 || report.Results[0].Err != nil {
		return report, err
	}
	result := &report.Results[0]
	if keepOutput = e.keepsOutput(); e.shuffled > 0 {
		counters := map[string]int64{protocol.BytesShuffled: e.shuffled}
		maps.Copy(counters, result.Counters)
		result.Counters = counters
	}
	return report, e.storeOutput(result)
}

// furnish gives the job its desk and its input.
func (e *execution) furnish(desk protocol.Desk) error {
	e.grant.addDesk(desk)
	arg := &e.batch.Jobs[0].Arg
	if e.batch.Step == protocol.StepReduce {
		return amend(arg, func(j *protocol.ReduceJob) error {
			j.Desk = desk
			err := e.gather(j)
			for _, extent := range j.Extents {
				e.grant.add(extent.Path, mayRead)
			}
			return err
		})
	}
	return amend(arg, func(j *protocol.ReadJob) error {
		j.Desk = desk
		err := e.session.worker.Store.Localize(e.ctx, j.Spans, filepath.Join(desk.Temp, "input"))
		if errors.Is(err, store.ErrGone) {
			return job.Fail("", err)
		}
		for _, span := range j.Spans {
			e.grant.add(span.Path, mayRead)
		}
		return err
	})
}

func (e *execution) newDesk() (protocol.Desk, error) {
	w, name := e.session.worker, e.session.id+"-"+strconv.FormatUint(e.batch.ID, 10)
	outputs := e.session.scratch()
	if e.batch.Step != protocol.StepMap && e.batch.Work.KeepLocal {
		outputs = w.Home.Output(e.batch.Work.Run)
	}
	desk := protocol.Desk{
		Output: filepath.Join(outputs, name+".out"),
		Temp:   filepath.Join(e.session.scratch(), name),
		Budget: jobBudget(w.Budget, cmp.Or(e.batch.Work.MemoryLimit, w.MemoryLimit), w.Self.Slots),
	}
	return desk, os.MkdirAll(outputs, 0o700)
}

// jobBudget is what one job may hold in pairs. The rest of the budget goes to garbage that is not
// collected yet, to blocks being read, and to the node itself.
func jobBudget(nodeBudget, processLimit int64, slots int) int64 {
	return min(nodeBudget, processLimit) * 3 / 8 / int64(slots)
}

// amend changes an encoded value.
func amend[T any](raw *codec.Raw, change func(*T) error) error {
	value, err := codec.Unmarshal[T](*raw)
	if err == nil {
		err = change(&value)
	}
	if err == nil {
		*raw, err = codec.Marshal(value)
	}
	return err
}

// storeOutput moves a job's bad records from their file to the store, and its rows unless they stay here.
func (e *execution) storeOutput(result *protocol.Result) error {
	run, s := e.batch.Work.Run, e.session.worker.Store
	storeRejects := func(r *protocol.Rejects) (err error) {
		r.Spans, err = s.Copy(e.ctx, store.RejectsOwner(run), r.Spans)
		return err
	}
	switch {
	case e.keepsOutput() && result.Counters[protocol.BadRecords] == 0:
		return nil
	case e.batch.Step == protocol.StepMap:
		return amend(&result.Value, func(output *protocol.MapOutput) error { return storeRejects(&output.Rejects) })
	}
	return amend(&result.Value, func(part *protocol.Part) (err error) {
		if !e.keepsOutput() {
			part.Spans, err = e.storeRows(part.Spans)
		}
		return cmp.Or(err, storeRejects(&part.Rejects))
	})
}

// maxInline is the size up to which rows cost less to carry along than to store by themselves.
const maxInline = 4 << 10

func (e *execution) storeRows(spans []block.Span) (_ []block.Span, err error) {
	work := &e.batch.Work
	if !work.Inline || len(spans) != 1 || spans[0].Size() > maxInline {
		return e.session.worker.Store.Copy(e.ctx, work.Run, spans)
	}
	span := &spans[0]
	err = span.Each(func(_ block.Block, data []byte) error {
		span.Data = append(span.Data, data...)
		return nil
	})
	span.Path = ""
	return spans, err
}

func (e *execution) keepsOutput() bool {
	return e.batch.Step == protocol.StepMap || e.batch.Work.KeepLocal
}
