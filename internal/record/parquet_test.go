package record

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/output"
)

var asRecords = input.Options{Records: true}

func parquetOf[T any](t testing.TB, rows ...T) string {
	t.Helper()
	var file strings.Builder
	if err := output.Write(&file, output.Of(rows), output.Options{Format: output.Parquet}); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func parquetOfJSON(t *testing.T, texts ...string) string {
	t.Helper()
	rows := make([]codec.Raw, len(texts))
	for i, text := range texts {
		var err error
		if rows[i], err = codec.FromJSON[codec.Raw]([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return parquetOf(t, rows...)
}

type cell[T any] struct {
	V T `json:"v"`
}

func TestParquetColumns(t *testing.T) {
	type place struct{ ZipCode int }
	type customer struct {
		FullName string
		Homes    []place
		Work     *place
		Age      *int
		Visits   int `json:",omitempty"`
	}
	file := parquetOfJSON(t,
		`{"extra":1,"homes":[{"zip_code":7}],"Full Name":"Ann","work.zip-code":8,"visits":2}`,
		`{"homes":null,"visits":null}`)
	expect(t, file, asRecords, customer{"Ann", []place{{7}}, &place{8}, nil, 2}, customer{})
	refuse[cell[int]](t, file, asRecords, `in:1: no column for field "v"; the file has "extra", "homes"`)
	refuse[cell[*int]](t, file, asRecords, "in:1: no column matches any field")
	refuse[struct{ Homes []cell[int] }](t, file, asRecords, `in:1: no column for field "homes.v"; column "homes" has "zip_code"`)
	refuse[struct{ Extra int }](t, file, asRecords, `in:2: column "extra" is null; to allow that, use *int in place of int`)
	refuse[place](t, parquetOfJSON(t, `{"zip_code":1,"zip code":2}`), asRecords, "in:1: columns 1 and 2 are both")
	refuse[string](t, file, asRecords, "in:1: a Parquet file has columns, not lines")
}

func TestParquetNulls(t *testing.T) {
	file := parquetOfJSON(t, `{"v":null}`)
	expect(t, file, asRecords, cell[string]{})
	expect(t, file, asRecords, cell[*time.Time]{})
	expect(t, file, asRecords, map[string]any{"v": nil})
	const want = `in:1: column "v" is null`
	refuse[cell[bool]](t, file, asRecords, want)
	refuse[cell[time.Time]](t, file, asRecords, want)
	refuse[cell[cell[int]]](t, file, asRecords, want)
	refuse[cell[[]float64]](t, parquetOfJSON(t, `{"v":[1,null]}`), asRecords, want)
	refuse[map[string]int](t, file, asRecords, want)
}

func TestParquetDecimals(t *testing.T) {
	file := parquetOfJSON(t, `{"v":12.00}`, `{"v":0.10}`)
	expect(t, file, asRecords, cell[float64]{12}, cell[float64]{0.1})
	expect(t, file, asRecords, cell[string]{"12.00"}, cell[string]{"0.10"})
	expect(t, file, asRecords, cell[*big.Rat]{big.NewRat(12, 1)}, cell[*big.Rat]{big.NewRat(1, 10)})
	refuse[cell[int]](t, file, asRecords, "in:2: field v: expected a whole number, got 0.10")
	expect(t, parquetOfJSON(t, `{"v":1.100000000000000000}`), asRecords, cell[float64]{1.1})

	const long = "1234567890.123456780"
	file = parquetOfJSON(t, `{"v":`+long+`}`)
	expect(t, file, asRecords, cell[json.Number]{long})
	refuse[cell[float64]](t, file, asRecords, `in:1: column "v" (float64): `+long+" has more digits than a float64 holds")
	refuse[cell[float32]](t, file, asRecords, `in:1: column "v" (float32): `+long+" has more digits than a float32 holds")
	refuse[any](t, file, asRecords, "in:1: the row (interface {}): "+long+" has more digits")
}

func TestParquetOutputReadsBack(t *testing.T) {
	type tree struct {
		Name     string `json:",omitempty"`
		Children []tree
		Counts   map[string]int
		Wait     time.Duration
		At       time.Time
	}
	type entry struct {
		Key   [2]int `json:"key"`
		Value tree   `json:"value"`
	}
	rows := []entry{
		{[2]int{1, 2}, tree{Counts: map[string]int{"a": 1}, At: time.Unix(1e9, 1).UTC()}},
		{[2]int{3, 4}, tree{"root", []tree{{Name: "leaf", Children: []tree{}}}, map[string]int{"b": 2}, time.Second, time.Time{}}},
	}
	expect(t, parquetOf(t, rows...), asRecords, rows...)
	expect(t, parquetOf(t, "a", ""), input.Options{}.For(true), "a", "")
	expect(t, parquetOf(t, cell[string]{"01:02:03.5"}), asRecords, cell[time.Duration]{3723500 * time.Millisecond})
}

func BenchmarkParquet(b *testing.B) {
	type sale struct {
		ID    int64
		City  string
		Price float64
		Paid  bool
		At    time.Time
	}
	rows := make([]sale, 100_000)
	for i := range rows {
		rows[i] = sale{int64(i), "Copenhagen", float64(i) / 100, i%3 == 0, time.Unix(1.7e9+int64(i), 0).UTC()}
	}
	s, err := store(parquetOf(b, rows...), asRecords)
	if err != nil {
		b.Fatal(err)
	}
	r, err := NewReader[sale]()
	for data := []byte(s.text); b.Loop(); {
		for _, block := range s.Blocks {
			if err == nil {
				err = r.Read(&s.Span, block, data[block.Offset:][:block.Size], func(sale) error { return nil })
			}
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.N*len(rows))/b.Elapsed().Seconds(), "rows/s")
}
