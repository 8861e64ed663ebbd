package task

import (
	"cmp"
	"context"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/step"
)

// A TransformTask turns records into rows, with no shuffle.
type TransformTask[Row any] struct {
	named
	setup  Preparer
	erased step.Task
}

// Transform declares a task that emits any number of rows for each record. The rows keep the order
// of the input. Records and emit are as for [MapReduce].
func Transform[Rec, Row any](name string, f func(ctx context.Context, rec Rec, emit func(Row)) error) TransformTask[Row] {
	row := formOf[Row]("output row")
	transform := func(a *step.Attempt, j protocol.ReadJob) (protocol.Part, error) {
		return writeRows(j.Desk.Output, block.Rows, row, func(rows *rowWriter[Row]) error {
			emit := rows.emit
			return readRecords(a, j, func(rec Rec) error {
				if err := f(a, rec, emit); err != nil {
					return err
				}
				return rows.err
			})
		})
	}
	return TransformTask[Row]{named: named{name}, erased: step.Task{
		Info:  protocol.TaskInfo{Name: name, Kind: protocol.KindTransform, Lines: record.IsLine[Rec]()},
		Err:   cmp.Or(checkRecord[Rec](), row.err),
		Steps: map[protocol.Step]step.Func{protocol.StepTransform: eraseOwn(transform)},
	}}
}

// With gives the task an argument and state, declared by [Setup].
func (t TransformTask[Row]) With(setup Preparer) TransformTask[Row] {
	t.setup = setup
	return t
}

// Speculate allows copies of slow jobs, as [SplitTask.Speculate] does.
func (t TransformTask[Row]) Speculate() TransformTask[Row] {
	t.erased.Info.Speculate = true
	return t
}

// Row returns a zero value, from which package client infers the type of the task's rows.
func (TransformTask[Row]) Row() (row Row) { return row }

// Erase implements [Task].
func (t TransformTask[Row]) Erase() step.Task { return withSetup(t.erased, t.setup) }
