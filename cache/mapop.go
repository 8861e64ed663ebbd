package cache

import "github.com/grid/grid/internal/fieldop"

// A MapField makes operations on a field that holds a map. A missing field is an empty map.
type MapField struct{ name string }

// Map names a field that holds a map.
func Map(field string) MapField { return MapField{field} }

// Put stores value under key, which must be a scalar. The result is the new size.
func (m MapField) Put(key, value any) Op {
	return newOp(fieldop.MapPut, m.name).withKey(key).withValue(value)
}

// Increment adds to the value under key, as [Add] does to a field. The result is the new value.
func (m MapField) Increment(key, amount any) Op {
	return newOp(fieldop.MapIncrement, m.name).withKey(key).withValue(amount)
}

// Size gives the number of entries.
func (m MapField) Size() Op { return newOp(fieldop.MapSize, m.name) }

// Get reads the selected entries. The result is a list of [MapEntry], in the selector's order.
func (m MapField) Get(s Selector) Op { return s.complete(fieldop.MapGet, m.name) }

// Remove removes the selected entries. The result is that of [MapField.Get].
func (m MapField) Remove(s Selector) Op { return s.complete(fieldop.MapRemove, m.name) }

// A MapEntry is an element of the result of [MapField.Get] or [MapField.Remove]:
//
//	scores, err := cache.ResultAs[[]cache.MapEntry[string, int]](result)
type MapEntry[K, V any] struct {
	Key   K `json:"key"`
	Value V `json:"value"`
}

// ByKey selects the entry of a map with that key, if there is one.
func ByKey(key any) Selector { return Selector{fieldop.ByKey, Op{}.withKey(key)} }

// KeyRange selects the entries of a map with from <= key < to, in key order.
// Nil leaves an end open.
func KeyRange(from, to any) Selector { return between(fieldop.ByKeyRange, from, to) }
