package fieldop

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
)

// fromJSON encodes text, which is empty for an absent record.
func fromJSON(t rapid.TB, text string) codec.Raw {
	t.Helper()
	if text == "" {
		return nil
	}
	raw, err := codec.FromJSON[codec.Raw]([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func toJSON(v []byte) string {
	text, _, _ := codec.AppendJSON(nil, v)
	return string(text)
}

// operate returns "results => record", or the error.
func operate(record []byte, opsJSON string) string {
	ops, err := ParseOps([]byte(opsJSON))
	if err != nil {
		return err.Error()
	}
	updated, _, results, err := Apply(record, ops)
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	for _, result := range results {
		fmt.Fprintf(&text, "%s ", toJSON(result))
	}
	return text.String() + "=> " + toJSON(updated)
}

var transcripts = []struct{ name, record, ops, want string }{
	{"map by rank", `{"m":{"a":90,"b":50,"c":10}}`,
		`[{"op":"map-put","field":"m","key":"b","value":100},{"op":"map-increment","field":"m","key":"c","value":100},
		  {"op":"map-get-by-rank-range","field":"m","rank":0}]`,
		`3 110 [{"key":"a","value":90},{"key":"b","value":100},{"key":"c","value":110}] => {"m":{"a":90,"b":100,"c":110}}`},
	{"list by rank", `{"l":[0,1,2]}`,
		`[{"op":"list-get-by-rank-range","field":"l","rank":0},{"op":"list-increment","field":"l","index":0,"value":1},
		  {"op":"list-insert","field":"l","index":0,"value":3}]`,
		`[0,1,2] 1 4 => {"l":[3,1,1,2]}`},
	{"other fields stay", `{"z":1.50,"n":1,"a":null}`, `{"op":"add","field":"n","value":0.50}`, `1.5 => {"z":1.50,"n":1.5,"a":null}`},
	{"map index is key order", `{"m":{"b":1,"a":2}}`, `{"op":"map-get-by-index","field":"m","index":0}`,
		`[{"key":"a","value":2}] => {"m":{"b":1,"a":2}}`},
	{"numeric keys", ``, `[{"op":"map-put","field":"m","key":10,"value":1},{"op":"map-put","field":"m","key":9,"value":2},
		{"op":"map-put","field":"m","key":10.0,"value":3}]`, `1 2 2 => {"m":{"9":2,"10":3}}`},
	{"last field", `{"a":1}`, `{"op":"set","field":"a","value":null}`, `null => `},
	{"bare number", `41`, `{"op":"add","value":1}`, `42 => 42`},
	{"bare list", ``, `{"op":"list-append","value":1}`, `1 => [1]`},
	{"extreme range", `[1,2]`, `{"op":"list-get-by-index-range","index":-9223372036854775808,"count":9223372036854775807}`, `[1] => [1,2]`},
	{"unsigned", `18446744073709551615`, `{"op":"add","value":-1}`, `18446744073709551614 => 18446744073709551614`},

	{"unsigned overflow", `18446744073709551615`, `{"op":"add","value":1}`, `operation 1 (add): the sum overflows 64 bits`},
	{"long integer", `123456789012345678901`, `{"op":"add","value":1}`,
		`operation 1 (add): the integer 123456789012345678901 does not fit in 64 bits`},
	{"wrong kind", `{"a":"x"}`, `[{"op":"get","field":"a"},{"op":"add","field":"a","value":1}]`,
		`operation 2 (add), field "a": the stored value is a string, not a number`},
	{"out of range", `{"l":[1]}`, `{"op":"list-pop","field":"l","index":-2}`,
		`operation 1 (list-pop), field "l": index -2 is out of range: the size is 1`},
	{"forgotten field", `{"a":1}`, `{"op":"set","value":1}`, `operation 1 (set): the record has fields, so name one`},
	{"no fields", `1`, `{"op":"get","field":"a"}`, `operation 1 (get), field "a": the record is a number, which has no fields`},
	{"list as key", ``, `{"op":"map-put","field":"m","key":[],"value":1}`,
		`operation 1 (map-put), field "m": the key is a list, not a string, number or other scalar`},
	{"unknown kind", ``, `{"op":"incr"}`, `operation 1 (incr): "op" must be one of add, append, get, prepend, set, list-..., map-...`},
	{"missing member", ``, `{"op":"list-set","value":1}`, `operation 1 (list-set): it needs "index"`},
	{"stray member", ``, `{"op":"list-get-by-rank","index":1}`,
		`operation 1 (list-get-by-rank): "index" does not apply; it takes "field", "rank"`},
	{"negative count", ``, `{"op":"list-pop-range","index":0,"count":-1}`, `operation 1 (list-pop-range): the count is negative`},
	{"none", ``, `[]`, `expected at least one operation, such as {"op":"add","field":"n","value":1}`},
}

func TestTranscripts(t *testing.T) {
	for _, c := range transcripts {
		if got := operate(fromJSON(t, c.record), c.ops); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestMisspelledMemberListsTheChoices(t *testing.T) {
	if got := operate(nil, `{"op":"get","feild":"a"}`); !strings.Contains(got, "feild") || !strings.Contains(got, "descending") {
		t.Error(got)
	}
}

func TestRecordCannotGrowTooDeep(t *testing.T) {
	deep := append(bytes.Repeat([]byte{0x91}, limit.Depth), 0)
	if err := check(deep); err != nil {
		t.Fatal(err)
	}
	if _, _, _, err := Apply(nil, []Op{{Kind: Set, Field: "a", Value: deep}}); err == nil {
		t.Error("stored a record that cannot be read")
	}
}

func TestMergeKeepsOrder(t *testing.T) {
	merged, err := Merge(fromJSON(t, `{"z":1.50,"y":2,"x":null,"w":4}`), fromJSON(t, `{"a":0,"w":null,"y":3}`))
	if want := `{"z":1.50,"y":3,"x":null,"a":0}`; err != nil || toJSON(merged) != want {
		t.Errorf("got %s, %v; want %s", toJSON(merged), err, want)
	}
	for _, pair := range [][2]string{{`1`, `{"a":1}`}, {`{"a":1}`, `[1]`}} {
		if _, err := Merge(fromJSON(t, pair[0]), fromJSON(t, pair[1])); err == nil {
			t.Errorf("merged %s into %s", pair[1], pair[0])
		}
	}
}

func TestOrder(t *testing.T) {
	j := func(text string) value { return fromJSON(t, text) }
	ascending := [][]value{ // each row holds equal values
		{j(`null`)}, {j(`false`)}, {j(`true`)},
		{encode(t, math.NaN())}, {encode(t, math.Inf(-1))}, {j(`-1e999999999`)},
		{j(`0`), j(`-0`), j(`0.00`), encode(t, math.Copysign(0, -1))}, {j(`1e-999`)},
		{j(`1.1`), j(`1.10`)}, {j(`1.5`), encode(t, float32(1.5))},
		{encode(t, math.MaxInt64)}, {encode(t, float64(1<<63)), encode(t, uint64(1<<63))},
		{encode(t, uint64(math.MaxUint64))}, {encode(t, float64(1<<64)), j(`18446744073709551616`)},
		{j(`1e998`)}, {j(`1e99999999999999999999`)}, {encode(t, math.Inf(1))},
		{encode(t, noon), encode(t, noonInIndia), j(`"2024-03-01T11:00:00-01:00"`), j(`"2024-03-01T12:17:30+00:17:30"`)},
		{j(`"2024-03-01T12:00:00.5Z"`)},
		{j(`""`)}, {j(`"2024-03-01T12:00:00"`)}, {j(`"2024-03-01T12:00:00Zulu"`)}, {j(`"a"`)}, {encode(t, []byte("a"))},
		{j(`[]`)}, {j(`[1]`), j(`[1.0]`)}, {j(`[1,0]`)}, {j(`[2]`)},
		{j(`{"z":1}`)}, {j(`{"a":1,"b":2}`), j(`{"b":2,"a":1}`)},
	}
	for i, xs := range ascending {
		for k, ys := range ascending {
			for _, x := range xs {
				for _, y := range ys {
					if got := compare(x, y); got != min(max(i-k, -1), 1) {
						t.Errorf("%s against %s gave %d", toJSON(x), toJSON(y), got)
					}
				}
			}
		}
	}
}

func FuzzApply(f *testing.F) {
	for _, c := range transcripts {
		ops, _ := decodeOps([]byte(c.ops))
		f.Add([]byte(fromJSON(f, c.record)), []byte(encode(f, ops)))
	}
	f.Fuzz(func(t *testing.T, record, message []byte) {
		if len(record) == 0 {
			record = nil
		}
		before := bytes.Clone(record)
		ops, _ := codec.Unmarshal[[]Op](message)
		ops = append(ops, Op{Kind: Set, Field: "raw", Value: message})
		for _, ops := range [][]Op{ops[:len(ops)-1], ops[len(ops)-1:]} {
			updated, _, results, _ := Apply(record, ops)
			for _, v := range append(results, updated) {
				if v != nil && check(v) != nil {
					t.Fatalf("Apply made %x", v)
				}
			}
		}
		if merged, _ := Merge(record, message); checkRecord(merged) != nil {
			t.Fatalf("Merge made %x", merged)
		}
		if projected, _ := Project(nil, record, []string{"a", "m"}); checkRecord(projected) != nil {
			t.Fatalf("Project made %x", projected)
		}
		eq, ne := Filter{Test: Eq, Path: "m.a", Value: message}, Filter{Test: Ne, Path: "m.a", Value: message}
		if eq.Match(record) == ne.Match(record) || compare(record, message) != -compare(message, record) {
			t.Fatal("a comparison contradicts its opposite")
		}
		if !bytes.Equal(record, before) {
			t.Fatal("the argument changed")
		}
	})
}

func BenchmarkAdd(b *testing.B) {
	record := []byte(fromJSON(b, `{"name":"visits","n":0,"owner":"Ann"}`))
	ops := []Op{{Kind: Add, Field: "n", Value: integer(1)}}
	b.ReportAllocs()
	for b.Loop() {
		record, _, _, _ = Apply(record, ops)
	}
	if want := fmt.Sprintf(`{"name":"visits","n":%d,"owner":"Ann"}`, b.N); toJSON(record) != want {
		b.Fatalf("got %s, want %s", toJSON(record), want)
	}
}
