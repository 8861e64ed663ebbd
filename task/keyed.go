package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/sortkey"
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
	named
	combine   func(V, V) V
	setup     Preparer
	speculate bool
	erase     func(combine func(V, V) V) step.Task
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

// Row returns a zero value, from which package client infers the type of the task's rows.
func (KeyedTask[V, Row]) Row() (row Row) { return row }

// Erase implements [Task].
func (t KeyedTask[V, Row]) Erase() step.Task {
	erased := t.erase(t.combine)
	erased.Info.Speculate = t.speculate
	return withSetup(erased, t.setup)
}

func newKeyed[Rec, K, V, Row any](
	name string,
	format block.Format,
	mapper func(context.Context, Rec, func(K, V)) error,
	reducer func(context.Context, K, iter.Seq[V], func(Row)) error,
) KeyedTask[V, Row] {
	erase := func(combine func(V, V) V) step.Task {
		row := formOf[Row]("output row")
		return step.Task{
			Info: protocol.TaskInfo{Name: name, Kind: protocol.KindKeyed, Lines: record.IsLine[Rec](), Pairs: format == block.Pairs},
			Err:  cmp.Or(checkRecord[Rec](), shuffle.Check[K, V](), row.err),
			Steps: map[protocol.Step]step.Func{
				protocol.StepMap: eraseOwn(func(a *step.Attempt, j protocol.ReadJob) (protocol.MapOutput, error) {
					return runMap(a, j, mapper, combine)
				}),
				protocol.StepReduce: eraseOwn(func(a *step.Attempt, j protocol.ReduceJob) (protocol.Part, error) {
					return writeRows(j.Desk.Output, format, row, func(rows *rowWriter[Row]) error {
						return runReduce(a, j, reducer, rows)
					})
				}),
			},
		}
	}
	return KeyedTask[V, Row]{named: named{name}, erase: erase}
}

func runMap[Rec, K, V any](
	a *step.Attempt, j protocol.ReadJob, mapper func(context.Context, Rec, func(K, V)) error, combine func(V, V) V,
) (protocol.MapOutput, error) {
	output := protocol.MapOutput{File: j.Desk.Output}
	sorter, err := shuffle.NewSorter[K](output.File, j.Desk.Budget, combine)
	if err != nil {
		return output, err
	}
	defer sorter.Close()

	emit := sorter.Emitter()
	err = readRecords(a, j, func(rec Rec) error {
		if err := mapper(a, rec, emit); err != nil {
			return err
		}
		return sorter.Err()
	})
	if err == nil {
		output.Sorted, err = sorter.Finish()
	}
	if errors.Is(err, shuffle.ErrBadPair) {
		err = step.Permanent(err)
	}
	return output, err
}

func runReduce[K, V, Row any](
	a *step.Attempt, j protocol.ReduceJob, reducer func(context.Context, K, iter.Seq[V], func(Row)) error, rows *rowWriter[Row],
) error {
	at, emit := &atKey[K]{}, rows.emit
	return shuffle.Reduce(a, j.Extents, j.Desk.Budget, j.Desk.Temp, func(key K, values iter.Seq[V]) error {
		at.key, a.At = key, at
		if err := reducer(a, key, values, emit); err != nil {
			return err
		}
		if rows.err == nil {
			a.At = nil
		}
		return rows.err
	})
}

type atKey[K any] struct{ key K }

func (at *atKey[K]) Identity() string {
	keys, _ := sortkey.For[K]() // the key has been through it
	encoded, _ := keys.Append(nil, &at.key)
	return string(encoded)
}

func (at *atKey[K]) String() string { return fmt.Sprintf("key %.200q", fmt.Sprintf("%+v", at.key)) }
