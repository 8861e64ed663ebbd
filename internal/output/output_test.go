package output

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/codec"
)

// rowsOf returns JSON texts as rows.
func rowsOf(texts ...string) Rows {
	rows := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		rows[i] = json.RawMessage(text)
	}
	return Of(rows)
}

func blocks(data ...[]byte) Rows {
	return func(yield func([]byte, error) bool) {
		for _, block := range data {
			if !yield(block, nil) {
				return
			}
		}
	}
}

var (
	textFormats = []Format{Table, JSON, JSONL, CSV, TSV, Text}
	formats     = append([]Format{Parquet}, textFormats...)
)

func TestWrite(t *testing.T) {
	pairs := rowsOf(`{"key":"a b","value":{"n":1,"tags":["x"]}}`, `{"key":"c","value":{"n":-20,"more":true}}`)
	formulas := rowsOf(`{"=h":"=1+1","n":-1}`, `{"=h":" @x","n":"-1+2"}`)
	for name, c := range map[string]struct {
		rows Rows
		opts Options
		want string
	}{
		"jsonl":        {rowsOf(`"a"`, `{"b":null}`), Options{Format: JSONL}, "\"a\"\n{\"b\":null}\n"},
		"jsonl single": {rowsOf(`[1,2]`), Options{Format: JSONL, Single: true}, "[1,2]\n"},
		"json":         {blocks([]byte{1, 2}, nil, []byte{3}), Options{Format: JSON}, "[\n  1,\n  2,\n  3\n]\n"},
		"json empty":   {rowsOf(), Options{Format: JSON}, "[]\n"},
		"json single":  {rowsOf(`[1]`), Options{Format: JSON, Single: true}, "[1]\n"},
		"text":         {rowsOf(`"a\udcff"`, `""`, `1.5`, `["x"]`), Options{Format: Text}, "a\xff\n\n1.5\n[\"x\"]\n"},
		"text pairs":   {rowsOf(`{"key":"a","value":[1]}`, `{"key":1,"x":2}`), Options{Format: Text}, "a\t[1]\n{\"key\":1,\"x\":2}\n"},
		"text single":  {rowsOf(`["a",["b"]]`), Options{Format: Text, Single: true}, "a\n[\"b\"]\n"},
		"csv":          {pairs, Options{Format: CSV}, "key,value.n,value.tags,value.more\na b,1,\"[\"\"x\"\"]\",\nc,-20,,true\n"},
		"csv flat": {rowsOf(`{"a":null,"b":[{"x":1}]}`, `{"a":1,"b":""}`), Options{Format: CSV, Flat: true, Headings: []string{"a", "b"}},
			"a,b\n,\"[{\"\"x\"\":1}]\"\n1,\n"},
		"csv empty":        {rowsOf(), Options{Format: CSV}, ""},
		"csv nil list":     {rowsOf(`null`), Options{Format: CSV, Single: true}, ""},
		"csv scalars":      {rowsOf(`"a"`, `""`, `null`, `2`), Options{Format: CSV}, "value\na\n\"\"\n\"\"\n2\n"},
		"csv nil struct":   {rowsOf(`{"a":null,"b":{}}`, `{"a":{"x":1}}`), Options{Format: CSV}, "b,a.x\n{},\n,1\n"},
		"csv mixed shapes": {rowsOf(`{"a":1}`, `{"a":{"x":2}}`), Options{Format: CSV}, "a,a.x\n1,\n,2\n"},
		"csv formulas":     {formulas, Options{Format: CSV}, "'=h,n\n'=1+1,-1\n' @x,'-1+2\n"},
		"csv raw":          {formulas, Options{Format: CSV, Raw: true}, "=h,n\n=1+1,-1\n\" @x\",-1+2\n"},
		"csv numbers":      {Of([]any{big.NewInt(-5), math.Inf(-1)}), Options{Format: CSV}, "value\n-5\n-Inf\n"},
		"tsv":              {rowsOf(`{"a":"x\ty","b":"1,2"}`), Options{Format: TSV}, "a\tb\n\"x\ty\"\t1,2\n"},
		"table empty":      {rowsOf(), Options{Format: Table}, ""},
		"table": {pairs, Options{Format: Table}, "" +
			"key  value.n  value.tags  value.more\n" +
			"a b        1  [\"x\"]\n" +
			"c        -20              true\n"},
		"table wide": {rowsOf(`{"a":"日本語","b":"x"}`, `{"a":"e\u0301","b":"y"}`), Options{Format: Table}, "" +
			"a       b\n" +
			"日本語  x\n" +
			"e\u0301       y\n"},
		"table nil": {rowsOf(`{"a":null,"n":1,"s":{"x":"NULL"}}`, `{"a":"","n":null,"s":null}`, `{"n":2}`), Options{Format: Table}, "" +
			"a        n  s.x\n" +
			"NULL     1  \"NULL\"\n" +
			"      NULL  NULL\n" +
			"         2\n"},
		"table controls": {rowsOf(`{"\n":"\u001b[2J\u009b\u202e\udcff"}`), Options{Format: Table},
			`\n` + "\n" + `\x1b[2J\u009b\u202e\xff` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			if err := Write(&got, c.rows, c.opts); err != nil || got.String() != c.want {
				t.Errorf("got error %v and\n%s\nwant\n%s", err, &got, c.want)
			}
		})
	}
}

func TestTablesFitTheWindow(t *testing.T) {
	rows := rowsOf(`{"id":1,"city":"東京都","note":"a note that is longer than the window"}`, `{"id":22,"city":null,"note":""}`)
	for window, want := range map[int]string{
		49: "" +
			"id  city    note\n" +
			" 1  東京都  a note that is longer than the window\n" +
			"22  NULL\n",
		40: "" +
			"id  city    note\n" +
			" 1  東京都  a note that is longer than …\n" +
			"            the window\n" +
			"22  NULL\n",
		30: "" +
			"id    1\n" +
			"city  東京都\n" +
			"note  a note that is longer …\n" +
			"      than the window\n" +
			"\n" +
			"id    22\n" +
			"city  NULL\n" +
			"note\n",
	} {
		var got strings.Builder
		out := bufio.NewWriter(&got)
		if err := errors.Join(writeTable(out, rows, nil, window), out.Flush()); err != nil || got.String() != want {
			t.Errorf("in %d columns, got error %v and\n%s\nwant\n%s", window, err, &got, want)
		}
	}
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func TestRowsThatFitNoColumns(t *testing.T) {
	distinct := make([]map[int]int, maxPaths+1)
	for i := range distinct {
		distinct[i] = map[int]int{i: i}
	}
	passes := []Rows{rowsOf(`{"a":1}`), rowsOf(`{"b":1}`)}
	changing := func(yield func([]byte, error) bool) {
		passes[0](yield)
		passes = passes[1:]
	}
	for want, rows := range map[string]Rows{
		`the field "a.b" and the field "a"."b" would share the column "a.b"`: rowsOf(`{"a.b":1}`, `{"a":{"b":2}}`),
		`would share the column "value"`:                                     rowsOf(`1`, `{"value":2}`),
		`row 2: the field "a" appears twice`:                                 rowsOf(`{"a":1}`, `{"a":1,"a":2}`),
		"different fields":                                                   Of(distinct),
		"changed":                                                            changing,
	} {
		failsWith(t, Write(io.Discard, rows, Options{Format: CSV}), want)
	}
}

var errBroken = errors.New("broken")

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, errBroken }

func TestFailuresAreReported(t *testing.T) {
	failing := func(yield func([]byte, error) bool) { _ = yield([]byte{1}, nil) && yield(nil, errBroken) }
	deep := append(bytes.Repeat([]byte("\x81\xa1k"), 2000), 1)
	for _, f := range formats {
		opts := Options{Format: f}
		failsWith(t, Write(io.Discard, failing, opts), "broken")
		failsWith(t, Write(brokenWriter{}, rowsOf(`1`), opts), "broken")
		failsWith(t, Write(io.Discard, blocks([]byte{1, 0xa5, 'a'}), opts), "row 2: the encoded value is cut short")
		failsWith(t, Write(io.Discard, blocks(deep), opts), "deep")
		failsWith(t, Write(io.Discard, Of([]func(){nil}), opts), "cannot be sent")
	}
	failsWith(t, Write(io.Discard, rowsOf(), Options{}), "unknown format")
}

func TestRowsLargerThanTheBuffer(t *testing.T) {
	long := strings.Repeat("x", bufferSize+1)
	for _, f := range textFormats {
		var got strings.Builder
		err := Write(&got, Of([]string{long, "a", long}), Options{Format: f})
		if err != nil || strings.Count(got.String(), long) != 2 || got.Len() > 2*len(long)+50 {
			t.Errorf("%s: %d bytes, error %v", f, got.Len(), err)
		}
	}
}

func TestCSVReadsBack(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a,\"\n\t =é")), 0, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.MapOfN(text, text, 1, 3), 1, 5).Draw(t, "rows")
		var out bytes.Buffer
		if err := Write(&out, Of(rows), Options{Format: CSV, Raw: true}); err != nil {
			t.Fatal(err)
		}
		records, err := csv.NewReader(&out).ReadAll()
		if err != nil || len(records) != len(rows)+1 {
			t.Fatalf("read %q, error %v", records, err)
		}
		for i, row := range rows {
			want := make([]string, len(records[0]))
			for name, value := range row {
				want[slices.Index(records[0], name)] = value
			}
			if !slices.Equal(records[i+1], want) {
				t.Fatalf("row %d is %q, want %q", i, records[i+1], want)
			}
		}
	})
}

func TestFormatNames(t *testing.T) {
	for _, f := range formats {
		if got, err := ParseFormat(string(f)); got != f || err != nil {
			t.Errorf("ParseFormat(%q) = %q, %v", f, got, err)
		}
	}
	_, err := ParseFormat("xml")
	failsWith(t, err, "table, json, jsonl, csv, tsv, text or parquet")
	for path, want := range map[string]Format{
		"a.CSV": CSV, "a.b.ndjson.GZ": JSONL, "a.txt.zst": Text, "a.gz": "", "a.csv/b": "", "a.csv.bak": "",
	} {
		if got, ok := FormatOf(path); got != want || ok != (want != "") {
			t.Errorf("FormatOf(%q) = %q, %v", path, got, ok)
		}
	}
}

// repeated returns count copies of a row, in blocks of 10,000, and their size in bytes.
func repeated(b *testing.B, row any, count int) (Rows, int64) {
	data, err := codec.Marshal(row)
	if err != nil {
		b.Fatal(err)
	}
	return blocks(slices.Repeat([][]byte{bytes.Repeat(data, 10_000)}, count/10_000)...), int64(len(data) * count)
}

func BenchmarkWrite(b *testing.B) {
	for shape, row := range map[string]any{
		"line": strings.Repeat("x", 99),
		"pair": json.RawMessage(`{"key":"customer-17","value":{"orders":12,"total":1234.5}}`),
	} {
		rows, size := repeated(b, row, 100_000)
		for _, f := range []Format{Text, JSONL, CSV, Table} {
			b.Run(shape+"/"+string(f), func(b *testing.B) {
				b.SetBytes(size)
				for b.Loop() {
					if err := Write(io.Discard, rows, Options{Format: f}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
