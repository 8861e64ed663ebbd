package task

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/sortkey"
	"github.com/grid/grid/internal/step"
)

func runMap[Rec, K, V any](
	a *step.Attempt, j protocol.ReadJob, mapper func(context.Context, Rec, func(K, V)) error, combine func(V, V) V,
) (protocol.MapOutput, error) {
	output := protocol.MapOutput{File: j.Desk.Output, Right: j.Right}
	sorter, err := shuffle.NewSorter[K](output.File, j.Desk.Budget, combine)
	if err != nil {
		return output, err
	}
	defer sorter.Close()

	if output.Rejects, err = mapInto(sorter, a, j, mapper); err == nil {
		output.Sorted, err = sorter.Finish()
	}
	if err == nil && j.Partitions > 0 {
		output.Confined, err = confined[K](a, j, output.MapFile())
	}
	if errors.Is(err, shuffle.ErrBadPair) {
		err = step.Permanent(err)
	}
	return output, err
}

func mapInto[Rec, K, V any](
	sorter *shuffle.Sorter[K, V], a *step.Attempt, j protocol.ReadJob, mapper func(context.Context, Rec, func(K, V)) error,
) (protocol.Rejects, error) {
	if j.MaxBad > 0 {
		held := sorter.Draft()
		emit := held.Emit
		return sift(a, j, held, func(rec Rec) error { return mapper(a, rec, emit) })
	}
	emit := sorter.Emitter()
	return protocol.Rejects{}, readRecords(a, j, nil, func(rec Rec) error {
		if err := mapper(a, rec, emit); err != nil {
			return err
		}
		return sorter.Err()
	})
}

// confined reports whether all keys that a mapper has emitted belong to the partition that it read.
// If that holds for all partitions, no key is in two, whatever the mapper does.
func confined[K any](a *step.Attempt, j protocol.ReadJob, file protocol.MapFile) (bool, error) {
	extents, err := file.Locate(shuffle.Range{})
	if err != nil {
		return false, err
	}
	stray := errors.New("the key is of another partition")
	in := shuffle.Input{Extents: extents, Budget: j.Desk.Budget, TempDir: j.Desk.Temp}
	err = shuffle.Reduce(a, in, nil, func(key K, _ iter.Seq[struct{}]) error {
		if k, err := affinity.KeyOf(key); err != nil || k.Partition(j.Partitions) != j.Cache.Partition {
			return stray
		}
		return nil
	})
	if errors.Is(err, stray) {
		return false, nil
	}
	return err == nil, err
}

// A reduction is a reducer's job, and the attempt's position while a key is being worked on.
type reduction[K, Row any] struct {
	attempt *step.Attempt
	input   shuffle.Input
	rows    *rowWriter[Row]
	emit    func(Row)
	key     K
}

func reduceStep[K, Row any](output rowOutput[Row], reduce func(*reduction[K, Row]) error) step.Func {
	return eraseOwn(func(a *step.Attempt, j protocol.ReduceJob) (protocol.Part, error) {
		return output.write(j.Desk.Output, func(rows *rowWriter[Row]) error {
			return reduce(&reduction[K, Row]{attempt: a, input: j.Input(), rows: rows, emit: rows.emit})
		})
	})
}

func (r *reduction[K, Row]) begin(key K) { r.key, r.attempt.At = key, r }

// end takes the reducer's error. After a failure, the position stays.
func (r *reduction[K, Row]) end(err error) error {
	if err == nil {
		if err = r.rows.err; err == nil {
			r.attempt.At = nil
		}
	}
	return err
}

func (r *reduction[K, Row]) Identity() string {
	keys, _ := sortkey.For[K]() // the key has been through it
	encoded, _ := keys.Append(nil, &r.key)
	return string(encoded)
}

func (r *reduction[K, Row]) String() string {
	return fmt.Sprintf("key %.200q", fmt.Sprintf("%+v", r.key))
}
