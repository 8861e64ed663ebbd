// Package fieldop reads, changes and filters a stored record without decoding it.
//
// A record is one msgpack value: usually a map of fields, sometimes a scalar or a list.
// Everything here is a pure function, and keeps these promises:
//
//   - Operations, filters and records may come from anywhere. None can crash the process, and
//     no operation turns a well-formed record into one that is not.
//   - No argument is changed or retained.
//   - A field that an operation does not touch keeps its bytes and its place.
//   - A field that holds nil is as good as absent.
//   - Sorting, selecting and filtering share one total order over all values.
package fieldop

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
)

var (
	errNeedsField   = errors.New("the record has fields, so name one")
	errLargeResults = fmt.Errorf("the results exceed %d MiB", limit.Value>>20)
)

// Apply performs ops on record in order, all or nothing, and returns one result for each.
// A nil record is an absent one, and so is a nil updated. If the operations leave the bytes as
// they were, changed is false and updated is record itself. Results never alias record.
func Apply(record []byte, ops []Op) (updated []byte, changed bool, results []codec.Raw, err error) {
	if err := checkRecord(record); err != nil {
		return nil, false, nil, err
	}
	updated, results = record, make([]codec.Raw, len(ops))
	size := 0
	for i := range ops {
		op := &ops[i]
		updated, results[i], err = op.apply(updated)
		if size += len(results[i]); size > limit.Value {
			err = errLargeResults
		}
		if err != nil {
			return nil, false, nil, op.blame(i, err)
		}
	}
	if bytes.Equal(updated, record) {
		return record, false, results, nil
	}
	return updated, true, results, nil
}

// Writes reports whether any of ops can change a record.
func Writes(ops []Op) bool {
	return slices.ContainsFunc(ops, func(op Op) bool { return actions[op.Kind].writes })
}

func (op *Op) apply(record []byte) (updated []byte, result codec.Raw, err error) {
	act, err := op.action()
	if err != nil {
		return nil, nil, err
	}
	at, err := locate(record, op.Field)
	if err != nil {
		return nil, nil, err
	}
	out, err := act.run(op, at.value)
	if err != nil {
		return nil, nil, err
	}
	if out.store == nil {
		return record, out.result, nil
	}
	updated = at.replace(out.store)
	if isCollection(op.Value) { // it is shallow enough alone, but perhaps not where it now lies
		_, err = codec.Skip(updated)
	}
	return updated, out.result, err
}

// blame names the operation at index i as the source of err.
func (op *Op) blame(i int, err error) error {
	if op.Field == "" {
		return fmt.Errorf("operation %d (%s): %w", i+1, op.Kind, err)
	}
	return fmt.Errorf("operation %d (%s), field %q: %w", i+1, op.Kind, op.Field, err)
}
