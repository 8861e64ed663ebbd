package cache

import (
	"math"

	"github.com/grid/grid/internal/fieldop"
)

// A ListField makes operations on a field that holds a list. A missing field is an empty list.
// A negative index counts from the end, and an index out of range is an error.
type ListField struct{ name string }

// List names a field that holds a list.
func List(field string) ListField { return ListField{field} }

// Append adds value at the end. The result is the new size.
func (l ListField) Append(value any) Op { return newOp(fieldop.ListAppend, l.name).withValue(value) }

// Insert puts value before the element at index, or at the end if index is the size.
// The result is the new size.
func (l ListField) Insert(index int, value any) Op {
	return newOp(fieldop.ListInsert, l.name).withIndex(index).withValue(value)
}

// Set replaces the element at index. The result is nil.
func (l ListField) Set(index int, value any) Op {
	return newOp(fieldop.ListSet, l.name).withIndex(index).withValue(value)
}

// Increment adds to the element at index, as [Add] does to a field. The result is the new value.
func (l ListField) Increment(index int, amount any) Op {
	return newOp(fieldop.ListIncrement, l.name).withIndex(index).withValue(amount)
}

// Pop removes the element at index, which is the result.
func (l ListField) Pop(index int) Op { return l.Remove(ByIndex(index)) }

// PopRange removes up to count elements from index on. The result is a list of them.
func (l ListField) PopRange(index, count int) Op { return l.Remove(IndexRange(index, count)) }

// Size gives the number of elements.
func (l ListField) Size() Op { return newOp(fieldop.ListSize, l.name) }

// Sort puts the smallest element first; equal ones keep their order. The result is nil.
func (l ListField) Sort() Op { return newOp(fieldop.ListSort, l.name) }

// SortDescending is like [ListField.Sort], but puts the largest first.
func (l ListField) SortDescending() Op {
	o := l.Sort()
	o.op.Descending = true
	return o
}

// Get reads the selected elements. The result is one element for [ByIndex] and [ByRank],
// and otherwise a list.
func (l ListField) Get(s Selector) Op { return s.complete(fieldop.ListGet, l.name) }

// Remove removes the selected elements. The result is that of [ListField.Get].
func (l ListField) Remove(s Selector) Op { return s.complete(fieldop.ListRemove, l.name) }

// A Selector chooses elements of a list or entries of a map.
//
// An index is a position in a list, or in a map's key order. A rank is a position in value
// order: 0 is the smallest and -1 the largest. Numbers compare by value, whatever their type.
// A single index or rank that is out of range is an error, whereas a range is clipped.
type Selector struct {
	by       fieldop.Selector
	operands Op
}

// ToEnd is the count of a range that takes everything from its start on.
const ToEnd = math.MaxInt

// ByIndex selects the item at index.
func ByIndex(index int) Selector { return Selector{fieldop.ByIndex, Op{}.withIndex(index)} }

// IndexRange selects up to count items from index on.
func IndexRange(index, count int) Selector {
	return Selector{fieldop.ByIndexRange, Op{op: fieldop.Op{Index: &index, Count: countOf(count)}}}
}

// ByRank selects the item of that rank.
func ByRank(rank int) Selector { return Selector{fieldop.ByRank, Op{op: fieldop.Op{Rank: &rank}}} }

// RankRange selects up to count items from rank on, in value order.
// RankRange(-3, ToEnd) is the three largest.
func RankRange(rank, count int) Selector {
	return Selector{fieldop.ByRankRange, Op{op: fieldop.Op{Rank: &rank, Count: countOf(count)}}}
}

// ByValue selects every item that equals value.
func ByValue(value any) Selector { return Selector{fieldop.ByValue, Op{}.withValue(value)} }

// ValueRange selects the items with from <= value < to, in value order. Nil leaves an end open.
func ValueRange(from, to any) Selector { return between(fieldop.ByValueRange, from, to) }

func between(by fieldop.Selector, from, to any) Selector {
	var o Op
	o.op.From = o.encode(from)
	o.op.To = o.encode(to)
	return Selector{by, o}
}

func countOf(count int) *int {
	if count == ToEnd {
		return nil
	}
	return &count
}

func (s Selector) complete(kind fieldop.Kind, field string) Op {
	o := s.operands
	o.op.Kind, o.op.Field = kind.By(s.by), field
	return o
}
