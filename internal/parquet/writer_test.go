package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/tinylib/msgp/msgp"
	"pgregory.net/rapid"

	"github.com/grid/grid/internal/codec"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func encode[T any](t fataler, values ...T) (rows []byte) {
	t.Helper()
	for _, v := range values {
		row, err := codec.Marshal(v)
		check(t, err)
		rows = append(rows, row...)
	}
	return rows
}

// fromJSON encodes values that are separated by spaces.
func fromJSON(t fataler, text string) (rows []byte) {
	t.Helper()
	for value := range strings.FieldsSeq(text) {
		row, err := codec.FromJSON[codec.Raw]([]byte(value))
		check(t, err)
		rows = append(rows, row...)
	}
	return rows
}

func toJSON(t fataler, rows []byte) string {
	t.Helper()
	var text []byte
	for len(rows) > 0 {
		var err error
		text, rows, err = codec.AppendJSON(append(text, ' '), rows)
		check(t, err)
	}
	return strings.TrimPrefix(string(text), " ")
}

func write(rows []byte, pageSize, groupSize int) (_ []byte, err error) {
	var survey Survey
	for rest := rows; len(rest) > 0; {
		if rest, err = survey.Add(rest); err != nil {
			return nil, err
		}
	}
	var file bytes.Buffer
	w, err := newWriter(&file, &survey, pageSize, groupSize)
	if err != nil {
		return nil, err
	}
	for len(rows) > 0 && err == nil {
		if rows, err = w.Add(rows); err == nil {
			err = w.Spill()
		}
	}
	if err == nil {
		err = w.Close()
	}
	return file.Bytes(), err
}

func fileOf(t fataler, rows []byte) []byte {
	t.Helper()
	file, err := write(rows, targetPageSize, targetGroupSize)
	check(t, err)
	return file
}

func read(file []byte) (rows []byte, err error) {
	r, err := NewReader(bytes.NewReader(file), int64(len(file)))
	for err == nil {
		rows, err = r.Append(rows)
	}
	if errors.Is(err, io.EOF) {
		return rows, nil
	}
	return nil, err
}

func rowsOf(t fataler, file []byte) []byte {
	t.Helper()
	rows, err := read(file)
	check(t, err)
	return rows
}

// A valueGenerator appends values that one column can hold.
type valueGenerator func(t *rapid.T, dst []byte) []byte

func scalars[T any](g *rapid.Generator[T]) valueGenerator {
	return func(t *rapid.T, dst []byte) []byte { return append(dst, encode(t, g.Draw(t, "value"))...) }
}

var scalarGenerators = []valueGenerator{
	scalars(rapid.Int64()), scalars(rapid.Uint64()), scalars(rapid.Float32()), scalars(rapid.Float64()),
	scalars(rapid.Bool()), scalars(rapid.String()), scalars(rapid.SliceOf(rapid.Byte())),
	scalars(rapid.Map(rapid.Int64Range(-9e18, 9e18), func(n int64) time.Time { return time.Unix(0, n).UTC() })),
	scalars(rapid.Map(rapid.Int64Range(-9e18, 9e18), func(n int64) time.Time { return time.UnixMicro(n).UTC() })),
	func(t *rapid.T, dst []byte) []byte {
		return codec.AppendDecimal(dst, []byte(rapid.StringMatching(`-?[1-9][0-9]{0,50}\.[0-9]{3}|-?0\.00[1-9]`).Draw(t, "decimal")))
	},
}

func nullable(value valueGenerator) valueGenerator {
	return func(t *rapid.T, dst []byte) []byte {
		if rapid.IntRange(0, 4).Draw(t, "null") == 4 {
			return msgp.AppendNil(dst)
		}
		return value(t, dst)
	}
}

func drawType(t *rapid.T, depth int) valueGenerator {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case depth == 0 || kind == 3:
		return scalarGenerators[rapid.IntRange(0, len(scalarGenerators)-1).Draw(t, "scalar")]
	case kind == 0:
		fields := make([]valueGenerator, rapid.IntRange(0, 4).Draw(t, "fields"))
		for i := range fields {
			fields[i] = nullable(drawType(t, depth-1))
		}
		return objects(fields)
	default:
		return collections(nullable(drawType(t, depth-1)), kind == 1)
	}
}

func objects(fields []valueGenerator) valueGenerator {
	return func(t *rapid.T, dst []byte) []byte {
		dst = msgp.AppendMapHeader(dst, uint32(len(fields)))
		for i, field := range fields {
			dst = field(t, msgp.AppendString(dst, fmt.Sprint("f", len(fields)-i)))
		}
		return dst
	}
}

func collections(element valueGenerator, keyed bool) valueGenerator {
	return func(t *rapid.T, dst []byte) []byte {
		count := rapid.SampledFrom([]uint32{0, 1, 2, 3, 17}).Draw(t, "count")
		if keyed {
			dst = msgp.AppendMapHeader(dst, count)
		} else {
			dst = msgp.AppendArrayHeader(dst, count)
		}
		for key := range count {
			if keyed {
				dst = msgp.AppendUint32(dst, key)
			}
			dst = element(t, dst)
		}
		return dst
	}
}

func TestRowsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows []byte
		row := drawType(t, 3)
		for range rapid.IntRange(0, 20).Draw(t, "rows") {
			rows = row(t, rows)
		}
		file, err := write(rows, rapid.IntRange(1, 200).Draw(t, "page"), rapid.IntRange(1, 2000).Draw(t, "group"))
		check(t, err)
		if got := rowsOf(t, file); !bytes.Equal(got, rows) {
			t.Fatalf("got  %s\nwant %s", toJSON(t, got), toJSON(t, rows))
		}
	})
}

func TestRowsThatDiffer(t *testing.T) {
	for rows, want := range map[string]string{
		``: "", `{} {}`: "", `"a" null`: "", `{"a":1} null`: "", `{"value":1}`: "", `{"":1,"a":{}}`: "",
		`{"c":1} {"a":1,"b":2,"c":3} {"b":1} {}`:    "",
		`{"m":{"x":1}} {"m":{"y":2}} {"m":null}`:    "",
		`{"a":1} {"a":2.5} {"a":9007199254740992}`:  "",
		`{"a":-1} {"a":18446744073709551615}`:       "",
		`{"a":1.50} {"a":2}`:                        `{"a":1.50} {"a":2.00}`,
		`{"a":1.50} {"a":2.5} {"a":1e3}`:            `{"a":1.5} {"a":2.5} {"a":1000}`,
		`{"a":1,"b":null} {"a":2} {"a":3,"b":true}`: `{"a":1,"b":null} {"a":2,"b":null} {"a":3,"b":true}`,
	} {
		if want == "" {
			want = rows
		}
		if got := toJSON(t, rowsOf(t, fileOf(t, fromJSON(t, rows)))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// typeOf returns the type of the only column of a file, as the library sees it.
func typeOf(t *testing.T, file []byte) string {
	t.Helper()
	f, err := pq.OpenFile(bytes.NewReader(file), int64(len(file)))
	check(t, err)
	return f.Schema().Fields()[0].Type().String()
}

func TestColumnTypes(t *testing.T) {
	precise, zoned := time.Unix(1e9, 1).UTC(), time.Unix(1e9, 0).In(time.FixedZone("", 3600))
	for _, c := range []struct {
		rows       []byte
		kind, back string
	}{
		{encode(t, -1, 2), "INT64", "-1 2"},
		{encode[uint64](t, 1, math.MaxUint64), "INT(64,false)", "1 18446744073709551615"},
		{encode[any](t, float32(0.5), 1.25), "DOUBLE", "0.5 1.25"},
		{encode[json.Number](t, "-0.10"), "DECIMAL(38,2)", "-0.10"},
		{encode(t, "a", "\xff"), "BYTE_ARRAY", `"YQ==" "/w=="`},
		{encode(t, time.Time{}, zoned), "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS)", `"0001-01-01T00:00:00Z" "2001-09-09T01:46:40Z"`},
		{encode(t, precise), "TIMESTAMP(isAdjustedToUTC=true,unit=NANOS)", `"2001-09-09T01:46:40.000000001Z"`},
		{encode(t, time.Time{}, precise), "STRING", `"0001-01-01T00:00:00Z" "2001-09-09T01:46:40.000000001Z"`},
		{encode(t, zoned), "STRING", `"2001-09-09T02:46:40+01:00"`},
	} {
		file := fileOf(t, c.rows)
		if kind, back := typeOf(t, file), toJSON(t, rowsOf(t, file)); kind != c.kind || back != c.back {
			t.Errorf("got %s as %s, want %s as %s", back, kind, c.back, c.kind)
		}
	}
}

func TestKeysThatAreDataMakeAMap(t *testing.T) {
	var rows []byte
	for i := range maxFields + 10 {
		rows = append(rows, fromJSON(t, fmt.Sprintf(`{"m":{"k%d":{"f%d":[%d]}}}`, i, i%2, i))...)
	}
	file := fileOf(t, rows)
	if kind := typeOf(t, file); kind != "MAP" || !bytes.Equal(rowsOf(t, file), rows) {
		t.Errorf("the column is a %s, or its rows differ", kind)
	}
}

func TestRowsThatFitNoSchema(t *testing.T) {
	for want, rows := range map[string][]byte{
		`column "a.b": it holds both numbers and strings`:   fromJSON(t, `{"a":{"b":1}} {"a":{"b":"x"}}`),
		`column "a.element": it holds both bools and lists`: fromJSON(t, `{"a":[true,[]]}`),
		`column "value": it holds both objects and numbers`: fromJSON(t, `{"a":1} 2`),
		`column "a": it holds both floats and numbers that`: fromJSON(t, `{"a":0.5} {"a":9007199254740993}`),
		"need more than 76 digits":                          fromJSON(t, strings.Repeat("1", 77)),
		"nests more than 100 deep":                          fromJSON(t, strings.Repeat("[", 101)+strings.Repeat("]", 101)),
		"both times and strings":                            encode[any](t, time.Time{}, "soon"),
		"nil for a key":                                     encode(t, map[any]int{nil: 1}),
		`column "a": a row has it twice`:                    []byte("\x82\xa1a\x01\xa1a\x02"),
	} {
		_, err := write(rows, targetPageSize, targetGroupSize)
		failsWith(t, err, want)
	}
}

func TestDeepestRowReadsBack(t *testing.T) {
	rows := fromJSON(t, strings.Repeat("[", maxDepth)+"1"+strings.Repeat("]", maxDepth))
	if !bytes.Equal(rowsOf(t, fileOf(t, rows)), rows) {
		t.Error("the row differs")
	}
}

func TestStatistics(t *testing.T) {
	text := strings.Repeat("x", maxShort+1)
	rows := fromJSON(t, `{"short":"b","long":["`+text+`"]} {"short":"a","long":[]}`)
	file := fileOf(t, rows)
	f, err := pq.OpenFile(bytes.NewReader(file), int64(len(file)))
	check(t, err)
	columns := f.Metadata().RowGroups[0].Columns
	if short := columns[0].MetaData.Statistics; string(short.MinValue) != "a" || string(short.MaxValue) != "b" {
		t.Errorf("the short strings range from %q to %q", short.MinValue, short.MaxValue)
	}
	if size := len(columns[1].MetaData.Statistics.MaxValue); size > 0 {
		t.Errorf("the footer holds %d bytes of a long string", size)
	}
	if pages := f.ColumnIndexes()[1]; string(pages.MinValues[0]) > text || string(pages.MaxValues[0]) < text {
		t.Errorf("the page of the long string is indexed from %q to %q", pages.MinValues[0], pages.MaxValues[0])
	}
	if !bytes.Equal(rowsOf(t, file), rows) {
		t.Error("the rows differ")
	}
}

func TestStringsThatOutgrowTheirDictionary(t *testing.T) {
	var rows []byte
	for i := range 4 * maxDictionary / 100 {
		rows = msgp.AppendString(rows, fmt.Sprintf("%0100d", i))
	}
	file, err := write(rows, 1000, 3*maxDictionary/2)
	check(t, err)
	if !bytes.Equal(rowsOf(t, file), rows) {
		t.Error("the rows differ")
	}
}

func TestRowsThatChange(t *testing.T) {
	for _, changed := range []string{`{"a":"x"}`, `{"b":1}`, `[]`} {
		var survey Survey
		_, err := survey.Add(fromJSON(t, `{"a":1}`))
		check(t, err)
		w, err := NewWriter(io.Discard, &survey)
		check(t, err)
		if _, err := w.Add(fromJSON(t, changed)); !errors.Is(err, errChanged) {
			t.Errorf("%s: got %v", changed, err)
		}
	}
}

type sale struct {
	ID    int64     `json:"id" parquet:"id"`
	City  string    `json:"city" parquet:"city"`
	Price float64   `json:"price" parquet:"price"`
	Paid  bool      `json:"paid" parquet:"paid"`
	At    time.Time `json:"at" parquet:"at,timestamp(microsecond)"`
}

func sales(count int) []sale {
	all := make([]sale, count)
	for i := range all {
		all[i] = sale{int64(i), fmt.Sprint("city ", i*i%1000), float64(i*7919%100_000) / 100, i%3 == 0, time.Unix(1.7e9+int64(i), 0).UTC()}
	}
	return all
}

func TestTheLibraryReadsItIntoStructs(t *testing.T) {
	want := sales(1000)
	file, err := write(encode(t, want...), 500, 10_000)
	check(t, err)
	got, err := pq.Read[sale](bytes.NewReader(file), int64(len(file)))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d rows that differ: %v", len(got), err)
	}
}

const benchmarkRows = 200_000

func reportRows(b *testing.B) {
	b.ReportMetric(float64(b.N)*benchmarkRows/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkWrite(b *testing.B) {
	rows := encode(b, sales(benchmarkRows)...)
	for b.Loop() {
		fileOf(b, rows)
	}
	reportRows(b)
}
