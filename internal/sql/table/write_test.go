package table_test

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/table"
)

func TestCreate(t *testing.T) {
	pairs := declare(cache("a", "b"), col("a", of(column.Integer)), col("b", of(column.Varchar)), col("doc", of(column.JSON)))
	for _, c := range []struct {
		s                    *table.Schema
		columns, cells, want string
	}{
		{people(), "age name id", `[null, "Ann", 1]`, `1 {"id":1,"name":"Ann"}`},
		{people(), "_key name", `[1, "Ann"]`, `1 {"id":1,"name":"Ann"}`},
		{people(), "id _val", `[1, "{\"name\": \"Ann\", \"more\": 2}"]`, `1 {"name":"Ann","more":2}`},
		{people(), "id _val", `[1, "{\"id\": 2, \"name\": \"Ann\"}"]`, `"id" is 2`},
		{people(), "id _val", `[1, "{\"name\": 5}"]`, "does not fit VARCHAR"},
		{people(), "id _val name", `[1, "{}", "Ann"]`, "not both"},
		{people(), "id _val", `[1, null]`, "cannot be NULL"},
		{people(), "id _key name", `[1, 2, "Ann"]`, "cannot be both"},
		{people(), "name", `["Ann"]`, `give the column "id" a value`},
		{people(), "id name", `[null, "Ann"]`, "cannot be NULL"},
		{people(), "id", `[1]`, `"name" cannot be NULL`},
		{people(), "id name age", `[1, "Ann", 300]`, "does not fit"},
		{people(), "id name name", `[1, "Ann", "Bo"]`, "set twice"},
		{people(), "id name _generation", `[1, "Ann", 1]`, "cannot be set"},
		{people(), "id name", `[1, "` + strings.Repeat("a", limit.Record) + `"]`, "past the limit"},
		{pairs, "_key doc", `[["1", "x"], "[1.50]"]`, `1.x {"a":1,"b":"x","doc":[1.50]}`},
		{pairs, "_key", `[["01", "x"]]`, "cannot be the key"},
		{pairs, "_key", `[["1"]]`, "cannot be the key"},
		{pairs, "_key", `[["1", null]]`, "cannot be NULL"},
		{pairs, "a b doc", `[1, "x", "{"]`, "not valid JSON"},
		{infer(cache()), "_key _val", `["k", "5"]`, `k 5`},
		{infer(cache(), state("k", `"a"`)), "_key _val", `["k", "5"]`, `k "5"`},
		{infer(cache("id")).WithFields([]string{"ID", "n", "_val"}), "id n", `[1, [2]]`, `1 {"id":1,"n":[2]}`},
		{infer(cache("id")).WithFields([]string{"id"}), "id", `[1.5]`, "cannot be the key"},
	} {
		address, record, err := c.s.Create(find(c.s, c.columns), cells(c.cells))
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && address.Entry+" "+text(record) != c.want {
			t.Errorf("%s = %.80s gives %s %.80q, %v; want %s", c.columns, c.cells, address.Entry, record, err, c.want)
		}
	}
}

func TestUpdate(t *testing.T) {
	s := people()
	for _, c := range []struct{ record, columns, cells, want string }{
		{`{"Name": "Ann", "z": 1.50, "n": null}`, "age name", `[3, "Bo"]`, `{"Name":"Bo","z":1.50,"n":null,"age":3}`},
		{`{"AGE": 1, "age": 2}`, "age", `[3]`, `{"AGE":3}`},
		{`{"age": 1}`, "age home", `[null, null]`, `{}`},
		{`5`, "_val", `["{\"name\": \"Bo\"}"]`, `{"name":"Bo"}`},
		{`5`, "age", `[1]`, "no fields to set"},
		{`{}`, "name", `[null]`, "cannot be NULL"},
		{`{}`, "id", `[1]`, "cannot change"},
		{`{}`, "_key", `[1]`, "cannot change"},
		{`{}`, "_expires", `[1]`, "cannot be set"},
	} {
		record, err := s.Update(js(c.record), find(s, c.columns), cells(c.cells))
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && text(record) != c.want {
			t.Errorf("%s = %s in %s gives %q, %v; want %s", c.columns, c.cells, c.record, record, err, c.want)
		}
	}
}

func TestCreatedRecordsDecode(t *testing.T) {
	type order struct {
		ID    uuid.UUID `json:"id"`
		Day   time.Time `json:"day"`
		Price float64   `json:"price"`
	}
	want := order{uuid.NameSpaceDNS, time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC), 1.5}
	s := declare(cache("id"), col("id", of(column.UUID)), col("day", of(column.Date)), col("price", dec(5, 2)))
	address, record, err := s.Create([]int{0, 1, 2}, cells(`["`+want.ID.String()+`", "2020-01-02", 1.50]`))
	if got := must(codec.Unmarshal[order](must(record, err))); got != want || address != must(s.Cache.Address(want.ID)) {
		t.Errorf("got %v at %v, want %v", got, address, want)
	}
}

func TestCreateThenAppendGivesTheCellsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var columns []column.Column
		var values []codec.Raw
		for i := range rapid.IntRange(2, 6).Draw(t, "columns") {
			typ := drawType(t, 2)
			for i < 2 && !table.Keyable(typ) {
				typ = drawType(t, 0)
			}
			cell, ok := table.Fit(typ, drawValue(t, typ, i >= 2))
			if !ok {
				t.Fatalf("a value does not fit %s", typ)
			}
			columns, values = append(columns, col(fmt.Sprint("c", i), typ)), append(values, cell)
		}
		s := must(codec.Unmarshal[*table.Schema](raw(declare(cache("c1", "c0"), columns...))))
		all := everything(s)[:len(columns)]
		address, record, err := s.Create(all, values)
		if err != nil {
			t.Fatal(err)
		}
		row, misfits := s.Reader(all).Append(nil, 0, &cacheop.State{Key: address.Entry, Value: record})
		if want := raw(values); misfits != nil || !slices.Equal(row, want) {
			t.Fatalf("%s: got %s, %v; want %s", visible(s), text(row), misfits, text(want))
		}
	})
}

func mapped[T any](g *rapid.Generator[T]) *rapid.Generator[codec.Raw] { return rapid.Map(g, raw[T]) }

func matching(pattern string) *rapid.Generator[codec.Raw] {
	return rapid.Map(rapid.StringMatching(pattern), js)
}

var instants = rapid.Map(rapid.Int64Range(-9e18, 9e18), func(n int64) codec.Raw { return raw(time.Unix(0, n).UTC()) })

var scalars = []struct {
	t      column.Type
	values *rapid.Generator[codec.Raw]
}{
	{of(column.Boolean), mapped(rapid.Bool())},
	{of(column.TinyInt), mapped(rapid.Int8())},
	{of(column.BigInt), mapped(rapid.Int64())},
	{of(column.UBigInt), mapped(rapid.Uint64())},
	{of(column.HugeInt), rapid.Map(rapid.Int64(), func(n int64) codec.Raw { return js(new(big.Int).Lsh(big.NewInt(n), 64).String()) })},
	{of(column.Float), mapped(rapid.Float32())},
	{of(column.Double), mapped(rapid.Float64())},
	{dec(30, 4), matching(`-?[1-9][0-9]{0,25}\.[0-9]{1,4}`)},
	{of(column.Varchar), mapped(rapid.StringN(0, 40, -1))},
	{of(column.Blob), rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 40), func(b []byte) codec.Raw { return raw(append([]byte{}, b...)) })},
	{of(column.JSON), matching(`1\.50|"[a-z]{0,300}"|\[null\]|\{"a":\{\}\}`)},
	{of(column.Date), matching(`"([1-9][0-9]{3,5}-0[1-9]-1[0-9]( \(BC\))?|infinity)"`)},
	{of(column.Time), matching(`"1[0-9]:[0-5]0:0[0-9](\.[0-9]{1,6})?"`)},
	{of(column.Interval), matching(`"(-?[0-9]{1,3} months )?(-?[0-9] days )?-?[0-9]{2,5}:00:01"`)},
	{of(column.UUID), matching(`"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9A-F]{12}"`)},
	{of(column.Timestamp), instants},
	{of(column.TimestampNS), instants},
}

func drawType(t *rapid.T, depth int) column.Type {
	switch form := rapid.IntRange(0, 4).Draw(t, "form"); {
	case depth > 0 && form == 3:
		return listOf(drawType(t, depth-1))
	case depth > 0 && form == 4:
		return structOf(col("a", drawType(t, depth-1)), col("B", drawType(t, depth-1)))
	}
	return scalars[rapid.IntRange(0, len(scalars)-1).Draw(t, "scalar")].t
}

func drawValue(t *rapid.T, typ column.Type, nullable bool) codec.Raw {
	switch {
	case nullable && rapid.IntRange(0, 5).Draw(t, "null") == 5:
		return js("null")
	case typ.Kind == column.List:
		list := make([]codec.Raw, rapid.IntRange(0, 3).Draw(t, "length"))
		for i := range list {
			list[i] = drawValue(t, *typ.Elem, true)
		}
		return raw(list)
	case typ.Kind == column.Struct:
		fields := map[string]codec.Raw{}
		for _, f := range typ.Fields {
			fields[f.Name] = drawValue(t, f.Type, true)
		}
		return raw(fields)
	}
	for _, scalar := range scalars {
		if scalar.t.Kind == typ.Kind {
			return scalar.values.Draw(t, "value")
		}
	}
	panic(typ)
}
