package fieldop

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tinylib/msgp/msgp"
)

// A Selector names a way to choose items of a list or map.
type Selector string

// The selectors. Only maps have keys.
const (
	ByIndex      Selector = "index"
	ByIndexRange Selector = "index-range"
	ByRank       Selector = "rank"
	ByRankRange  Selector = "rank-range"
	ByKey        Selector = "key"
	ByKeyRange   Selector = "key-range"
	ByValue      Selector = "value"
	ByValueRange Selector = "value-range"
)

// An axis is what a selection looks at.
type axis uint8

const (
	indexAxis axis = iota
	rankAxis
	keyAxis
	valueAxis
)

// A selection is what a [Selector] stands for: a point or a range on an axis.
type selection struct {
	axis          axis
	ranged        bool
	needs, allows members
}

var selections = map[Selector]selection{
	ByIndex:      {axis: indexAxis, needs: hasIndex},
	ByIndexRange: {axis: indexAxis, ranged: true, needs: hasIndex, allows: hasCount},
	ByRank:       {axis: rankAxis, needs: hasRank},
	ByRankRange:  {axis: rankAxis, ranged: true, needs: hasRank, allows: hasCount},
	ByKey:        {axis: keyAxis, needs: hasKey},
	ByKeyRange:   {axis: keyAxis, ranged: true, allows: hasFrom | hasTo},
	ByValue:      {axis: valueAxis, needs: hasValue},
	ByValueRange: {axis: valueAxis, ranged: true, allows: hasFrom | hasTo},
}

// choose returns the indexes of the items that op selects, in their order along the axis.
func (s selection) choose(op *Op, items []item) ([]int, error) {
	indexes := make([]int, len(items))
	for i := range indexes {
		indexes[i] = i
	}
	switch s.axis {
	case indexAxis:
		return s.window(indexes, "index", *op.Index, op.Count)
	case rankAxis:
		return s.window(ranked(indexes, items), "rank", *op.Rank, op.Count)
	case keyAxis:
		return slices.DeleteFunc(indexes, func(i int) bool { return !s.admits(op, op.Key, items[i].key) }), nil
	}
	indexes = slices.DeleteFunc(indexes, func(i int) bool { return !s.admits(op, op.Value, items[i].value) })
	return ranked(indexes, items), nil
}

// ranked sorts indexes by the values of their items, and equal values by index.
func ranked(indexes []int, items []item) []int {
	slices.SortFunc(indexes, func(i, j int) int { return cmp.Or(compare(items[i].value, items[j].value), i-j) })
	return indexes
}

// window returns the one position at start, or the part of a range that overlaps indexes.
func (s selection) window(indexes []int, what string, start int, count *int) ([]int, error) {
	size := len(indexes)
	if !s.ranged {
		i, err := resolve(what, start, size)
		if err != nil {
			return nil, err
		}
		return indexes[i : i+1], nil
	}
	if start < 0 {
		start += size
	}
	indexes = indexes[min(max(start, 0), size):]
	if count == nil {
		return indexes, nil
	}
	inside := *count + min(start, 0) // what lies before the first item counts too
	return indexes[:min(max(inside, 0), len(indexes))], nil
}

// admits reports whether v is the point, or lies in op's range.
func (s selection) admits(op *Op, point, v value) bool {
	if !s.ranged {
		return compare(v, point) == 0
	}
	return (absent(op.From) || compare(v, op.From) >= 0) && (absent(op.To) || compare(v, op.To) < 0)
}

func (c collection) getter(s selection) action  { return c.selecting(s, false) }
func (c collection) remover(s selection) action { return c.selecting(s, true) }

// selecting returns the action that reports the items that s selects, and perhaps removes them.
func (c collection) selecting(s selection, remove bool) action {
	act := action{needs: s.needs, allows: s.allows, writes: remove}
	if c == dicts {
		act.needs |= hasField
	}
	act.run = func(op *Op, field value) (outcome, error) {
		items, err := c.items(field)
		if err != nil {
			return outcome{}, err
		}
		chosen, err := s.choose(op, items)
		if err != nil {
			return outcome{}, err
		}
		out := outcome{result: c.report(s, items, chosen)}
		if remove && len(chosen) > 0 {
			out.store = c.encode(without(items, chosen))
		}
		return out, nil
	}
	return act
}

// report encodes the chosen items. Those of a map are a list too, since a map has no order.
func (c collection) report(s selection, items []item, chosen []int) value {
	if c == lists && !s.ranged && s.axis != valueAxis {
		return bytes.Clone(items[chosen[0]].value)
	}
	result := msgp.AppendArrayHeader(nil, uint32(len(chosen)))
	for _, i := range chosen {
		if c == dicts {
			result = append(msgp.AppendString(msgp.AppendMapHeader(result, 2), "key"), items[i].key...)
			result = msgp.AppendString(result, "value")
		}
		result = append(result, items[i].value...)
	}
	return result
}

func without(items []item, chosen []int) []item {
	for _, i := range chosen {
		items[i].value = nil
	}
	return slices.DeleteFunc(items, func(it item) bool { return it.value == nil })
}
