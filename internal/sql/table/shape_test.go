package table_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/table"
)

// wide returns the JSON of a map with so many fields, all of one value.
func wide(from, count int, value string) string {
	fields := make([]string, count)
	for i := range fields {
		fields[i] = fmt.Sprintf(`"f%d": %s`, from+i, value)
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func TestInferredTypes(t *testing.T) {
	now := at("2020-01-02T03:04:05Z")
	for _, c := range []struct {
		values []codec.Raw
		want   string
	}{
		{cells(`[true, null]`), "BOOLEAN"},
		{cells(`[null]`), "VARCHAR"},
		{cells(`[1, 9007199254740993]`), "BIGINT"},
		{cells(`[-1, 18446744073709551615, 99999999999999999999]`), "HUGEINT"},
		{cells(`[1, 1.5, 2.50]`), "DOUBLE"},
		{[]codec.Raw{raw(float32(0.1))}, "FLOAT"},
		{cells(`[9007199254740993, 0.5]`), "DECIMAL(38,1)"},
		{cells(`[100, 0.12345678901234567891]`), "DECIMAL(38,20)"},
		{cells(`[1e999]`), "JSON"},
		{cells(`[1, 2, "a"]`), "BIGINT"},
		{cells(`[1, "a", "b"]`), "VARCHAR"},
		{[]codec.Raw{raw([]byte{1})}, "BLOB"},
		{cells(`["2020-01-02T03:04:05+01:00"]`), "VARCHAR"},
		{append(cells(`["2020-01-02T03:04:05+01:00", "2020-01-02T03:04:05+01:00"]`), now), "TIMESTAMPTZ"},
		{cells(`[[], [[1], null]]`), "BIGINT[][]"},
		{cells(`[[]]`), "VARCHAR[]"},
		{cells(`[[1, "a"]]`), "JSON[]"},
		{cells(`[{"b": 1, "a": 1}, {"a": "x"}]`), "STRUCT(b BIGINT, a JSON)"},
		{cells(`[{}]`), "JSON"},
		{cells(`[{"a": 1, "A": 2}]`), "JSON"},
		{cells(`[{"": 1}]`), "JSON"},
		{[]codec.Raw{raw(map[int]int{1: 2})}, "JSON"},
		{cells(`[{"a": 1, "b": ` + wide(0, 65, "1") + `}]`), "STRUCT(a BIGINT, b JSON)"},
		{cells("[" + strings.Repeat("[", 20) + strings.Repeat("]", 21)), "JSON" + strings.Repeat("[]", 7)},
	} {
		var records []cacheop.State
		for _, value := range c.values {
			records = append(records, cacheop.State{Key: "1", Value: x(value)})
		}
		if got := visible(infer(cache(), records...)); got != "x "+c.want {
			t.Errorf("%.80s give %s, want %s", text(raw(c.values)), got, c.want)
		}
	}
}

func TestInferredColumns(t *testing.T) {
	type records = []cacheop.State
	for _, c := range []struct {
		info    *cacheop.Info
		records records
		want    string
	}{
		{cache(), nil, "_key VARCHAR, _val JSON"},
		{cache(), records{state("1", `"a"`)}, "_key BIGINT, _val VARCHAR"},
		{cache(), records{state("1", `"a"`), state("02", `1`)}, "_key VARCHAR, _val JSON"},
		{cache("a", "b"), records{state("1.x", `[1]`)}, "a BIGINT, b VARCHAR, _val JSON"},
		{cache("id"), records{state("1", `{"z": 1, "ID": "1", "a": 1}`)}, "z BIGINT, id VARCHAR, a BIGINT"},
		{cache("id"), records{state("1", `{"z": 1}`)}, "id BIGINT, z BIGINT"},
		{cache(), records{state("1", `{"n": 1}`), state("2", `{"N": 1}`), state("3", `{"n": 1.5}`)}, "n DOUBLE"},
		{cache(), records{state("1", `{"_VAL": 1, "": 1, "\u0000": 1, "a": 1}`)}, "a BIGINT"},
		{cache(), records{state("1", wide(0, 1000, "1")), state("2", `{"a": 1}`)}, "_key BIGINT, _val JSON"},
	} {
		s := infer(c.info, c.records...)
		if got := visible(s); got != c.want {
			t.Errorf("got %.200s, want %s", got, c.want)
		}
		for _, record := range c.records {
			if !s.Covers(&record) {
				t.Errorf("%s does not cover %.80s", c.want, text(record.Value))
			}
		}
	}
}

func TestWhatASchemaDoesNotCover(t *testing.T) {
	s := infer(cache(), state("1", `{"a": 1, "s": {"b": 1}}`))
	for _, record := range []cacheop.State{
		state("k", `{"a": 1}`), state("1", `{"a": 1.5}`), state("1", `{"c": null}`), state("1", `{"s": {"c": 1}}`), state("1", `5`),
	} {
		if s.Covers(&record) || !people().Covers(&record) {
			t.Errorf("wrong about %s: %s", record.Key, text(record.Value))
		}
	}
}

func TestFingerprint(t *testing.T) {
	cleared := cache()
	cleared.Content, cleared.Table.Indexes = "new", []cacheop.Index{{Name: "i"}}
	want := infer(cache(), state("1", `{"a": 1}`)).Fingerprint()
	if infer(cleared, state("2", `{"a": 2}`)).Fingerprint() != want || infer(cache(), state("1", `{"a": 1.5}`)).Fingerprint() == want {
		t.Error("the fingerprint does not follow the columns alone")
	}
}

func drawJSON(t *rapid.T, depth int) string {
	switch form := rapid.IntRange(0, 5).Draw(t, "form"); {
	case depth > 0 && form == 0:
		return "[" + drawJSON(t, depth-1) + "," + drawJSON(t, depth-1) + "]"
	case depth > 0 && form < 4:
		name := rapid.SampledFrom([]string{"a", "A", "b", "c", "id", ""})
		return fmt.Sprintf("{%q: %s, %q: %s}", name.Draw(t, "name"), drawJSON(t, depth-1), name.Draw(t, "name"), drawJSON(t, depth-1))
	}
	return rapid.SampledFrom([]string{`1`, `0.5`, `9007199254740993`, `0.12345678901234567891`, `"a"`, `null`, `true`, `[]`, `{}`}).Draw(t, "scalar")
}

var anyRecord = rapid.Custom(func(t *rapid.T) cacheop.State {
	return state(rapid.SampledFrom([]string{"1", "2", "k"}).Draw(t, "entry"), drawJSON(t, 4))
})

// heavyRecord comes near the bounds of a shape, so that a few together pass them.
var heavyRecord = rapid.Custom(func(t *rapid.T) cacheop.State {
	value := "1"
	for range rapid.IntRange(1, 3).Draw(t, "depth") {
		most := 60 / (1 + len(value)/60)
		value = wide(rapid.IntRange(0, 40).Draw(t, "from"), rapid.IntRange(1, max(1, most)).Draw(t, "count"), value)
	}
	return state("1", `{"x": {"y": `+value+`}}`)
})

// scattered counts records in some order and in several shapes, which travel and are merged.
func scattered(t *rapid.T, info *cacheop.Info, records []cacheop.State) *table.Shape {
	var parts [3]table.Shape
	for _, record := range rapid.Permutation(records).Draw(t, "order") {
		parts[rapid.IntRange(0, len(parts)-1).Draw(t, "part")].Add(info, &record)
	}
	var sum table.Shape
	for _, part := range parts {
		sum.Merge(must(codec.Unmarshal[*table.Shape](raw(part))))
	}
	return &sum
}

func TestOrderDoesNotChangeTheSchema(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		info, records := cache("id"), rapid.SliceOfN(rapid.OneOf(anyRecord, heavyRecord), 0, 8).Draw(t, "records")
		if got, want := table.New(info, scattered(t, info, records)), infer(info, records...); got.Fingerprint() != want.Fingerprint() {
			t.Fatalf("got %s, want %s", visible(got), visible(want))
		}
	})
}

func TestRemoveUndoesAdd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		info, kept, gone := cache("id"), rapid.SliceOf(anyRecord).Draw(t, "kept"), rapid.SliceOf(anyRecord).Draw(t, "gone")
		shape := scattered(t, info, slices.Concat(kept, gone))
		var before table.Shape
		before.Merge(shape)
		for _, record := range gone {
			shape.Remove(info, &record)
		}
		if got, want := table.New(info, shape), infer(info, kept...); got.Fingerprint() != want.Fingerprint() {
			t.Fatalf("got %s, want %s", visible(got), visible(want))
		}
		if table.New(info, &before).Fingerprint() != infer(info, slices.Concat(kept, gone)...).Fingerprint() {
			t.Fatal("a merged shape changed along with its source")
		}
	})
}

func TestAFullShapeEmptiesWithItsRecords(t *testing.T) {
	info, small, big := cache(), state("1", `{"a": 1}`), state("2", wide(0, 1001, "1"))
	var shape table.Shape
	shape.Add(info, &big)
	shape.Remove(info, &big)
	shape.Add(info, &small)
	if got := visible(table.New(info, &shape)); got != "a BIGINT" {
		t.Errorf("got %s", got)
	}
}

func TestUniformRecordsFitTheirSchema(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := drawType(t, 3)
		if typ.Kind == column.JSON { // its values are of mixed kinds, which only nested ones may be
			typ = listOf(typ)
		}
		records := make([]cacheop.State, rapid.IntRange(1, 6).Draw(t, "records"))
		for i := range records {
			records[i] = cacheop.State{Key: fmt.Sprint(i), Value: x(drawValue(t, typ, true))}
		}
		s := infer(cache(), records...)
		for _, record := range records {
			if _, misfits := s.Reader(everything(s)).Append(nil, 0, &record); misfits != nil || !s.Covers(&record) {
				t.Fatalf("%s does not cover %s: %v", visible(s), text(record.Value), misfits)
			}
		}
	})
}
