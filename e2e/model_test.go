package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/grid/grid/cache"
)

// A modelRecord is a record as the manual describes it. One without fields does not exist.
type modelRecord struct {
	fields     map[string]int64
	generation uint64
	expires    bool
}

type model struct {
	*rapid.T
	cache   *cache.Cache[map[string]int64]
	records map[int]modelRecord
	prefix  int
	highest map[int]uint64 // generation that each key has had
}

func agreesWithModel(t *testing.T, g *grid) {
	c := newCache[map[string]int64](t, g, "model", cache.Config{Key: []string{"case", "key"}, Affinity: "case"})
	cases := 0
	rapid.Check(t, func(t *rapid.T) {
		cases++
		m := &model{T: t, cache: c, prefix: cases, records: map[int]modelRecord{}, highest: map[int]uint64{}}
		for range rapid.IntRange(1, 30).Draw(t, "steps") {
			key := m.upTo(2)
			m.write(key)
			m.read(key)
		}
		m.scan()
	})
}

func (m *model) upTo(n int) int { return rapid.IntRange(0, n).Draw(m.T, "n") }

// conditions draws options, with the error that they should cause and whether the record then expires.
func (m *model) conditions(old modelRecord) (opts []cache.Option, refusal error, expires bool) {
	refuse := func(refused bool, err error) {
		if refused && refusal == nil {
			refusal = err
		}
	}
	switch generation := old.generation + uint64(m.upTo(1)); m.upTo(7) {
	case 0:
		opts = append(opts, cache.IfExists())
		refuse(old.fields == nil, cache.ErrNotFound)
	case 1:
		opts = append(opts, cache.IfAbsent())
		refuse(old.fields != nil, cache.ErrExists)
	case 2:
		opts = append(opts, cache.IfGeneration(generation))
		refuse(generation != old.generation, cache.ErrConflict)
	case 3:
		opts = append(opts, cache.IfGenerationBelow(generation))
		refuse(generation <= old.generation, cache.ErrConflict)
	}
	switch m.upTo(3) {
	case 0:
		opts, expires = append(opts, cache.TTL(time.Hour)), true
	case 1:
		opts, expires = append(opts, cache.KeepTTL()), old.expires
	case 2:
		opts = append(opts, cache.NeverExpire())
	}
	return opts, refusal, expires
}

func (m *model) write(k int) {
	ctx, key, old := m.Context(), []int{m.prefix, k}, m.records[k]
	opts, refusal, expires := m.conditions(old)
	field, n := fmt.Sprint("f", m.upTo(1)), int64(m.upTo(9))
	fields := map[string]int64{}
	maps.Copy(fields, old.fields)

	var err error
	switch m.upTo(5) {
	case 0:
		fields = map[string]int64{field: n}
		_, err = m.cache.Put(ctx, key, fields, opts...)
	case 1:
		fields[field] = n
		_, err = m.cache.Merge(ctx, key, cache.Fields{field: n}, opts...)
	case 2:
		delete(fields, field)
		_, err = m.cache.Merge(ctx, key, cache.Fields{field: nil}, opts...)
	case 3:
		fields[field] += n
		_, err = m.cache.Operate(ctx, key, []cache.Op{cache.Add(field, n)}, opts...)
	case 4:
		fields = nil
		_, err = m.cache.Delete(ctx, key, opts...)
	case 5:
		if _, err = m.cache.Touch(ctx, key, opts...); old.fields == nil {
			refusal = cache.ErrNotFound
		}
	}
	switch {
	case !errors.Is(err, refusal):
		m.Fatalf("got %v, want %v", err, refusal)
	case refusal == nil && len(fields) == 0:
		delete(m.records, k)
	case refusal == nil:
		m.records[k] = modelRecord{fields: fields, expires: expires} // read learns the generation
	}
}

func (m *model) read(k int) {
	want := m.records[k]
	prefer := rapid.SampledFrom([]string{"", "_only_nodes:a", "_only_nodes:b", "any text"}).Draw(m.T, "prefer")
	got, err := m.cache.GetRecord(m.Context(), []int{m.prefix, k}, cache.Prefer(prefer))
	if want.fields == nil {
		if !errors.Is(err, cache.ErrNotFound) {
			m.Fatalf("got %v, %v; want no record", got, err)
		}
		return
	}
	if err == nil && want.generation == 0 && got.Generation <= m.highest[k] {
		m.Fatalf("the generation went from %d to %d", m.highest[k], got.Generation)
	}
	want.generation = cmp.Or(want.generation, got.Generation)
	if err != nil || !maps.Equal(got.Value, want.fields) || got.Generation != want.generation || got.Expires.IsZero() == want.expires {
		m.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
	m.records[k], m.highest[k] = want, want.generation
}

func (m *model) scan() {
	got, want := map[string]map[string]int64{}, map[string]map[string]int64{}
	for record, err := range m.cache.Group(m.Context(), m.prefix, cache.Prefer("_only_nodes:c")) {
		if err != nil {
			m.Fatal(err)
		}
		got[record.Key[1]] = record.Value
	}
	for k, record := range m.records {
		want[fmt.Sprint(k)] = record.fields
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		m.Fatalf("scanned %v, want %v", got, want)
	}
}
