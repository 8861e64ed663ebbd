package task

import (
	"context"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/step"
)

// Transform declares a task that emits any number of rows for each record, with no shuffle. The rows
// keep the order of the input. Records and emit are as for [MapReduce].
func Transform[Rec, Row any](name string, f func(ctx context.Context, rec Rec, emit func(Row)) error) RowTask[Row] {
	return RowTask[Row]{newRowTask[Row](name, block.Rows), func(output rowOutput[Row]) step.Task {
		transform := func(a *step.Attempt, j protocol.ReadJob) (protocol.Part, error) { return runTransform(a, j, f, output) }
		return step.Task{
			Info:  protocol.TaskInfo{Kind: protocol.KindTransform, Lines: record.IsLine[Rec]()},
			Err:   checkRecord[Rec](),
			Steps: map[protocol.Step]step.Func{protocol.StepTransform: eraseOwn(transform)},
		}
	}}
}

func runTransform[Rec, Row any](
	a *step.Attempt, j protocol.ReadJob, f func(context.Context, Rec, func(Row)) error, output rowOutput[Row],
) (protocol.Part, error) {
	var rejects protocol.Rejects
	part, err := output.write(j.Desk.Output, func(rows *rowWriter[Row]) (err error) {
		if j.MaxBad > 0 {
			held := &rowDraft[Row]{writer: rows}
			emit := held.emit
			rejects, err = sift(a, j, held, func(rec Rec) error { return f(a, rec, emit) })
			return err
		}
		emit := rows.emit
		return readRecords(a, j, nil, func(rec Rec) error {
			if err := f(a, rec, emit); err != nil {
				return err
			}
			return rows.err
		})
	})
	part.Rejects = rejects
	return part, err
}
