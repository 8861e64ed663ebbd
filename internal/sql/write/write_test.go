package write_test

import (
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/write"
)

const (
	seed   = "INSERT INTO t VALUES (1, 10, 'a'), (2, 20, NULL), (3, 30, 'c')"
	source = "(VALUES (2, 5, 'x'), (3, 6, 'y'), (4, 7, 'z')) u(id, n, s)"
)

// plain runs statements in DuckDB alone, and returns the rows of each.
func (f *fixture) plain(texts ...string) (results []string) {
	conn := must(f.db.Conn())
	defer conn.Release()
	for _, text := range texts {
		var rows lines
		if err := conn.Query(f.Context(), text, duck.Args{}, rows.add); err != nil {
			f.Fatalf("in DuckDB, %s: %v", text, err)
		}
		results = append(results, rows.String())
	}
	return results
}

func TestAsInDuckDB(t *testing.T) {
	f := newFixture(t, columns, 4)
	for _, text := range []string{
		"INSERT INTO t (s, id) VALUES ('it''s', 4), (NULL, -5)",
		"INSERT INTO t VALUES (4, DEFAULT, 5), ('5', 1.5, true)",
		"INSERT INTO t BY NAME SELECT 'x' AS s, i AS id FROM range(4, 7) r(i)",
		"WITH c AS (SELECT 9 AS k) INSERT INTO t (id) SELECT k FROM c",
		"INSERT OR IGNORE INTO t VALUES (1, 0, ''), (4, 1, ''), (4, 2, '')",
		"INSERT OR REPLACE INTO t (id, s) VALUES (1, NULL), (4, 'd')",
		"INSERT INTO t AS x FROM " + source + " ON CONFLICT (id) DO UPDATE SET n = n + x.n + excluded.n, s = excluded.s WHERE excluded.n > 5",
		"UPDATE t SET n = DEFAULT, s = n WHERE s IS NOT NULL",
		"UPDATE t x SET (n, s) = (u.n, x.s || u.s) FROM " + source + " WHERE u.id = x.id",
		"UPDATE t SET n = 1 FROM range(3)",
		"WITH c AS (SELECT 2 AS k) DELETE FROM t x WHERE id IN (FROM c)",
		"DELETE FROM t USING " + source + " WHERE t.id < u.id - 1",
		"MERGE INTO t USING " + source + " USING (id) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT",
		"MERGE INTO t USING (SELECT 'q' AS s, 3 AS id UNION SELECT 'r', 8) USING (id) WHEN MATCHED THEN UPDATE BY NAME WHEN NOT MATCHED THEN INSERT BY NAME",
		"MERGE INTO t USING " + source + " ON t.id = u.id WHEN NOT MATCHED BY SOURCE THEN DELETE",
		"MERGE INTO t USING " + source + ` ON t.id = u.id
			WHEN MATCHED AND t.s IS NULL THEN DO NOTHING WHEN MATCHED AND u.n > 9 THEN UPDATE SET n = -u.n WHEN MATCHED THEN DELETE
			WHEN NOT MATCHED AND n < 0 THEN ERROR WHEN NOT MATCHED THEN INSERT (id, s) VALUES (id, s || n)
			WHEN NOT MATCHED BY SOURCE AND n = 10 THEN UPDATE SET s = s || t.n`,
	} {
		clear(f.records["c"])
		f.exec(seed)
		f.query(must(write.Query(must(statement.Parse(text)).(*statement.Change), f.schema()))) // EXPLAIN must be able to bind it
		text += " RETURNING id, n + 1, s"
		want := f.plain("CREATE OR REPLACE TABLE t "+columns, seed, text, "FROM t")
		changed, returned, err := f.run(text)
		if left := f.query("SELECT id, n, s FROM t"); err != nil || returned != want[2] || left != want[3] || int(changed) != strings.Count(returned, "[") {
			t.Errorf("%s: %d, %v\nreturned %s\n    want %s\n    left %s\n    want %s", text, changed, err, returned, want[2], left, want[3])
		}
	}
}

func TestRefusedChangesNothing(t *testing.T) {
	f := newFixture(t, columns, 4)
	f.exec(seed)
	before := f.String()
	merge := "MERGE INTO t USING " + source + " ON t.id = u.id "
	for text, want := range map[string]string{
		"INSERT INTO t (id) VALUES (2)":                                           `duplicate key "2"`,
		"INSERT INTO t (id) FROM range(3, 50)":                                    `duplicate key "3"`,
		"INSERT INTO t (id) VALUES (8), (9), (8)":                                 `duplicate key "8"`,
		merge + "WHEN NOT MATCHED THEN INSERT (id) VALUES (1)":                    `duplicate key "1"`,
		"INSERT INTO t (id, n) VALUES (8, 1), (9, 'x')":                           "convert",
		"INSERT INTO t (id, n) VALUES (8, 1), (9, NULL)":                          "cannot be NULL",
		"INSERT INTO t DEFAULT VALUES":                                            "needs a key",
		"INSERT INTO t VALUES (8)":                                                "1 values are given for 3 columns",
		"INSERT INTO t (id) SELECT 8, 9 WHERE false":                              "2 values are given for 1 columns",
		"INSERT INTO t (id, x) VALUES (8, 9)":                                     `no column "x"`,
		"INSERT INTO t (id, s) VALUES (8, repeat('x', 5000000))":                  "past the limit",
		"INSERT OR REPLACE INTO t (id, n) VALUES (1, 1), (1, 2)":                  "in different ways",
		"INSERT INTO t (id) VALUES (8) ON CONFLICT (n) DO NOTHING":                "no part of that",
		"INSERT INTO t (id) FROM range(9) ON CONFLICT DO UPDATE SET n = x":        `"x"`,
		"UPDATE t SET id = 5 WHERE false":                                         "key column",
		"UPDATE t SET _generation = 5 WHERE false":                                "cannot be set",
		"UPDATE t SET _val = '{\"n\": \"x\"}'":                                    `"x"`,
		"UPDATE t SET n = 1, N = 2":                                               "two values",
		"UPDATE t SET n = max(n)":                                                 "aggregate function is not allowed",
		"UPDATE t SET n = i FROM range(2) r(i)":                                   "in different ways",
		"UPDATE t SET n = 0 RETURNING s::INTEGER":                                 "convert",
		"DELETE FROM t RETURNING _generation":                                     "only the commit",
		merge + "WHEN MATCHED THEN UPDATE SET n = sum(u.n)":                       "aggregate function is not allowed",
		merge + "WHEN NOT MATCHED THEN INSERT VALUES (id, t.n, s)":                `"t"`,
		merge + "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN ERROR 'no ' || s": "no z",
		merge + "+ 1 WHEN MATCHED THEN UPDATE SET *":                              "cannot change a key",
	} {
		code := cacheop.Invalid
		if strings.HasPrefix(want, "duplicate") {
			code = cacheop.Exists
		}
		_, _, err := f.run(text)
		f.wantFailure(err, code, want)
		f.want(f.String(), before)
	}
}

func TestSimpleInsertIsOneCall(t *testing.T) {
	f := newFixture(t, columns, 4)
	f.exec("INSERT INTO t (id, s) VALUES (?, 'a')", 1)
	f.want(f.String(), `{"id":1,"n":7,"s":"a"}`)
	f.want([3]any{f.selects, f.calls, f.commits[0].Receipt == nil}, [3]any{0, 1, true})
}

// Adding a SELECT makes DuckDB cast what would otherwise be taken as it is.
func TestLiteralsAreWhatCastsGive(t *testing.T) {
	values := []any{1, 300, 0.1, float32(2), "1", "2024-02-03", true, []int{1}, []byte("a"), time.Unix(86400, 0).UTC(), time.Unix(1, 5000).In(time.FixedZone("", 3600))}
	literals := []string{"0", "-7", "1.50", "0.1", "-0.0", "007", "16777217", "9223372036854775808", "'1'", `'\x41'`, "'2024-02-03T04:05:06+02:00'", "TRUE", "null"}
	for _, typ := range []string{"TINYINT", "HUGEINT", "FLOAT", "DOUBLE", "DECIMAL(9,1)", "VARCHAR", "JSON", "BLOB", "BOOLEAN", "DATE", "TIMESTAMP", "TIMESTAMPTZ", "INTEGER[]"} {
		f := newFixture(t, "(id INTEGER PRIMARY KEY, v "+typ+")", 1)
		compare := func(value string, args ...any) {
			var stored [2]string
			for i, id := range []string{"1", "(SELECT 1)"} {
				clear(f.records["c"])
				_, _, _ = f.run("INSERT INTO t VALUES ("+id+", "+value+")", args...) // a failure stores nothing
				stored[i] = string(f.records["c"]["1"].Value)
			}
			if stored[0] != stored[1] {
				t.Errorf("%s %v as %s: stored %q, but with a cast %q", value, args, typ, stored[0], stored[1])
			}
		}
		for _, literal := range literals {
			compare(literal)
		}
		for _, value := range values {
			compare("?", value)
		}
	}
}

func TestInferredColumnsLoseNothing(t *testing.T) {
	f := newFixture(t, "", 4)
	f.exec("INSERT INTO t (id, n, at, j) VALUES (1, 1, {a: 1}, '[1]'::JSON)")
	_, _, err := f.run("UPDATE t SET n = 'many'")
	f.wantFailure(err, cacheop.Invalid, `cannot take "many"`)
	f.exec("INSERT INTO t (id, n) VALUES (2, 2 + 0), (3, 0.5)")
	f.exec("UPDATE t SET n = 0.125, at = {a: 1.5, b: 2} WHERE id = 1")
	f.want(f.String(), `{"id":1,"n":0.125,"at":{"a":1.5,"b":2},"j":[1]} {"id":2,"n":2} {"id":3,"n":0.5}`)
	_, _, err = f.run("INSERT INTO t (id, m) VALUES (4, 4)")
	f.wantFailure(err, cacheop.Invalid, `has a field "m"`)
}

func TestUpdateKeepsExpiry(t *testing.T) {
	f := newFixture(t, columns, 1)
	f.exec(seed)
	record := f.records["c"]["1"]
	record.Expires = time.Now().Add(time.Hour).UnixMilli()
	f.records["c"]["1"] = record
	f.want(f.exec("UPDATE t SET n = 0"), int64(3))
	f.want(f.records["c"]["1"].Expires, record.Expires)
}

func TestBatchesKeepTheLimits(t *testing.T) {
	f := newFixture(t, columns, 1)
	f.exec("INSERT INTO t (id) FROM range(?)", limit.Writes+1)
	f.exec("UPDATE t SET s = repeat('x', 3 << 20) WHERE id < 7")
	var sizes [4]int
	for i, request := range f.commits {
		sizes[i] = len(request.Ops)
	}
	f.want(sizes, [4]int{limit.Writes, 1, 5, 2})
}

func TestQueryKeepsTheWhereClause(t *testing.T) {
	f := newFixture(t, columns, 1)
	query := must(write.Query(must(statement.Parse("DELETE FROM t x WHERE id = ?")).(*statement.Change), f.schema()))
	f.want(query, `SELECT "x"."_entry", "x"."_generation" FROM "default"."t" AS "x" WHERE (id = $1)`)
}

func TestOnlyTheChosenBranchIsEvaluated(t *testing.T) {
	f := newFixture(t, columns, 4)
	f.exec(seed)
	f.exec("MERGE INTO t USING (VALUES (1, '5'), (2, 'x')) u(id, v) USING (id) WHEN MATCHED AND v <> 'x' THEN UPDATE SET n = v WHEN MATCHED THEN DELETE")
	f.want(f.query("SELECT id, n FROM t"), "[1,5] [3,30]")
}
