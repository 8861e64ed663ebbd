package task

import (
	"cmp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
)

// rowTask is what the tasks that turn records into rows have in common.
type rowTask[Row any] struct {
	named
	output    rowOutput[Row]
	setup     Preparer
	speculate bool
}

func newRowTask[Row any](name string, format block.Format) rowTask[Row] {
	return rowTask[Row]{named: named{name}, output: rowOutput[Row]{format: format, form: formOf[Row]("output row")}}
}

// Row returns a zero value, from which the type of the task's rows is inferred.
func (rowTask[Row]) Row() (row Row) { return row }

// complete adds what the options and the rows call for.
func (t rowTask[Row]) complete(erased step.Task) step.Task {
	info := &erased.Info
	info.Name, info.Rows, info.Pairs, info.Speculate = t.name, true, t.output.format == block.Pairs, t.speculate
	erased.Err = cmp.Or(erased.Err, t.output.form.err)
	if info.Top = t.output.top != nil; info.Top {
		erased.Err = cmp.Or(erased.Err, t.output.top.check())
		erased.Steps[protocol.StepTop] = eraseOwn(t.output.final)
	}
	return withSetup(erased, t.setup)
}

// A RowTask is made by [Transform] or [Join].
type RowTask[Row any] struct {
	rowTask[Row]
	erase func(rowOutput[Row]) step.Task
}

// With gives the task an argument and state, declared by [Setup].
func (t RowTask[Row]) With(setup Preparer) RowTask[Row] {
	t.setup = setup
	return t
}

// Speculate allows copies of slow jobs, as [SplitTask.Speculate] does.
func (t RowTask[Row]) Speculate() RowTask[Row] {
	t.speculate = true
	return t
}

// Top keeps only the first n rows in an order, as [KeyedTask.Top] does.
func (t RowTask[Row]) Top(n int, order func(a, b Row) int) RowTask[Row] {
	t.output.top = &ranking[Row]{n, order}
	return t
}

// Erase implements [Task].
func (t RowTask[Row]) Erase() step.Task { return t.complete(t.erase(t.output)) }
