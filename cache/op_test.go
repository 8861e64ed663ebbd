package cache

import (
	"slices"
	"testing"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/fieldop"
)

const sampleRecord = `{"n":1,"s":"b","l":[30,10,20],"m":{"a":3,"b":1,"c":2}}`

// applyToSample performs ops without a cluster, and returns the last result.
func applyToSample(t *testing.T, ops ...Op) Result {
	t.Helper()
	record, _ := codec.FromJSON[codec.Raw]([]byte(sampleRecord))
	var plain []fieldop.Op
	for _, o := range ops {
		plain = append(plain, o.op)
	}
	_, _, results, err := fieldop.Apply(record, plain)
	if err != nil {
		t.Fatal(err)
	}
	return Result{results[len(results)-1]}
}

func TestOpConstructors(t *testing.T) {
	l, m := List("l"), Map("m")
	for _, c := range []struct {
		op            Op
		result, field string // an empty field is not checked
	}{
		{Field("n"), `1`, `1`},
		{Set("n", nil), `null`, `null`},
		{Add("n", 0.5), `1.5`, `1.5`},
		{Append("s", "c"), `2`, `"bc"`},
		{Append("s", []byte(nil)), `1`, `"b"`},
		{Prepend("s", []byte("a")), `2`, `"ab"`},
		{l.Append(1), `4`, `[30,10,20,1]`},
		{l.Insert(-1, 1), `4`, `[30,10,1,20]`},
		{l.Set(0, "x"), `null`, `["x",10,20]`},
		{l.Increment(1, 5), `15`, `[30,15,20]`},
		{l.Pop(-1), `20`, `[30,10]`},
		{l.PopRange(0, 2), `[30,10]`, `[20]`},
		{l.Size(), `3`, ``},
		{l.Sort(), `null`, `[10,20,30]`},
		{l.SortDescending(), `null`, `[30,20,10]`},
		{l.Get(ByRank(-1)), `30`, ``},
		{l.Get(RankRange(-2, ToEnd)), `[20,30]`, ``},
		{l.Get(ValueRange(nil, 30)), `[10,20]`, ``},
		{l.Remove(ByValue(10.0)), `[10]`, `[30,20]`},
		{m.Put("d", 0), `4`, `{"a":3,"b":1,"c":2,"d":0}`},
		{m.Increment("b", 1), `2`, `{"a":3,"b":2,"c":2}`},
		{m.Size(), `3`, ``},
		{m.Get(KeyRange("c", nil)), `[{"key":"c","value":2}]`, ``},
		{m.Remove(ByKey("a")), `[{"key":"a","value":3}]`, `{"b":1,"c":2}`},
	} {
		if got := applyToSample(t, c.op).String(); got != c.result {
			t.Errorf("%s gave %s, want %s", c.op.op.Kind, got, c.result)
		}
		if got := applyToSample(t, c.op, Field(c.op.op.Field)).String(); c.field != "" && got != c.field {
			t.Errorf("%s left %s, want %s", c.op.op.Kind, got, c.field)
		}
	}
}

func TestResultAs(t *testing.T) {
	result := applyToSample(t, Map("m").Get(RankRange(0, 2)))
	got, err := ResultAs[[]MapEntry[string, int]](result)
	if want := []MapEntry[string, int]{{"b", 1}, {"c", 2}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if n, err := ResultAs[int](result); err == nil {
		t.Errorf("a list decoded as %d", n)
	}
}

func TestFilterConstructors(t *testing.T) {
	record, _ := codec.FromJSON[codec.Raw]([]byte(sampleRecord))
	for want, filters := range map[bool][]Filter{
		true: {
			{}, And(), Eq("m.a", 3), Ne("x", 1), Lt("n", 2), Le("n", 1), Gt("s", "a"), Ge("n", 1.0),
			In[uint8]("n", 1, 2), Exists("l"), Or(Eq("n", 0), Eq("n", 1)), Not(Exists("x")),
		},
		false: {Or(), Not(Filter{}), In[int]("n"), Lt("n", 1), Gt("n", 1), And(Eq("n", 1), Eq("s", "a"))},
	} {
		for _, f := range filters {
			if err := f.filter.Validate(); err != nil || f.filter.Match(record) != want {
				t.Errorf("%+v: want %t; error %v", f.filter, want, err)
			}
		}
	}
}

func TestUnencodableOperandIsKept(t *testing.T) {
	bad := make(chan int)
	for i, err := range []error{
		Set("a", bad).err, Map("m").Put(bad, 1).err, List("l").Get(ValueRange(bad, 1)).err,
		Not(And(Eq("a", bad), Eq("b", 1))).err,
	} {
		if err == nil {
			t.Errorf("case %d lost its error", i)
		}
	}
}
