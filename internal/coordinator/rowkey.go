package coordinator

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
)

// A rowKey is the parts of a row's key and, if it is a struct, their names.
type rowKey struct {
	parts affinity.Key
	names []string
}

func asRecord(row []byte, format block.Format, fields []string) (key rowKey, value []byte, err error) {
	if format == block.Pairs {
		pair, err := codec.Unmarshal[struct{ Key, Value codec.Raw }](row)
		if err == nil {
			key, err = keyOf(pair.Key, fields)
		}
		return key, pair.Value, err
	}
	if len(fields) == 0 {
		return key, nil, errors.New("the rows have no key; create the cache with --key to name their key fields")
	}
	key, err = keyFromFields(row, fields)
	return key, row, err
}

// keyOf takes a struct's fields by name if the cache's key has those names, and otherwise in order.
func keyOf(raw codec.Raw, fields []string) (key rowKey, err error) {
	var token codec.Token
	rest, err := token.Read(raw)
	if err != nil || token.Kind != codec.Map {
		value, err := codec.Unmarshal[any](raw)
		if err == nil {
			key.parts, err = affinity.KeyOf(value)
		}
		return key, err
	}
	for range token.Len() {
		var name codec.Token
		if rest, err = name.Read(rest); err == nil {
			rest, err = codec.Skip(rest)
		}
		if err != nil {
			return key, err
		}
		key.names = append(key.names, string(name.Data))
	}
	if len(fields) == len(key.names) && !slices.ContainsFunc(fields, func(f string) bool { return indexFold(key.names, f) < 0 }) {
		return keyFromFields(raw, fields)
	}
	return keyFromFields(raw, key.names)
}

func keyFromFields(row []byte, fields []string) (key rowKey, err error) {
	members, err := codec.Unmarshal[map[string]codec.Raw](row)
	if err != nil {
		return key, err
	}
	names := slices.Sorted(maps.Keys(members))
	parts := make([]any, len(fields))
	for i, field := range fields {
		at := indexFold(names, field)
		if at < 0 {
			return key, fmt.Errorf("it has no field %q for the key", field)
		}
		if parts[i], err = codec.Unmarshal[any](members[names[at]]); err != nil {
			return key, err
		}
	}
	key.parts, err = affinity.KeyOf(parts)
	key.names = fields
	return key, err
}

// indexFold prefers an exact match to one in another letter case.
func indexFold(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
