package tasktest

import (
	"cmp"
	"path/filepath"
	"testing"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

const budget = 32 << 20

// A RowTask is what task.MapReduce, task.Group, task.Transform, task.Join and task.FlowRows return.
type RowTask[Row any] interface {
	task.Task
	Row() Row
}

// MaxBadRecords lets a task pass over up to n bad records, and appends them to a slice.
func MaxBadRecords(n int64, into *[]job.Reject) Option {
	return func(h *harness) { h.maxBad, h.rejected = n, into }
}

// Rows returns a task's rows, or the error that would have ended its run.
// Each block of the input is a job of its own.
func Rows[Row any](t testing.TB, task RowTask[Row], in Input, opts ...Option) ([]Row, error) {
	h := newHarness(t, task, opts)
	if err := cmp.Or(h.err, h.load(in)); err != nil {
		return nil, err
	}
	spans, err := h.rows()
	if err != nil {
		return nil, err
	}
	return decode[Row](spans)
}

func decode[Row any](spans []block.Span) ([]Row, error) {
	return codec.Collect(codec.Rows[Row](block.Files(spans)))
}

func (h *harness) rows() ([]block.Span, error) {
	if h.task.Info.Kind == protocol.KindFlow {
		key, err := call[string](h, protocol.StepFlow, 0, h.arg())
		return h.steps[key].rows, err
	}
	reads, err := h.reads()
	if err != nil {
		return nil, err
	}
	if h.task.Info.Kind == protocol.KindKeyed {
		return h.mapReduce(reads)
	}
	spans, err := h.transform(protocol.StepTransform, reads...)
	if err == nil && h.task.Info.Top {
		return h.transform(protocol.StepTop, protocol.ReadJob{Spans: spans, Desk: h.newDesk()})
	}
	return spans, err
}

func (h *harness) newDesk() protocol.Desk {
	dir := h.t.TempDir()
	return protocol.Desk{Output: filepath.Join(dir, "output"), Temp: dir, Budget: budget}
}

func (h *harness) transform(s protocol.Step, reads ...protocol.ReadJob) (spans []block.Span, err error) {
	for i, read := range reads {
		part, err := call[protocol.Part](h, s, i, read)
		if err := cmp.Or(err, h.reject(part.Rejects)); err != nil {
			return nil, err
		}
		spans = append(spans, part.Spans...)
	}
	return spans, nil
}

func (h *harness) mapReduce(reads []protocol.ReadJob) ([]block.Span, error) {
	reduce := protocol.ReduceJob{Desk: h.newDesk()}
	for i, read := range reads {
		output, err := call[protocol.MapOutput](h, protocol.StepMap, i, read)
		if err := cmp.Or(err, h.reject(output.Rejects)); err != nil {
			return nil, err
		}
		extents, err := output.MapFile().Locate(shuffle.Range{})
		if err != nil {
			return nil, err
		}
		reduce.Extents = append(reduce.Extents, extents...)
	}
	part, err := call[protocol.Part](h, protocol.StepReduce, 0, reduce)
	return part.Spans, err
}

func (h *harness) reject(more protocol.Rejects) error {
	h.rejects.Add(more)
	bad, err := decode[job.Reject](more.Spans)
	if h.rejected != nil {
		*h.rejected = append(*h.rejected, bad...)
	}
	return cmp.Or(err, h.rejects.Within(h.maxBad))
}
