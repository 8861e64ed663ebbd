package worker

import (
	"cmp"
	"errors"
	"fmt"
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
	return step == protocol.StepMap || step == protocol.StepTransform || step == protocol.StepReduce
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
	if keepOutput = e.batch.Step == protocol.StepMap || e.batch.Work.KeepLocal; keepOutput {
		return report, nil
	}
	return report, amend(&report.Results[0].Value, e.storePart)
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
		err := e.localize(j)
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
	return desk, errors.Join(os.MkdirAll(outputs, 0o700), os.MkdirAll(desk.Temp, 0o700))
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

// localize copies a job's stored spans into one file, and points them at it.
func (e *execution) localize(j *protocol.ReadJob) error {
	stretches := store.Stretches(j.Spans)
	if len(stretches) == 0 {
		return nil
	}
	file, err := os.Create(filepath.Join(j.Desk.Temp, "input"))
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // each block is checked when it is read

	var base int64
	for _, st := range stretches {
		err := e.session.worker.Store.Fetch(e.ctx, st.Blob, st.Offset, st.Size, func(at int64, piece []byte) error {
			_, err := file.WriteAt(piece, base+at)
			return err
		})
		if errors.Is(err, store.ErrGone) {
			return job.Fail("", fmt.Errorf("%s: %w", st.Spans[0].Source, err))
		} else if err != nil {
			return err
		}
		for i := range st.Spans {
			relocate(&st.Spans[i], file.Name(), base-st.Offset)
		}
		base += st.Size
	}
	return nil
}

func relocate(span *block.Span, path string, shift int64) {
	span.Blob, span.Path = "", path
	for i := range span.Blocks {
		span.Blocks[i].Offset += shift
	}
}

// storePart moves a job's rows from their file to the store.
func (e *execution) storePart(part *protocol.Part) error {
	writer := e.session.worker.Store.NewWriter(e.ctx, e.batch.Work.Run)
	var err error
	for _, span := range part.Spans {
		err = cmp.Or(err, span.Each(func(b block.Block, data []byte) error { return writer.Add(&span, b, data) }))
	}
	part.Spans = writer.Take()
	return cmp.Or(err, writer.Close())
}
