package fieldop

import (
	"slices"

	"github.com/grid/grid/internal/codec"
)

func listAppend(op *Op, items []item) ([]item, value, error) {
	return append(items, item{value: op.Value}), integer(len(items) + 1), nil
}

func listInsert(op *Op, items []item) ([]item, value, error) {
	if *op.Index == len(items) {
		return listAppend(op, items)
	}
	i, err := resolve("index", *op.Index, len(items))
	if err != nil {
		return nil, nil, err
	}
	return slices.Insert(items, i, item{value: op.Value}), integer(len(items) + 1), nil
}

func listSet(op *Op, items []item) ([]item, value, error) {
	i, err := resolve("index", *op.Index, len(items))
	if err != nil {
		return nil, nil, err
	}
	items[i].value = op.Value
	return items, null(), nil
}

func listIncrement(op *Op, items []item) ([]item, value, error) {
	i, err := resolve("index", *op.Index, len(items))
	if err != nil {
		return nil, nil, err
	}
	items[i].value, err = sum(items[i].value, op.Value)
	return items, items[i].value, err
}

func listSort(op *Op, items []item) ([]item, value, error) {
	direction := 1
	if op.Descending {
		direction = -1
	}
	slices.SortStableFunc(items, func(a, b item) int { return direction * compare(a.value, b.value) })
	return items, null(), nil
}

func mapPut(op *Op, entries []item) ([]item, value, error) {
	entries, i, err := reach(entries, op.Key)
	if err != nil {
		return nil, nil, err
	}
	entries[i].value = op.Value
	return entries, integer(len(entries)), nil
}

func mapIncrement(op *Op, entries []item) ([]item, value, error) {
	entries, i, err := reach(entries, op.Key)
	if err != nil {
		return nil, nil, err
	}
	entries[i].value, err = sum(entries[i].value, op.Value)
	return entries, entries[i].value, err
}

// reach returns the index of key among sorted entries, to which it adds the key if need be.
func reach(entries []item, key value) ([]item, int, error) {
	if t, _ := head(key); t.Kind == codec.Nil || isCollection(key) {
		return nil, 0, mismatch("the key", t, "a string, number or other scalar")
	}
	i, found := slices.BinarySearchFunc(entries, key, func(e item, key value) int { return compare(e.key, key) })
	if !found {
		entries = slices.Insert(entries, i, item{key: key})
	}
	return entries, i, nil
}
