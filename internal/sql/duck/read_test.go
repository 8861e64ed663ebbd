package duck

import (
	"strings"
	"testing"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

func TestCells(t *testing.T) {
	_, c := open(t)
	for _, test := range []struct {
		sql       string
		other     bool
		typ, cell string
	}{
		{"'-infinity'::TIMESTAMPTZ", false, "TIMESTAMPTZ", `"-infinity"`},
		{"'1969-12-31 23:59:59.999999999'::TIMESTAMP_NS", false, "TIMESTAMP_NS", `"1969-12-31T23:59:59.999999999Z"`},
		{"'nan'::FLOAT", false, "FLOAT", `"NaN"`},
		{"-0.05::DECIMAL(30,3)", false, "DECIMAL(30,3)", `-0.050`},
		{"[[1, NULL], NULL, []]", false, "INTEGER[][]", `[[1,null],null,[]]`},
		{"[MAP{1: 2}]", false, "MAP(INTEGER, INTEGER)[]", `[{"1":2}]`},
		{"MAP{[1]: NULL::DATE}", true, "MAP(INTEGER[], DATE)", `{"[1]":null}`},
		{"'2020-01-02 03:04:05'::TIMESTAMP_S", true, "TIMESTAMP_S", `"2020-01-02T03:04:05Z"`},
		{"'2020-01-02 03:04:05.6'::TIMESTAMP_MS", true, "TIMESTAMP_MS", `"2020-01-02T03:04:05.6Z"`},
		{"'infinity'::TIMESTAMP_S", true, "TIMESTAMP_S", `"infinity"`},
		{"'b'::ENUM('a''', 'b')", true, "ENUM('a''', 'b')", `"b"`},
		{"[1, NULL]::INT[2]", true, "INTEGER[2]", `[1,null]`},
		{"(1, 'a')", true, "TUPLE(INTEGER, VARCHAR)", `[1,"a"]`},
		{"'x'::UNION(n INT, s TEXT)", true, `UNION("n" INTEGER, "s" VARCHAR)`, `"x"`},
	} {
		columns, rows, err := query(c, "SELECT "+test.sql+" FROM range(2)", nil)
		must(t, err)
		typ, got := columns[0].Type, show(t, rows)
		if typ.String() != test.typ || (typ.Kind == column.Other) != test.other || got != strings.Repeat("["+test.cell+"]", 2) {
			t.Errorf("%s: got %s %s", test.sql, typ, got)
		}
	}
}

func TestEveryTypeCanBeShown(t *testing.T) {
	_, c := open(t)
	_, rows, err := query(c, "SELECT * EXCLUDE (geometry) FROM test_all_types()", nil)
	must(t, err)
	show(t, rows)
}

func TestCellsPrintAsDuckDBDoes(t *testing.T) {
	_, c := open(t)
	const hashes = " FROM (SELECT hash(range) >> (range % 64)::UBIGINT AS h, range % 2 * 2 - 1 AS s FROM range(3000))"
	sources := []string{
		"SELECT unnest(['infinity', '-infinity', '0001-12-31 (BC)', '0001-01-01']::DATE[])",
		"SELECT unnest(['01:00:00+05:30', '01:00:00-05:00:10', '01:00:00.5+00']::TIMETZ[])",
		"SELECT DATE '1970-01-01' + (h % 2e9::INT * s)::INT" + hashes,
		"SELECT TIME '00:00' + to_microseconds((h >> 1)::BIGINT)" + hashes,
		"SELECT to_months((h % 27)::INT - 13) + to_days((h % 5)::INT - 2) + to_microseconds((h >> 2)::BIGINT * s)" + hashes,
		"SELECT md5(h::VARCHAR)::UUID" + hashes,
		"SELECT (h::HUGEINT * (h >> 1) * s)" + hashes,
		"SELECT (h::HUGEINT * (h >> 1) * s)::VARCHAR::BIGNUM" + hashes,
	}
	for name := range strings.FieldsSeq("hugeint uhugeint bignum date time time_ns time_tz interval uuid bit " +
		"dec_4_1 dec_9_4 dec_18_6 dec38_10 small_enum medium_enum large_enum") {
		sources = append(sources, "SELECT "+column.Quote(name)+" FROM every")
	}
	exec(t, c, "CREATE TABLE every AS FROM test_all_types()")
	for _, source := range sources {
		_, rows, err := query(c, "SELECT v, v::VARCHAR FROM ("+source+") t(v)", nil)
		must(t, err)
		for row, err := range codec.Rows[[2]codec.Raw](codec.Blocks(rows)) {
			must(t, err)
			if got, want := show(t, row[0]), show(t, row[1]); strings.Trim(got, `"`) != strings.Trim(want, `"`) {
				t.Fatalf("%s: got %s, want %s", source, got, want)
			}
		}
	}
}
