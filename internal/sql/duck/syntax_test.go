package duck

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
)

func TestParseAndPrint(t *testing.T) {
	db, _ := open(t)
	tree, err := db.Parse("select $3, 1.50, 'é<' from t;")
	must(t, err)
	sql, err := db.Print(tree)
	if err != nil || sql != "SELECT $3, 1.50, 'é<' FROM t" || !bytes.HasPrefix(tree, []byte(`{"node":`)) {
		t.Errorf("got %q, %v from %s", sql, err, tree)
	}
	if _, err := db.Print([]byte(`{}`)); err == nil {
		t.Error("printed an empty tree")
	}
	if _, err := db.Parse("DROP TABLE t"); err != ErrNotSelect {
		t.Errorf("got %v", err)
	}
	for sql, part := range map[string]string{
		"SELECT 1 +* FROM": "syntax error", "": "found 0", "SELECT 1; SELECT 2": "found 2", "DROP TABLE t; SELECT 2": "found 2",
	} {
		_, err := db.Parse(sql)
		_ = wantError(t, err, classParser, part)
	}
}

func TestFunctions(t *testing.T) {
	db, _ := open(t)
	f, err := db.Functions()
	must(t, err)
	for names, want := range map[string][2]bool{
		"+ ~~ || lower date_trunc nullif split_part list_sum if list_transform": {true, false},
		"sum count count_star list string_agg":                                  {false, true},
		"random now age ago current_localtime current_localtimestamp current_setting getvariable user current_user " +
			"geomean unnest generate_subscripts row_number pg_sleep get_block_size nextval range_nope": {},
	} {
		for name := range strings.FieldsSeq(names) {
			if got := [2]bool{f.Pure[name], f.Aggregate[name]}; got != want {
				t.Errorf("%s: pure and aggregate are %v", name, got)
			}
		}
	}
}

func TestDeclare(t *testing.T) {
	db, _ := open(t)
	got, err := db.Declare(t.Context(), `(Id INT, "check" TEXT DEFAULT 'unique' NOT NULL, j JSON DEFAULT CAST(1 AS JSON), d DATE, PRIMARY KEY (d, id))`)
	must(t, err)
	named := func(name string, kind column.Kind) column.Column {
		return column.Column{Name: name, Type: column.Type{Kind: kind}}
	}
	want := Declaration{Key: []string{"d", "Id"}, Columns: []cacheop.Column{
		{Column: named("Id", column.Integer), NotNull: true},
		{Column: named("check", column.Varchar), NotNull: true, Default: "'unique'"},
		{Column: named("j", column.JSON), Default: `CAST(1 AS "JSON")`},
		{Column: named("d", column.Date), NotNull: true},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	for _, test := range []struct {
		body, class, part string
		position          int
	}{
		{"(a INT check (a > 0))", classUnsupported, "CHECK", 7},
		{"(a INT, UNIQUE (a))", classUnsupported, "UNIQUE", 8},
		{"(a INT REFERENCES t (a))", classUnsupported, "FOREIGN KEY", 7},
		{"(a INT, b AS (a + 1))", classUnsupported, "generated", 10},
		{"(a TEXT COLLATE nocase)", classUnsupported, "COLLATE", 8},
		{"(a STRUCT(b BIT)[])", classUnsupported, "BIT", -1},
		{"(a VARIANT)", classUnsupported, "VARIANT", -1},
		{"(a) AS SELECT 1", classParser, "only a list", 4},
		{"(a INT INT)", classParser, "syntax error", 7},
	} {
		_, err := db.Declare(t.Context(), test.body)
		if e := wantError(t, err, test.class, test.part); e.Position != test.position {
			t.Errorf("%s: got %#v", test.body, e)
		}
	}
}
