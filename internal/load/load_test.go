package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/output"
)

var byID = Options{Key: []string{"id"}}

// read loads texts as the files a, b and so on, whose formats show in their content.
func read(t *testing.T, opts Options, texts ...string) (*Records, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i, text := range texts {
		name := string(rune('a' + i))
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		opts.Sources = append(opts.Sources, name)
	}
	records, err := Read(t.Context(), opts)
	if err == nil {
		t.Cleanup(func() { _ = records.Close() })
	}
	return records, err
}

func collect(t *testing.T, opts Options, texts ...string) (all []Record) {
	t.Helper()
	records, err := read(t, opts, texts...)
	if err != nil {
		t.Fatalf("%.200q: %v", texts, err)
	}
	for r, err := range records.All() {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	if len(all) != records.Len() {
		t.Errorf("got %d records, but Len is %d", len(all), records.Len())
	}
	return all
}

// expect compares the records, each printed as its key and its value, with want.
func expect(t *testing.T, opts Options, text string, want ...string) {
	t.Helper()
	var got []string
	for _, r := range collect(t, opts, text) {
		value, _, err := codec.AppendJSON(nil, r.Value)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, strings.Join(r.Key, "|")+" "+string(value))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q:\n got %s\nwant %s", text, got, want)
	}
}

func refuse(t *testing.T, opts Options, want string, texts ...string) {
	t.Helper()
	if _, err := read(t, opts, texts...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200q:\n got %v\nwant %s", texts, err, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,full_name,pay,hired,active\n1,Zoë,1234.5,2024-01-31,true\n2,,7,2024-02-01,false\n"
	want := collect(t, byID, clean)
	expect(t, byID, clean,
		`1 {"id":1,"full_name":"Zoë","pay":1234.5,"hired":"2024-01-31T00:00:00Z","active":true}`,
		`2 {"id":2,"pay":7,"hired":"2024-02-01T00:00:00Z","active":false}`)
	for _, text := range []string{
		"Staff list\r\n\r\n ID ;Full  Name;PAY;Hired;Active\r\n1;Zoë;1.234,50;31.01.2024;TRUE\r\n;;;;\r\n2;;7;01.02.2024;False\r\n",
		"\ufeffid\tFULL_NAME\tpay\thired\tactive\n1\tZoë\t1,234.5\t1/31/2024\ttrue\n2\t\t7.0\tFeb 1, 2024\tfalse",
		string(zstd.EncodeTo(nil, []byte(clean))),
	} {
		if got := collect(t, byID, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestFieldNames(t *testing.T) {
	opts := Options{Key: []string{"Customer ID", "unit-price"}}
	const text = "customerId,Unit Price,,URL\n1,2,3,4\n"
	expect(t, opts, text, `1|2 {"customerId":1,"unit_price":2,"column3":3,"url":4}`)
	records, err := read(t, opts, text, "UNIT_PRICE,CUSTOMERID\n5,6\n")
	if err != nil || !slices.Equal(records.KeyFields(), []string{"customerId", "unit_price"}) {
		t.Errorf("got %+v, %v", records, err)
	}
	refuse(t, byID, `a:1: columns 2 ("A b") and 3 ("a_b") would both be the field "a_b"`, "id,A b,a_b\n1,2,3\n")
	refuse(t, byID, `a:3: the row repeats the header`, "id,v\n1,2\nid,v\n3,4\n")
}

func TestJSONKeepsTypesOrderAndDigits(t *testing.T) {
	const first, second = `{"z":1.50,"ID":"007","n":null,"l":[1,{"a":"x\ny"}]}`, `{"id":123456789012345678901234567890}`
	for _, text := range []string{first + "\n\n" + second, "[" + first + "," + second + "]", "[\n " + first + ",\n {\n" + second[1:] + "\n]\n"} {
		expect(t, byID, text, "007 "+first, "123456789012345678901234567890 "+second)
	}
	expect(t, Options{Key: byID.Key, Input: input.Options{Format: block.JSONL}}, "["+first+"]", "007 "+first)
	expect(t, byID, "[ ]\n")
	expect(t, byID, "")
	refuse(t, byID, `a:2: "3" is not a JSON object`, "[{\"id\":1},\n3]")
	refuse(t, byID, `a:1: field "v" is given twice`, `{"id":1,"v":1,"v":2}`)
}

func parquetOf[T any](t *testing.T, rows ...T) string {
	t.Helper()
	var file strings.Builder
	if err := output.Write(&file, output.Of(rows), output.Options{Format: output.Parquet}); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestParquet(t *testing.T) {
	type row struct {
		ID   int
		Tags []string
	}
	expect(t, byID, parquetOf(t, row{1, []string{"a"}}, row{ID: 2}), `1 {"ID":1,"Tags":["a"]}`, `2 {"ID":2,"Tags":null}`)
	refuse(t, byID, `a:2: the key "1" is also that of a:1`, parquetOf(t, row{ID: 1}, row{ID: 1}))
	refuse(t, byID, "a:1: the row is not an object", parquetOf(t, 1))
	refuse(t, byID, "a:1: the row is not an object", parquetOf(t, map[int]int{1: 2}))
}

func TestKeys(t *testing.T) {
	expect(t, byID, `{"id":12.0}`, `12 {"id":12.0}`)
	expect(t, byID, "id\n1e5\n1.5E+3\n", `1e5 {"id":"1e5"}`, `1.5E+3 {"id":"1.5E+3"}`)
	expect(t, byID, "id,v\n31.01.2024,x\n", `2024-01-31 {"id":"2024-01-31T00:00:00Z","v":"x"}`)
	expect(t, Options{Key: []string{"id"}, Text: []string{"ID"}}, "id\n1.10\n1.1\n", `1.10 {"id":"1.10"}`, `1.1 {"id":"1.1"}`)
	expect(t, Options{Key: []string{"a", "b"}}, "a,b\nx,yz\nxy,z\n", `x|yz {"a":"x","b":"yz"}`, `xy|z {"a":"xy","b":"z"}`)
	for text, want := range map[string]string{
		"id,v\n1,a\n,b\n":       `a:3: the key field "id" is empty`,
		"id,v\n1,a\n2.5,b\n":    `a:3: the key field "id" is 2.5, but must be`,
		"no,v\n1,a\n":           `a:1: the key field "id" is missing; the fields are "no", "v"`,
		"7,Ann\n":               `a:1: the key field "id" is missing`,
		`{"id":""}`:             `is empty`,
		`{"id":null}`:           `is empty or null`,
		`{"id":1e5}`:            `is 1e5, but must be`,
		`{"id":[1]}`:            `is [1], but must be`,
		`{"v":1}`:               `is missing; the fields are "v"`,
		`{"Id":1,"ID":2}`:       `may be any of "Id", "ID"`,
		"id,v\n1,a\n\n1,b\n":    `a:4: the key "1" is also that of a:2`,
		`[{"id":1},{"id":1}]`:   `a:2: the key "1" is also that of a:1`,
		"id,v\n1,a\n2,b,c\n":    `a:3: 3 fields, but the header has 2`,
		"\xefd,v\n1,Zo\xeb\n":   `--encoding windows-1252`,
		"i\x00d\x00\n\x001\x00": `--encoding utf-16le`,
	} {
		refuse(t, byID, want, text)
	}
	refuse(t, byID, `c:3: the key "7" is also that of b:2`, "id\n1\n", "id\n7\n", "[\n{\"id\":8},\n{\"id\":\"7\"}]")
	refuse(t, Options{}, `a:1: name the field that identifies a record with --key FIELD; the fields are "id", "v"`, "ID,V\n1,2\n")
	refuse(t, Options{}, `--key FIELD; the fields are "key", "value"`, `{"key":"k","value":1}`)
}

func TestExportsLoadBack(t *testing.T) {
	const value = `{"z":1.50,"a":[1e5,-0,"\udcff"]}`
	const rows = `{"key":"007","value":` + value + `,"generation":3}` + "\n" +
		`{"key":["a","b"],"value":null,"generation":1,"expires":"2031-01-02T03:04:05.5Z"}`
	for _, opts := range []Options{{}, byID} {
		expect(t, opts, rows, "007 "+value, "a|b null")
		got := collect(t, opts, rows)
		if !got[0].Expires.IsZero() || !got[1].Expires.Equal(time.Date(2031, 1, 2, 3, 4, 5, 5e8, time.UTC)) {
			t.Errorf("got %v", got)
		}
	}
	expect(t, Options{}, `{"key":["a",""],"value":1,"generation":2}`, "a| 1")
	const row = `{"key":"k","value":1,"generation":2}`
	expect(t, Options{Key: []string{"Key"}}, row, "k "+row)
	refuse(t, Options{}, `a:1: field "expires": expected a time`, `{"key":"k","value":1,"generation":2,"expires":"soon"}`)
	refuse(t, Options{}, `a:1: the key is empty`, `{"key":[],"value":1,"generation":2}`)
}

func TestOptionsAreChecked(t *testing.T) {
	refuse(t, Options{Key: []string{"id", "ID"}}, `--key names "ID" twice`)
	refuse(t, Options{Key: byID.Key, Text: []string{"zip"}}, `--text names "zip", but the columns are "id"`, "id\n1\n")
	refuse(t, Options{Input: input.Options{Format: block.Lines}}, "plain lines have no fields")
}

func TestCheckRefusesWithTheLine(t *testing.T) {
	tooLong := errors.New("too long")
	_, err := read(t, Options{Key: byID.Key, Check: func(key []string, _ []byte) error {
		return map[string]error{"long": tooLong}[key[0]]
	}}, "id\nok\nlong\n")
	if !errors.Is(err, tooLong) || err.Error() != "a:3: too long" {
		t.Errorf("got %v", err)
	}
}

func rows(header, format string, n int) string {
	text := []byte(header)
	for i := range n {
		text = fmt.Appendf(text, format, i)
	}
	return string(text)
}

func TestManyRowsFromStdin(t *testing.T) {
	const n = 30_000
	spools := t.TempDir()
	t.Setenv("TMPDIR", spools)
	text := rows("id;v;on\n", "%d;1.234;01/02/2024\n", n) + "-1;0,5;01/31/2024\n"
	var progress int64
	got := collect(t, Options{Sources: []string{input.Stdin}, Stdin: strings.NewReader(text), Key: byID.Key, Progress: func(n int64) {
		if progress = n; n == int64(len(text)) {
			if left, _ := os.ReadDir(spools); len(left) > 0 {
				t.Errorf("the spools have names: %v", left)
			}
		}
	}})
	if len(got) != n+1 || progress != int64(len(text)) {
		t.Fatalf("got %d records after %d bytes", len(got), progress)
	}
	for i, r := range got[:n] { // the last row has settled both columns
		want := map[string]any{"id": int64(i), "v": 1234.0, "on": time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC)}
		if value, err := codec.Unmarshal[map[string]any](r.Value); err != nil || r.Key[0] != fmt.Sprint(i) || !reflect.DeepEqual(value, want) {
			t.Fatalf("record %d is %q, %v, %v", i, r.Key, value, err)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	text := strings.NewReader(rows("id\n", "%d\n", 1000))
	_, err := Read(ctx, Options{Sources: []string{input.Stdin}, Stdin: text, Key: byID.Key, Progress: func(int64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	const n = 200_000
	const object = `{"id":%d,"name":"Ann Smith","pay":1234.5,"hired":"2024-01-31","active":true}`
	for name, text := range map[string]string{
		"csv":   rows("id,name,pay,hired,active\n", "%d,Ann Smith,1234.5,2024-01-31,true\n", n),
		"jsonl": rows("", object+"\n", n),
		"array": rows("[", object+",\n", n-1) + `{"id":-1}]`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				records, err := Read(b.Context(), Options{Sources: []string{input.Stdin}, Stdin: strings.NewReader(text), Key: byID.Key})
				if err != nil || records.Len() != n || records.Close() != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
