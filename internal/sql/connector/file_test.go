package connector

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/natstest"
	"github.com/grid/grid/internal/parquet"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/store"
)

// folder returns a hub that may read a folder of these files.
func folder(t *testing.T, files map[string]string) (_ *Hub, dir string) {
	var config Config
	check(t, config.Allowed.Add(t.TempDir()))
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(config.Allowed[0], name), []byte(text), 0o600))
	}
	return newHub(t, config), config.Allowed[0]
}

func openFiles(t *testing.T, files map[string]string, columns ...string) opened {
	t.Helper()
	h, dir := folder(t, files)
	return open(t, h, mapping(object.File, "m", options{"path": dir}, columns...), nil)
}

func encode(t *testing.T, values ...string) (data []byte) {
	for _, text := range values {
		value, err := codec.FromJSON[codec.Raw]([]byte(text))
		check(t, err)
		data = append(data, value...)
	}
	return data
}

func parquetOf(t *testing.T, row string) string {
	var survey parquet.Survey
	var file bytes.Buffer
	_, err := survey.Add(encode(t, row))
	check(t, err)
	w, err := parquet.NewWriter(&file, &survey)
	check(t, err)
	_, err = w.Add(encode(t, row))
	check(t, err)
	check(t, w.Close())
	return file.String()
}

func TestFilesAreInferredAsTheyAreLoaded(t *testing.T) {
	for name, c := range map[string]struct {
		files         map[string]string
		columns, rows string
	}{
		"a spreadsheet": {
			options{"a.csv": "\ufeffStaff\r\n\r\nID;Zip Code;Pay;Hired;OK;Note\r\n1;007;1.234,5;31.01.2024;TRUE;\r\n2;12;;01.02.2024;false;\r\n"},
			"id BIGINT, zip_code VARCHAR, pay DOUBLE, hired TIMESTAMPTZ, ok BOOLEAN, note VARCHAR",
			`[1,"007",1234.5,"2024-01-31T00:00:00Z",true,null] [2,"12",null,"2024-02-01T00:00:00Z",false,null]`,
		},
		"a header alone": {options{"a.tsv": "a\tb\n"}, "a VARCHAR, b VARCHAR", ""},
		"files that settle each other": {
			options{"a.csv": "n;day\n1.234;01/02/2024\n", "b.csv": "N;Day;x\n0,5;31/01/2024;y\n"},
			"n DOUBLE, day TIMESTAMPTZ, x VARCHAR", `[1234,"2024-02-01T00:00:00Z",null] [0.5,"2024-01-31T00:00:00Z","y"]`,
		},
		"JSON": {
			options{"a.jsonl": `{"id":1,"at":{"x":1.5},"tags":["a"]}` + "\n" + `{"ID":2}`, "b.json": "[\n{\"id\": 3}\n]"},
			"id BIGINT, at STRUCT(x DOUBLE), tags VARCHAR[]", `[1,{"x":1.5},["a"]] [2,null,null] [3,null,null]`,
		},
		"Parquet": {options{"a.parquet": parquetOf(t, `{"id":1,"Full Name":"x"}`)}, "id BIGINT, Full Name VARCHAR", `[1,"x"]`},
	} {
		t.Run(name, func(t *testing.T) {
			table := openFiles(t, c.files)
			wantEqual(t, table.declared(), c.columns)
			table.want(c.rows)
		})
	}
}

func TestTheLastRowOfAFileCounts(t *testing.T) {
	table := openFiles(t, options{"a.csv": "n,day\n" + strings.Repeat("1,01/02/2024\n", 15000) + "x,01/31/2024\n"})
	wantEqual(t, table.declared(), "n VARCHAR, day TIMESTAMPTZ")
	rows, err := show(table.pages())
	check(t, err)
	wantEqual(t, strings.Count(rows, `["1","2024-01-02T00:00:00Z"]`), 15000)

	late := "n,x\n" + strings.Repeat("1.234,x\n", 20000) + "\"0,5\",x\n"
	_ = openFiles(t, options{"a.csv": late}, "n DOUBLE").wantError("a.csv:20002")
}

func TestCellsAreReadByTheirDeclaredTypes(t *testing.T) {
	openFiles(t, options{"a.csv": "Code,Unit Price,big,ok,day,tags\n007,\"1,234.5\",018446744073709551616,yes,31 Jan 2024,[1]\n8,,,,,\n"},
		"code VARCHAR", "code INTEGER", "unit_price DECIMAL(9,2)", "big HUGEINT", "ok BOOLEAN", "day DATE", "tags INTEGER[]",
	).want(`["007",7,1234.50,18446744073709551616,true,"2024-01-31",[1]] ["8",8,null,null,null,null,null]`)

	table := openFiles(t, options{"a.jsonl": `{"t":"2024-01-31 09:30:00","b":"aGk=","f":"NaN","at":{"y":0,"X":2}}`}, "t TIMESTAMP", "b BLOB", "f DOUBLE", "at STRUCT")
	table.m.Columns[3].Type.Fields = []column.Column{{Name: "x", Type: typeOf("INTEGER")}}
	table.want(`["2024-01-31T09:30:00Z","aGk=","NaN",{"x":2}]`)

	openFiles(t, options{"a.parquet": parquetOf(t, `{"Full Name":"x"}`)}, "full_name VARCHAR").want(`["x"]`)
}

func TestFaultsInFilesSayWhereTheyAre(t *testing.T) {
	for _, c := range []struct{ file, text, column, want string }{
		{"a.csv", "n,m\n1,1\n300,1\n", "n TINYINT", `a.csv:3: column "n": "300" does not fit TINYINT`},
		{"a.csv", "n,m\n1.255,1\n", "n DECIMAL(9,2)", `a.csv:2: column "n": "1.255" does not fit`},
		{"a.csv", "n,m\n1.2E+15,1\n", "n HUGEINT", "has an exponent"},
		{"a.csv", "n;m\n1.234;1\n", "n DOUBLE", "choose with 'decimal'='point' or 'decimal'='comma'"},
		{"a.csv", "n,m\n1\n", "n BIGINT", "a.csv:2: 1 field"},
		{"a.csv", "n,m\n1,1\nn,m\n", "n VARCHAR", "a.csv:3: the row repeats the header"},
		{"a.csv", "n,m\n\xe9,1\n", "n VARCHAR", "such as 'encoding'='windows-1252'"},
		{"a.csv", "n,m\n1,1\n", "k BIGINT", `no file has a column "k"`},
		{"a.csv", "a b,a_b\n1,1\n", "ab BIGINT", "a.csv:1: columns 1 and 2"},
		{"a.jsonl", "{\"n\":1}\n{\"n\":\"x\"}", "n BIGINT", `a.jsonl:2: column "n": "x" does not fit BIGINT`},
		{"a.jsonl", "{\"n\":1}\n7", "n BIGINT", "a.jsonl:2: 7 is not an object"},
		{"a.jsonl", `{"aB":1,"Ab":2}`, "ab BIGINT", "more than one field"},
	} {
		_ = openFiles(t, options{c.file: c.text}, c.column).wantError(c.want)
	}
}

func TestFilesStayWithinAllowedFolders(t *testing.T) {
	h, dir := folder(t, options{"a.csv": "n\n1\n"})
	_, outside := folder(t, options{"b.csv": "n\n2\n"})
	for path, want := range map[string]string{outside: "--allow-dir", dir + "/*/../../*": "..", "a.csv": "absolute", "-": "absolute"} {
		_, err := h.Open(deadline(t), mapping(object.File, "m", options{"path": path}), nil)
		wantError(t, err, want)
	}
	table := open(t, h, mapping(object.File, dir+"/*.csv", nil), nil)
	table.want("[1]")
	_, err := table.write(false, "[1]")
	wantError(t, err, "read only")
	check(t, os.Symlink(outside+"/b.csv", dir+"/b.csv"))
	_ = table.wantError("b.csv does not lead into a folder")
}

func TestDatasets(t *testing.T) {
	s, err := store.Open(natstest.Start(t)(), 1)
	check(t, err)
	check(t, s.Ensure(deadline(t)))
	h := newHub(t, Config{Store: s})
	sheet := block.Layout{Format: block.CSV, Delimiter: ';', HeaderLine: 1, Columns: []block.Column{{Name: "N", Decimal: block.DecimalComma}}}
	for _, c := range []struct {
		layout        block.Layout
		data          []byte
		columns, rows string
	}{
		{sheet, []byte("N\n1.234\n"), "n BIGINT", "[1234]"},
		{block.Layout{Format: block.Lines}, []byte("a\nb\n"), "line VARCHAR", `["a"] ["b"]`},
		{block.Layout{Format: block.Rows}, encode(t, "1", "2"), "value BIGINT", "[1] [2]"},
		{block.Layout{Format: block.Pairs}, encode(t, `{"key":"a","value":1}`), "key VARCHAR, value BIGINT", `["a",1]`},
	} {
		d := store.Dataset{Name: "d", Owner: ident.New()}
		w := s.NewWriter(deadline(t), d.Owner)
		check(t, w.Add(&block.Span{Source: "in", Layout: c.layout}, block.Block{Size: len(c.data), Line: 1, Sum: block.Sum(c.data)}, c.data))
		d.Spans = w.Take()
		check(t, w.Close())
		check(t, s.PutDataset(deadline(t), d))
		table := open(t, h, mapping(object.Dataset, "d", nil), nil)
		wantEqual(t, table.declared(), c.columns)
		table.want(c.rows)
	}
	_ = open(t, h, mapping(object.Dataset, "absent", nil, "n BIGINT"), nil).wantError(`dataset "absent" not found`)
}
