package duck

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

const endless = "FROM range(1e12::BIGINT)"

func TestQueryStreams(t *testing.T) {
	_, c := open(t)
	enough := errors.New("enough")
	var pages [][]byte
	err := c.Query(t.Context(), endless, nil, func(_ []column.Column, page []byte) error {
		if pages = append(pages, page); len(pages) == 3 {
			return enough
		}
		return nil
	})
	if err != enough {
		t.Fatalf("got %v", err)
	}
	next := 0
	for _, page := range pages {
		if len(page) > pageRoom {
			t.Errorf("a page has %d bytes", len(page))
		}
		for row, err := range codec.Rows[[1]int](codec.Blocks(page)) {
			if err != nil || row[0] != next {
				t.Fatalf("row %d is %v, %v", next, row, err)
			}
			next++
		}
	}
	wantRows(t, c, "SELECT 1", "[1]")
}

func TestEmptyResultHasColumns(t *testing.T) {
	_, c := open(t)
	columns, rows, err := query(c, "SELECT 1 AS a WHERE false", nil)
	if err != nil || len(rows) > 0 || column.Declare(columns) != `"a" INTEGER` {
		t.Errorf("got %v, %v, %v", columns, rows, err)
	}
}

func TestErrorInMidStream(t *testing.T) {
	_, c := open(t)
	const sql = "SELECT if(range < 3_000_000, range, error('too far')) " + endless
	_, rows, err := query(c, sql, nil)
	if _ = wantError(t, err, classInput, "too far"); len(rows) == 0 {
		t.Error("no rows came before the error")
	}
	_ = wantError(t, c.Exec(t.Context(), sql, nil), classInput, "too far")
}

func TestCancel(t *testing.T) {
	db, c := open(t)
	cause := errors.New("the user left")
	for name, run := range map[string]func(ctx context.Context, cancel func()) error{
		"before": func(ctx context.Context, cancel func()) error {
			cancel()
			return c.Exec(ctx, "SELECT 1", nil)
		},
		"while starting": func(ctx context.Context, cancel func()) error {
			go cancel()
			return c.Exec(ctx, "SELECT sum(range) "+endless, nil)
		},
		"while computing": func(ctx context.Context, cancel func()) error {
			source, release := db.Feed(columnsOf(column.BigInt), 1, func() iter.Seq2[[]byte, error] {
				cancel()
				return codec.Blocks(fromJSON(t, "[1]"))
			})
			defer release()
			return c.Exec(ctx, "SELECT sum(range * c0) "+endless+", "+source, nil)
		},
		"between pages": func(ctx context.Context, cancel func()) error {
			return c.Query(ctx, endless, nil, func([]column.Column, []byte) error { cancel(); return nil })
		},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		if err := run(ctx, func() { cancel(cause) }); err != cause {
			t.Errorf("%s: got %v", name, err)
		}
		wantRows(t, c, "SELECT 1", "[1]")
	}
}

func TestLateCancelSparesTheNextStatement(t *testing.T) {
	db, c := open(t)
	exec(t, c, "CREATE TABLE t (a INT)", "BEGIN", "INSERT INTO t VALUES (1)")
	ctx, cancel := context.WithCancel(t.Context())
	stop := c.watch(ctx)
	cancel()
	stop()
	c.Release()
	wantRows(t, connect(t, db), "SELECT count(*) FROM t", "[0]")
}

func TestErrors(t *testing.T) {
	_, c := open(t)
	for _, test := range []struct {
		sql, class, part string
		position         int
	}{
		{"SELECT 'é' FROM FROM", "Parser", "syntax error", 17},
		{"SELECT 'é', $10, nope", "Binder", "nope", 18},
		{"FROM nope", "Catalog", "nope", 5},
		{"SELECT 'x'::INT", "Conversion", "'x'", 10},
		{"SELECT 1\x00; SELECT 2", "Parser", "NUL", 8},
		{"SELECT '\xff'", "Parser", "UTF-8", -1},
		{"CREATE TABLE nope (a INT); SELECT 1", "Parser", "found 2", -1},
		{" -- nothing", "Parser", "found 0", -1},
		{"SELECT $2", classInput, "$2", -1},
		{"SELECT 1::VARIANT", classUnsupported, "cast it", -1},
		{"SELECT ['POINT(1 2)'::GEOMETRY]", classUnsupported, "cast it", -1},
	} {
		_, _, err := query(c, test.sql, Args{"10": nil})
		if e := wantError(t, err, test.class, test.part); e.Position != test.position || strings.Contains(e.Message, "LINE") {
			t.Errorf("%q: got %#v", test.sql, e)
		}
	}
	wantRows(t, c, "SELECT count(*) FROM duckdb_tables()", "[0]")
}

func TestArgs(t *testing.T) {
	_, c := open(t)
	check := func(arg codec.Raw, wantType, want string) {
		t.Helper()
		columns, rows, err := query(c, "SELECT $1", Args{"1": arg})
		must(t, err)
		if got := show(t, rows); columns[0].Type.String() != wantType || got != "["+want+"]" {
			t.Errorf("got %s %s, want %s %s", columns[0].Type, got, wantType, want)
		}
	}
	for text, wantType := range map[string]string{
		`null`: "INTEGER", `true`: "BOOLEAN", `-1`: "BIGINT", `18446744073709551615`: "UBIGINT",
		`-18446744073709551616`: "HUGEINT", `1.5`: "DOUBLE", `-0.050`: "DECIMAL(3,3)", `"a\u0000b"`: "VARCHAR", `""`: "VARCHAR",
		`[]`: "INTEGER[]", `[null,"a"]`: "VARCHAR[]", `[[],null,[1]]`: "BIGINT[][]", `[1,2.5]`: "DOUBLE[]",
		`[-1,18446744073709551615]`: "HUGEINT[]", `[100.10,0.20]`: "DECIMAL(5,2)[]",
	} {
		check(fromJSON(t, text), wantType, text)
	}
	check(fromJSON(t, `[1,2.50]`), "DECIMAL(22,2)[]", `[1.00,2.50]`)
	check(msgp.AppendBytes(nil, []byte{0xff}), "BLOB", `"/w=="`)
	check(msgp.AppendTimeExt(nil, time.Unix(-1, 1999)), "TIMESTAMPTZ", `"1969-12-31T23:59:59.000001Z"`)

	for part, arg := range map[string]codec.Raw{
		"a map": fromJSON(t, `{}`), "both": fromJSON(t, `[1,"a"]`), "UTF-8": msgp.AppendString(nil, "\xff"),
		"range": msgp.AppendTimeExt(nil, time.Unix(1<<50, 0)),
	} {
		_ = wantError(t, c.Exec(t.Context(), "SELECT $1", Args{"1": arg}), classInput, part)
	}
}

func TestQueryAndDescribeAgree(t *testing.T) {
	_, c := open(t)
	exec(t, c, "CREATE TABLE t AS SELECT DATE '2020-01-01' AS d")
	args := Args{"1": fromJSON(t, `1`), "3": fromJSON(t, `"2020-01-02"`), "4": fromJSON(t, `[1,2]`), "day": fromJSON(t, `1.50`)}
	for _, test := range []struct{ sql, columns, rows string }{
		{"SELECT 1 a, 'x' a, NULL b;", `"a" INTEGER, "a" VARCHAR, "b" INTEGER`, `[1,"x",null]`},
		{"SELECT ? + 1 a, NULL a; -- end", `"a" BIGINT, "a" INTEGER`, `[2,null]`},
		{"SELECT $3", `"$3" VARCHAR`, `["2020-01-02"]`},
		{`SELECT $3 AS "$1", '$4' s, ? l`, `"$1" VARCHAR, "s" VARCHAR, "l" BIGINT[]`, `["2020-01-02","$4",[1,2]]`},
		{"SELECT d < $3 a, d = $3 b, 2 IN $4 c FROM t", `"a" BOOLEAN, "b" BOOLEAN, "c" BOOLEAN`, `[true,false,true]`},
		{"SELECT $Day a, {j: '1'::JSON} s", `"a" DECIMAL(3,2), "s" STRUCT("j" JSON)`, `[1.50,{"j":"1"}]`},
		{"(SELECT $1 a) UNION ALL (SELECT 2.5)", `"a" DECIMAL(20,1)`, `[1.0][2.5]`},
		{"PIVOT t ON d", `"2020-01-01" BIGINT`, `[1]`},
		{"INSERT INTO t VALUES ($3) RETURNING d", `"d" DATE`, `["2020-01-02"]`},
	} {
		t.Run(test.sql, func(t *testing.T) {
			described, err := c.Describe(t.Context(), test.sql, args)
			must(t, err)
			columns, rows, err := query(c, test.sql, args)
			must(t, err)
			if column.Declare(columns) != test.columns || show(t, rows) != test.rows || !reflect.DeepEqual(described, columns) {
				t.Errorf("got %s: %s, described as %s", column.Declare(columns), show(t, rows), column.Declare(described))
			}
		})
	}
	wantRows(t, c, "SELECT count(*) FROM t", "[2]")
	_, err := c.Describe(t.Context(), "SELECT sum(range + $1) "+endless, args)
	must(t, err)
}
