package task

import (
	"cmp"
	"context"
	"iter"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/step"
)

// Join declares a task over two inputs. Each has its own mapper, which is as for [MapReduce].
//
// reducer gets every key that either side has, with the values of both, so it decides whether the
// join is inner or outer. It may range over each side any number of times, however large that is.
//
// The rows come in key order. But if the inputs are two caches whose affinity keys are the keys of the
// join, each partition is joined where it lives, and its rows follow those of the one before.
func Join[Left, Right, K, L, R, Row any](
	name string,
	left func(ctx context.Context, rec Left, emit func(K, L)) error,
	right func(ctx context.Context, rec Right, emit func(K, R)) error,
	reducer func(ctx context.Context, key K, left iter.Seq[L], right iter.Seq[R], emit func(Row)) error,
) RowTask[Row] {
	mapSide := func(a *step.Attempt, j protocol.ReadJob) (protocol.MapOutput, error) {
		if j.Right {
			return runMap(a, j, right, nil)
		}
		return runMap(a, j, left, nil)
	}
	reduce := func(r *reduction[K, Row]) error {
		return shuffle.Join(r.attempt, r.input, func(key K, lefts iter.Seq[L], rights iter.Seq[R]) error {
			r.begin(key)
			return r.end(reducer(r.attempt, key, lefts, rights, r.emit))
		})
	}
	return RowTask[Row]{newRowTask[Row](name, block.Rows), func(output rowOutput[Row]) step.Task {
		return step.Task{
			Info: protocol.TaskInfo{Kind: protocol.KindKeyed, Join: true, Lines: record.IsLine[Left](), RightLines: record.IsLine[Right]()},
			Err:  cmp.Or(checkRecord[Left](), checkRecord[Right](), shuffle.Check[K, L](), shuffle.Check[K, R]()),
			Steps: map[protocol.Step]step.Func{
				protocol.StepMap:    eraseOwn(mapSide),
				protocol.StepReduce: reduceStep(output, reduce),
			},
		}
	}}
}

// By returns a mapper that emits each record under its key.
func By[Rec, K any](key func(Rec) K) func(context.Context, Rec, func(K, Rec)) error {
	return func(_ context.Context, rec Rec, emit func(K, Rec)) error {
		emit(key(rec), rec)
		return nil
	}
}
