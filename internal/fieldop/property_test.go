package fieldop

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/codec"
)

// Values come from small sets, so that they often meet.
var (
	names   = rapid.SampledFrom([]string{"a", "b", "c", "ab", "é"})
	numbers = rapid.SampledFrom([]any{
		int64(0), int64(1), int64(2), int64(-1), int64(200), 0.5, 1.0, 2.0, -1.5,
		int64(1<<53 + 1), float64(1 << 53), int64(math.MaxInt64), int64(math.MinInt64), float64(1 << 63), math.MaxFloat64,
	})
	scalars = rapid.OneOf(numbers, numbers, names.AsAny(), rapid.SampledFrom([]any{
		nil, true, false, "", []byte("a"), []byte("b"), time.Unix(1, 0).UTC(), time.Unix(1, 5).UTC(),
	}))
	values = rapid.OneOf(scalars, scalars, scalars,
		rapid.SliceOfN(scalars, 1, 2).AsAny(), rapid.MapOfN(names, scalars, 0, 2).AsAny())
	records = rapid.Custom(func(t *rapid.T) map[string]any {
		record := map[string]any{
			"list": append([]any{}, rapid.SliceOfN(values, 0, 18).Draw(t, "list")...),
			"map":  rapid.MapOf(names, values).Draw(t, "map"),
			"a":    values.Draw(t, "a"),
		}
		for _, name := range []string{"list", "map", "a"} {
			if rapid.IntRange(0, 4).Draw(t, "keep") == 4 {
				delete(record, name)
			}
		}
		return record
	})
)

func encode(t rapid.TB, v any) codec.Raw {
	t.Helper()
	raw, err := codec.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func encodeRecord(t rapid.TB, record map[string]any) []byte {
	if len(record) == 0 {
		return nil
	}
	return encode(t, record)
}

// same compares encodings, which tell 1 from 1.0 and a string from bytes.
func same(t rapid.TB, what string, got []byte, want any) {
	t.Helper()
	decoded, err := codec.Unmarshal[any](got)
	if err != nil || !bytes.Equal(encode(t, decoded), encode(t, want)) {
		t.Fatalf("%s is %#v (%v), want %#v", what, decoded, err, want)
	}
}

func sameRecord(t rapid.TB, got []byte, want map[string]any) {
	t.Helper()
	if (got == nil) != (len(want) == 0) {
		t.Fatalf("the record is %x, want %v", got, want)
	}
	if got != nil {
		same(t, "the record", got, want)
	}
}

// drawStep returns one operation for the model, and the same for Apply.
func drawStep(t *rapid.T) (step, Op) {
	kinds := slices.Sorted(maps.Keys(actions))
	kind := kinds[rapid.Uint32().Draw(t, "kind")%uint32(len(kinds))]
	usual := cmp.Or(kind.family(), "a")
	s := step{
		kind:  string(kind),
		field: rapid.SampledFrom([]string{usual, usual, usual, usual, usual, usual, "a", "list", "map"}).Draw(t, "field"),
		key:   names.Draw(t, "key"),
		value: values.Draw(t, "value"), from: values.Draw(t, "from"), to: values.Draw(t, "to"),
		at:         rapid.IntRange(-7, 7).Draw(t, "at"),
		count:      rapid.Ptr(rapid.SampledFrom([]int{0, 1, 2, 5, math.MaxInt}), true).Draw(t, "count"),
		descending: rapid.Bool().Draw(t, "descending"),
	}
	op := Op{Kind: kind, Field: s.field}
	for member, fill := range map[members]func(){
		hasKey: func() { op.Key = encode(t, s.key) }, hasValue: func() { op.Value = encode(t, s.value) },
		hasFrom: func() { op.From = encode(t, s.from) }, hasTo: func() { op.To = encode(t, s.to) },
		hasIndex: func() { op.Index = &s.at }, hasRank: func() { op.Rank = &s.at },
		hasCount: func() { op.Count = s.count }, hasDescending: func() { op.Descending = s.descending },
	} {
		if (actions[kind].needs|actions[kind].allows)&member != 0 {
			fill()
		}
	}
	sent, err := codec.Unmarshal[Op](encode(t, op))
	if err != nil {
		t.Fatal(err)
	}
	return s, sent
}

func TestApplyAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model := records.Draw(t, "record")
		record := encodeRecord(t, model)
		for range 30 {
			next, before := maps.Clone(model), bytes.Clone(record)
			var ops []Op
			var wanted []any
			var refusal error
			for range rapid.IntRange(1, 3).Draw(t, "operations") {
				s, op := drawStep(t)
				result, err := s.run(next)
				ops, wanted, refusal = append(ops, op), append(wanted, result), cmp.Or(refusal, err)
			}
			updated, changed, results, err := Apply(record, ops)
			if (err == nil) != (refusal == nil) {
				t.Fatalf("Apply gave the error %v, and the model %v", err, refusal)
			}
			for i, result := range results {
				same(t, string(ops[i].Kind), result, wanted[i])
				clear(result) // would show in the record, if it were an alias
			}
			if !bytes.Equal(record, before) {
				t.Fatal("the argument changed")
			}
			if err != nil {
				continue
			}
			sameRecord(t, updated, next)
			if changed == bytes.Equal(updated, record) || changed && !Writes(ops) {
				t.Fatalf("changed is %t for %x and %x; Writes is %t", changed, record, updated, Writes(ops))
			}
			model, record = next, updated
		}
	})
}

func TestMergeAndProjectAgreeWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fields := rapid.MapOf(names, rapid.OneOf(values, rapid.Just[any](nil)))
		model, changes := fields.Draw(t, "record"), fields.Draw(t, "changes")
		merged, err := Merge(encodeRecord(t, model), encode(t, changes))
		if err != nil {
			t.Fatal(err)
		}
		for name, v := range changes {
			if model[name] = v; v == nil {
				delete(model, name)
			}
		}
		sameRecord(t, merged, model)

		chosen := rapid.SliceOf(names).Draw(t, "chosen")
		projected, err := Project([]byte("x"), merged, chosen)
		if err != nil || projected[0] != 'x' {
			t.Fatalf("Project gave %x, %v", projected, err)
		}
		maps.DeleteFunc(model, func(name string, _ any) bool { return !slices.Contains(chosen, name) })
		same(t, "the projection", projected[1:], model)
	})
}

// drawFilter returns a filter, and what the model says of record.
func drawFilter(t *rapid.T, record map[string]any, depth int) (Filter, bool) {
	tests := []Test{Eq, Ne, Lt, Le, Gt, Ge, In, Exists, AllOf, AnyOf, NoneOf}
	f := Filter{Test: rapid.SampledFrom(tests[:8+min(3*depth, 3)]).Draw(t, "test")}
	if slices.Contains(tests[8:], f.Test) {
		verdicts := map[bool]int{}
		for range rapid.IntRange(0, 3).Draw(t, "filters") {
			inner, verdict := drawFilter(t, record, depth-1)
			f.Filters = append(f.Filters, inner)
			verdicts[verdict]++
		}
		return f, map[Test]bool{AllOf: verdicts[false] == 0, AnyOf: verdicts[true] > 0, NoneOf: verdicts[true] == 0}[f.Test]
	}
	f.Path = rapid.SampledFrom([]string{"a", "map", "b"}).Draw(t, "field")
	field := record[f.Path]
	if rapid.Bool().Draw(t, "nested") {
		inner, _ := field.(map[string]any)
		name := names.Draw(t, "name")
		f.Path, field = f.Path+"."+name, inner[name]
	}
	switch f.Test {
	case Exists:
		return f, field != nil
	case In:
		choices := append([]any{}, rapid.SliceOf(values).Draw(t, "choices")...)
		f.Value = encode(t, choices)
		return f, slices.ContainsFunc(choices, func(v any) bool { return modelCompare(field, v) == 0 })
	}
	operand := rapid.OneOf(values, rapid.Just(field)).Draw(t, "operand")
	f.Value = encode(t, operand)
	order, alike := modelCompare(field, operand), field != nil && modelClass(field) == modelClass(operand)
	return f, map[Test]bool{
		Eq: order == 0, Ne: order != 0,
		Lt: alike && order < 0, Le: alike && order <= 0, Gt: alike && order > 0, Ge: alike && order >= 0,
	}[f.Test]
}

func TestMatchAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record := records.Draw(t, "record")
		for range 20 {
			f, want := drawFilter(t, record, 2)
			sent, err := codec.Unmarshal[Filter](encode(t, f))
			if err := cmp.Or(err, sent.Validate()); err != nil || !reflect.DeepEqual(sent, f) {
				t.Fatalf("%+v arrived as %+v, %v", f, sent, err)
			}
			if got := sent.Match(encode(t, record)); got != want {
				t.Fatalf("%+v gave %t", f, got)
			}
		}
	})
}

func TestJSONNumbersCompareAsFractions(t *testing.T) {
	texts := rapid.StringMatching(`-?(0|1|10|900719925474099[23]|1844674407370955161[56])(\.[01]{1,2}(0{17}1)?)?([eE][-+]?[012])?`)
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(texts, 20, 20).Draw(t, "numbers")
		for _, a := range all {
			for _, b := range all {
				x, _ := new(big.Rat).SetString(a)
				y, _ := new(big.Rat).SetString(b)
				if got := compare(fromJSON(t, a), fromJSON(t, b)); got != x.Cmp(y) {
					t.Fatalf("%s against %s gave %d", a, b, got)
				}
			}
		}
	})
}
