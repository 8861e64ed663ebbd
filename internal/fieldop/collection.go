package fieldop

import (
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

// An item is an entry of a map, or an element of a list, which has no key.
type item struct{ key, value value }

// A collection is a kind of field that holds items.
type collection codec.Kind

const (
	lists = collection(codec.List)
	dicts = collection(codec.Map)
)

// open returns the number of items in a field, and their encodings. An absent field has none.
func (c collection) open(field value) (count int, body []byte, err error) {
	t, body := head(field)
	if t.Kind != codec.Kind(c) && t.Kind != codec.Nil {
		return 0, nil, mismatch("the stored value", t, classOf(codec.Kind(c)).String())
	}
	return t.Len(), body, nil
}

// items returns the items of a field in the order of their indexes, which for a map is key order.
func (c collection) items(field value) ([]item, error) {
	count, body, err := c.open(field)
	items := make([]item, 0, count+1) // with room to insert one
	if c == dicts {
		items = appendEntries(items, count, body)
		sortByKey(items)
		return items, err
	}
	items = items[:count]
	for i := range items {
		items[i].value, body = cut(body)
	}
	return items, err
}

func (c collection) encode(items []item) value {
	if c == dicts {
		return encodeMap(items)
	}
	return appendItems(msgp.AppendArrayHeader(nil, uint32(len(items))), items)
}

func (c collection) size(_ *Op, field value) (outcome, error) {
	count, _, err := c.open(field)
	return outcome{result: integer(count)}, err
}

// An editor changes the items of a collection, which it may do in place.
type editor func(op *Op, items []item) (edited []item, result value, err error)

func (c collection) edit(change editor) func(*Op, value) (outcome, error) {
	return func(op *Op, field value) (outcome, error) {
		items, err := c.items(field)
		if err != nil {
			return outcome{}, err
		}
		items, result, err := change(op, items)
		if err != nil || len(items) == 0 {
			return outcome{result: result}, err
		}
		return outcome{c.encode(items), result}, nil
	}
}

func cutEntry(src []byte) (entry item, rest []byte) {
	entry.key, rest = cut(src)
	entry.value, rest = cut(rest)
	return entry, rest
}

func appendEntries(entries []item, count int, body []byte) []item {
	for range count {
		var entry item
		entry, body = cutEntry(body)
		entries = append(entries, entry)
	}
	return entries
}

func sortByKey(entries []item) {
	slices.SortStableFunc(entries, func(a, b item) int { return compare(a.key, b.key) })
}

func encodeMap(entries []item) value {
	return appendItems(msgp.AppendMapHeader(nil, uint32(len(entries))), entries)
}

func appendItems(dst []byte, items []item) []byte {
	size := 0
	for _, it := range items {
		size += len(it.key) + len(it.value)
	}
	dst = slices.Grow(dst, size)
	for _, it := range items {
		dst = append(append(dst, it.key...), it.value...)
	}
	return dst
}

// resolve turns an index or rank that may count from the end into one of 0 to size-1.
func resolve(what string, position, size int) (int, error) {
	if position < -size || position >= size {
		return 0, fmt.Errorf("%s %d is out of range: the size is %d", what, position, size)
	}
	if position < 0 {
		position += size
	}
	return position, nil
}
