package fieldop

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"
)

// The model works on decoded values: nil, bool, int64, float64, time.Time, string, []byte,
// []any and map[string]any. It is written from the manual, and shares no code with the package.

var errModel = errors.New("the model refuses")

// A step is an operation as the model sees it.
type step struct {
	kind, field     string
	key             string
	value, from, to any
	at              int
	count           *int
	descending      bool
}

func modelClass(v any) int {
	switch v.(type) {
	case nil:
		return 0
	case bool:
		return 1
	case int64, float64:
		return 2
	case time.Time:
		return 3
	case string:
		return 4
	case []byte:
		return 5
	case []any:
		return 6
	}
	return 7
}

func exact(number any) *big.Float {
	if n, ok := number.(int64); ok {
		return new(big.Float).SetInt64(n)
	}
	return big.NewFloat(number.(float64))
}

func modelCompare(a, b any) int {
	if order := cmp.Compare(modelClass(a), modelClass(b)); order != 0 {
		return order
	}
	switch a := a.(type) {
	case bool:
		rank := map[any]int{false: 0, true: 1}
		return rank[a] - rank[b]
	case int64, float64:
		return exact(a).Cmp(exact(b))
	case time.Time:
		return a.Compare(b.(time.Time))
	case string:
		return strings.Compare(a, b.(string))
	case []byte:
		return slices.Compare(a, b.([]byte))
	case []any:
		return slices.CompareFunc(a, b.([]any), modelCompare)
	case map[string]any:
		flat := func(m map[string]any) []any {
			list := []any{int64(len(m))}
			for _, key := range slices.Sorted(maps.Keys(m)) {
				list = append(list, key, m[key])
			}
			return list
		}
		return modelCompare(flat(a), flat(b.(map[string]any)))
	}
	return 0
}

func modelSum(a, b any) (any, error) {
	if a == nil {
		a = int64(0)
	}
	if modelClass(a) != 2 || modelClass(b) != 2 {
		return nil, errModel
	}
	x, xWhole := a.(int64)
	y, yWhole := b.(int64)
	if xWhole && yWhole {
		if total := new(big.Int).Add(big.NewInt(x), big.NewInt(y)); total.IsInt64() {
			return total.Int64(), nil
		}
		return nil, errModel
	}
	f, _ := exact(a).Float64()
	g, _ := exact(b).Float64()
	if math.IsInf(f+g, 0) {
		return nil, errModel
	}
	return f + g, nil
}

// run performs s on record, which it changes.
func (s step) run(record map[string]any) (result any, err error) {
	old := record[s.field]
	var stored any
	switch family, verb, _ := strings.Cut(s.kind, "-"); family {
	case "get":
		return old, nil
	case "set":
		stored = s.value
	case "add":
		stored, err = modelSum(old, s.value)
		result = stored
	case "append", "prepend":
		stored, result, err = s.onText(old)
	case "list":
		list, ok := old.([]any)
		if !ok && old != nil {
			return nil, errModel
		}
		if stored, result, err = s.onList(verb, slices.Clone(list)); old == nil && err == nil && len(stored.([]any)) == 0 {
			return result, nil
		}
	case "map":
		m, ok := old.(map[string]any)
		if !ok && old != nil {
			return nil, errModel
		}
		clone := map[string]any{}
		maps.Copy(clone, m)
		if result, err = s.onMap(verb, clone); old == nil && err == nil && len(clone) == 0 {
			return result, nil
		}
		stored = clone
	}
	if record[s.field] = stored; stored == nil {
		delete(record, s.field)
	}
	return result, err
}

func (s step) onText(old any) (stored, result any, err error) {
	if old == nil {
		old = map[int]any{4: "", 5: []byte{}}[modelClass(s.value)]
	}
	var parts []string
	for _, v := range []any{old, s.value} {
		switch v := v.(type) {
		case string:
			parts = append(parts, v)
		case []byte:
			parts = append(parts, string(v))
		default:
			return nil, nil, errModel
		}
	}
	if s.kind == "prepend" {
		slices.Reverse(parts)
	}
	text := strings.Join(parts, "")
	if _, ok := old.(string); ok {
		return text, int64(len(text)), nil
	}
	return []byte(text), int64(len(text)), nil
}

func (s step) onList(verb string, list []any) (stored, result any, err error) {
	at := s.at
	if at < 0 {
		at += len(list)
	}
	switch inside := 0 <= at && at < len(list); {
	case verb == "size":
		return list, int64(len(list)), nil
	case verb == "append":
		return append(list, s.value), int64(len(list) + 1), nil
	case verb == "sort" && s.descending:
		slices.SortStableFunc(list, func(a, b any) int { return modelCompare(b, a) })
		return list, nil, nil
	case verb == "sort":
		slices.SortStableFunc(list, modelCompare)
		return list, nil, nil
	case verb == "insert" && (inside || s.at == len(list)):
		return slices.Insert(list, at, s.value), int64(len(list) + 1), nil
	case verb == "set" && inside:
		list[at] = s.value
		return list, nil, nil
	case verb == "increment" && inside:
		list[at], err = modelSum(list[at], s.value)
		return list, list[at], err
	case verb == "insert" || verb == "set" || verb == "increment":
		return nil, nil, errModel
	}
	action, by, _ := strings.Cut(strings.Replace(verb, "pop", "remove-by-index", 1), "-by-")
	chosen, err := s.choose(by, nil, list)
	values, kept := []any{}, []any{}
	for _, i := range chosen {
		values = append(values, list[i])
	}
	for i, v := range list {
		if action == "get" || !slices.Contains(chosen, i) {
			kept = append(kept, v)
		}
	}
	if err == nil && (by == "index" || by == "rank") {
		return kept, values[0], nil
	}
	return kept, values, err
}

func (s step) onMap(verb string, m map[string]any) (result any, err error) {
	switch verb {
	case "size":
		return int64(len(m)), nil
	case "put":
		m[s.key] = s.value
		return int64(len(m)), nil
	case "increment":
		m[s.key], err = modelSum(m[s.key], s.value)
		return m[s.key], err
	}
	action, by, _ := strings.Cut(verb, "-by-")
	keys, values, entries := slices.Sorted(maps.Keys(m)), []any{}, []any{}
	for _, key := range keys {
		values = append(values, m[key])
	}
	chosen, err := s.choose(by, keys, values)
	for _, i := range chosen {
		entries = append(entries, map[string]any{"key": keys[i], "value": values[i]})
		if action == "remove" {
			delete(m, keys[i])
		}
	}
	return entries, err
}

// choose asks of each item in turn whether it is selected.
func (s step) choose(by string, keys []string, values []any) (chosen []int, err error) {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	if strings.HasPrefix(by, "rank") || strings.HasPrefix(by, "value") {
		slices.SortStableFunc(order, func(i, j int) int { return modelCompare(values[i], values[j]) })
	}
	for position, i := range order {
		if s.at < 0 {
			position -= len(values)
		}
		var selected bool
		switch by {
		case "index", "rank":
			selected = position == s.at
		case "index-range", "rank-range":
			selected = position >= s.at && (s.count == nil || position-s.at < *s.count)
		case "key":
			selected = keys[i] == s.key
		case "key-range":
			selected = s.spans(keys[i])
		case "value":
			selected = modelCompare(values[i], s.value) == 0
		case "value-range":
			selected = s.spans(values[i])
		}
		if selected {
			chosen = append(chosen, i)
		}
	}
	if len(chosen) == 0 && (by == "index" || by == "rank") {
		return nil, errModel
	}
	return chosen, nil
}

func (s step) spans(v any) bool {
	return modelCompare(v, s.from) >= 0 && (s.to == nil || modelCompare(v, s.to) < 0)
}
