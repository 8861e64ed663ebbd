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

// An Entry is a row of [MapReduce] output. As a record type, it reads such rows, or a cache's
// records, with their keys.
type Entry[K, V any] struct {
	Key   K `json:"key"`
	Value V `json:"value"`
}

// A KeyedTask maps records to pairs with values of type V, and reduces each key's values to rows.
type KeyedTask[V, Row any] struct {
	rowTask[Row]
	combine func(V, V) V
	order   func(V, V) int
	erase   func(KeyedTask[V, Row]) step.Task
}

// MapReduce declares a task that gives one row for each key, in key order: numbers by value,
// strings by bytes, structs field by field.
//
// mapper gets each record of the input: a string for a line, or a struct or map for a row of CSV,
// JSON Lines or a dataset. emit snapshots its arguments, and must not be called concurrently.
// reducer gets a key's values in no particular order, and can range over them once.
func MapReduce[Rec, K, V, Out any](
	name string,
	mapper func(ctx context.Context, rec Rec, emit func(K, V)) error,
	reducer func(ctx context.Context, key K, values iter.Seq[V]) (Out, error),
) KeyedTask[V, Entry[K, Out]] {
	return newKeyed(name, block.Pairs, mapper, func(ctx context.Context, key K, values iter.Seq[V], emit func(Entry[K, Out])) error {
		out, err := reducer(ctx, key, values)
		if err == nil {
			emit(Entry[K, Out]{key, out})
		}
		return err
	})
}

// Group is [MapReduce] with a reducer that emits any number of rows for a key.
func Group[Rec, K, V, Out any](
	name string,
	mapper func(ctx context.Context, rec Rec, emit func(K, V)) error,
	reducer func(ctx context.Context, key K, values iter.Seq[V], emit func(Out)) error,
) KeyedTask[V, Out] {
	return newKeyed(name, block.Rows, mapper, reducer)
}

// Combine merges values of one key where they are emitted, so that fewer travel. combine must be
// associative and commutative. It runs zero or more times, and may change its first argument.
func (t KeyedTask[V, Row]) Combine(combine func(V, V) V) KeyedTask[V, Row] {
	t.combine = combine
	return t
}

// SortValues hands the reducer each key's values in an order, as slices.SortFunc takes one, however
// many they are. Values that it holds equal come in an order that is the same in every run.
func (t KeyedTask[V, Row]) SortValues(order func(a, b V) int) KeyedTask[V, Row] {
	t.order = order
	return t
}

// Top keeps only the first n rows in an order, as slices.SortFunc takes one, and gives them in that
// order. Of rows that it holds equal, those of lesser keys come first. Each reducer holds up to
// twice n rows in memory, and only its best n travel.
func (t KeyedTask[V, Row]) Top(n int, order func(a, b Row) int) KeyedTask[V, Row] {
	t.output.top = &ranking[Row]{n, order}
	return t
}

// With gives the task an argument and state, declared by [Setup].
func (t KeyedTask[V, Row]) With(setup Preparer) KeyedTask[V, Row] {
	t.setup = setup
	return t
}

// Speculate allows copies of slow mappers and reducers, as [SplitTask.Speculate] does.
func (t KeyedTask[V, Row]) Speculate() KeyedTask[V, Row] {
	t.speculate = true
	return t
}

// Erase implements [Task].
func (t KeyedTask[V, Row]) Erase() step.Task { return t.complete(t.erase(t)) }

func newKeyed[Rec, K, V, Row any](
	name string,
	format block.Format,
	mapper func(context.Context, Rec, func(K, V)) error,
	reducer func(context.Context, K, iter.Seq[V], func(Row)) error,
) KeyedTask[V, Row] {
	erase := func(t KeyedTask[V, Row]) step.Task {
		return step.Task{
			Info: protocol.TaskInfo{Kind: protocol.KindKeyed, Lines: record.IsLine[Rec]()},
			Err:  cmp.Or(checkRecord[Rec](), shuffle.Check[K, V]()),
			Steps: map[protocol.Step]step.Func{
				protocol.StepMap: eraseOwn(func(a *step.Attempt, j protocol.ReadJob) (protocol.MapOutput, error) {
					return runMap(a, j, mapper, t.combine)
				}),
				protocol.StepReduce: reduceStep(t.output, func(r *reduction[K, Row]) error {
					return shuffle.Reduce(r.attempt, r.input, t.order, func(key K, values iter.Seq[V]) error {
						r.begin(key)
						return r.end(reducer(r.attempt, key, values, r.emit))
					})
				}),
			},
		}
	}
	return KeyedTask[V, Row]{rowTask: newRowTask[Row](name, format), erase: erase}
}
