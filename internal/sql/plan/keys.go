package plan

import (
	"slices"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/table"
)

// maxKeys is how many keys are worth naming one by one.
const maxKeys = 10_000

// namesKeys reports whether the conditions give values for every part of the key.
func (l *leaf) namesKeys() bool {
	return !slices.ContainsFunc(allParts(l.schema), func(part int) bool { return l.conditionOn(l.schema, part) == nil })
}

func allParts(schema *table.Schema) []int {
	parts := make([]int, schema.Parts())
	for i := range parts {
		parts[i] = i
	}
	return parts
}

func (s *Scan) conditionOn(schema *table.Schema, part int) *Condition {
	for i, c := range s.Conditions {
		if own, ok := schema.Part(c.Column); ok && own == part && c.Op == OneOf {
			return &s.Conditions[i]
		}
	}
	return nil
}

// Keys returns the only keys that the scan needs, each once, if it can tell.
func (s *Scan) Keys(schema *table.Schema, args map[string]codec.Raw) ([]affinity.Key, bool) {
	return s.combine(schema, allParts(schema), args)
}

// Partitions returns those of the given partitions that the scan needs.
func (s *Scan) Partitions(schema *table.Schema, args map[string]codec.Raw, among []int) []int {
	keys, ok := s.combine(schema, schema.AffinityParts(), args)
	if !ok {
		return among
	}
	needed := make([]bool, schema.Cache.Partitions())
	for _, key := range keys {
		needed[key.Partition(len(needed))] = true
	}
	return slices.DeleteFunc(slices.Clone(among), func(partition int) bool { return !needed[partition] })
}

// combine returns every combination of the values that some parts of the key may have.
func (s *Scan) combine(schema *table.Schema, parts []int, args map[string]codec.Raw) ([]affinity.Key, bool) {
	keys := []affinity.Key{nil}
	for _, part := range parts {
		c := s.conditionOn(schema, part)
		if c == nil {
			return nil, false
		}
		texts, ok := c.Texts(schema, args)
		if !ok || len(keys)*len(texts) > maxKeys {
			return nil, false
		}
		longer := make([]affinity.Key, 0, len(keys)*len(texts))
		for _, key := range keys {
			for _, text := range texts {
				longer = append(longer, append(slices.Clip(key), text))
			}
		}
		keys = longer
	}
	return keys, true
}

// Texts returns the condition's values as sorted parts of keys, if a cell equals one of the values
// exactly when its own text is among those.
func (c *Condition) Texts(schema *table.Schema, args map[string]codec.Raw) (texts []string, ok bool) {
	texts = make([]string, len(c.Values))
	for i, value := range c.Values {
		if texts[i], ok = table.KeyText(schema.Columns[c.Column].Type, value.Of(args)); !ok {
			return nil, false
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts), true
}
