package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
)

var changesSeed = flag.Uint64("changes-seed", 1, "the seed of the random SQL changes")

// A sqlWriter runs statements on tables in the namespace w.
type sqlWriter struct {
	*testing.T
	*grid
}

func TestSQLWrites(t *testing.T) {
	t.Parallel()
	runSQLWriters(t, startGrid(t, ""), map[string]func(sqlWriter){
		"each kind of statement":           sqlWriter.eachKind,
		"random changes agree with DuckDB": sqlWriter.agreeWithDuckDB,
		"bad data changes nothing":         sqlWriter.badData,
		"caches without a declaration":     sqlWriter.inferred,
		"statements past one batch":        sqlWriter.manyBatches,
		"concurrent increments":            sqlWriter.increments,
	})
}

func TestSQLWritesAcrossNodes(t *testing.T) {
	t.Parallel()
	runSQLWriters(t, startGrid(t, "", "", ""), map[string]func(sqlWriter){
		"each kind of statement":    sqlWriter.eachKind,
		"statements past one batch": sqlWriter.manyBatches,
	})
}

func runSQLWriters(t *testing.T, g *grid, tests map[string]func(sqlWriter)) {
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "w", Partitions: 3, Memory: true}))
	for name, run := range tests {
		t.Run(name, func(t *testing.T) { run(sqlWriter{t, g}) })
	}
}

func (w sqlWriter) exec(statement string, args ...any) int64 {
	w.Helper()
	changed, err := w.client.Caches().Exec(deadline(w.T), statement, args...)
	if err != nil {
		w.Fatalf("%s: %v", statement, err)
	}
	return changed
}

// rows returns a statement's result as sorted JSON.
func (w sqlWriter) rows(statement string, args ...any) (string, error) {
	rows, err := codec.Collect(cache.Query[[]any](deadline(w.T), w.client.Caches(), statement, args...))
	return w.sorted(rows), err
}

func (w sqlWriter) sorted(rows [][]any) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = toJSON(w.T, row)
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func (w sqlWriter) want(statement, want string, args ...any) {
	w.Helper()
	if got, err := w.rows(statement, args...); err != nil || got != want {
		w.Errorf("%s: %v\n got %s\nwant %s", statement, err, got, want)
	}
}

func (w sqlWriter) eachKind() {
	w.exec("CREATE TABLE w.stock (item VARCHAR, shop INTEGER, n INTEGER DEFAULT 1, PRIMARY KEY (item, shop)) WITH (affinity_key = 'shop')")
	w.exec("CREATE TABLE w.delivery (item VARCHAR PRIMARY KEY, n INTEGER) WITH (replicated = true)")
	wantEqual(w.T, "inserted", w.exec("INSERT INTO w.delivery VALUES (?, ?), ('c.d', 30)", "b", 20), 2)
	w.want("INSERT INTO w.stock (shop, item) VALUES (1, 'a'), (1, 'b'), (2, 'b') RETURNING *", `["a",1,1] ["b",1,1] ["b",2,1]`)
	w.want("UPDATE w.stock SET n = n + $by WHERE item = 'a' AND shop = $shop RETURNING n", "[5]", cache.Named("by", 4), cache.Named("shop", 1))
	w.want("UPDATE w.stock s SET n = d.n + ? FROM w.delivery d WHERE d.item = s.item AND shop = ? RETURNING n", "[22]", 2, 2)
	w.want("INSERT INTO w.stock VALUES ('a', 1, 2), ('a', 2, 3) ON CONFLICT (shop, item) DO UPDATE SET n = n * excluded.n RETURNING shop, n", "[1,10] [2,3]")
	w.want("INSERT OR IGNORE INTO w.stock VALUES ('a', 1, 0) RETURNING n", "")
	w.want(`MERGE INTO w.stock s USING w.delivery d ON s.item = d.item AND shop = 1
		WHEN MATCHED THEN UPDATE SET n = s.n + d.n WHEN NOT MATCHED THEN INSERT VALUES (_key, 1, n)
		WHEN NOT MATCHED BY SOURCE AND n = 3 THEN DELETE RETURNING *`, `["a",2,3] ["b",1,21] ["c.d",1,30]`)
	wantEqual(w.T, "deleted", w.exec("WITH stock AS (SELECT 22 AS n) DELETE FROM w.stock s WHERE n IN (FROM stock)"), 1)
	w.want("FROM w.stock", `["a",1,10] ["b",1,21] ["c.d",1,30]`)

	stock := must[*cache.Cache[struct{ N int }]](w.T)(client.OpenCache[struct{ N int }](deadline(w.T), w.client, "w.stock"))
	wantEqual(w.T, "the record by its key", get(w.T, stock, []any{"c.d", 1}).N, 30)
}

func (w sqlWriter) badData() {
	w.exec("CREATE TABLE w.strict (id INTEGER PRIMARY KEY, n TINYINT NOT NULL)")
	w.exec("INSERT INTO w.strict SELECT range, range FROM range(100)")
	for statement, want := range map[string]string{
		"INSERT INTO w.strict VALUES (5, 5)":                              `duplicate key "5"`,
		"INSERT INTO w.strict SELECT range, 0 FROM range(99, 3000)":       `duplicate key "99"`,
		"UPDATE w.strict SET n = id + 29":                                 "out of range",
		"UPDATE w.strict SET n = nullif(99 - n, 0)":                       "cannot be NULL",
		"UPDATE w.strict SET n = max(n)":                                  "aggregate function is not allowed",
		"UPDATE w.strict SET n = range FROM range(2)":                     "in different ways",
		"DELETE FROM w.strict RETURNING CAST(id + 29 AS TINYINT)":         "out of range",
		"WITH d AS (DELETE FROM w.strict) UPDATE w.strict SET n = 0":      "",
		"INSERT OR REPLACE INTO w.strict SELECT id, id * 2 FROM w.strict": "out of range",
	} {
		_, err := w.rows(statement)
		if err == nil || !strings.Contains(err.Error(), want) {
			w.Errorf("%s: got %v, want %q", statement, err, want)
		} else if strings.HasPrefix(want, "duplicate") {
			wantError(w.T, err, cache.ErrExists)
		}
		w.want("SELECT count(*), count(*) FILTER (n = id) FROM w.strict", "[100,100]")
	}
}

func (w sqlWriter) inferred() {
	people := newCache[map[string]any](w.T, w.grid, "w.people", cache.Config{})
	w.exec("INSERT INTO w.people (_key, name, age) VALUES ('ann', 'Ann', 30)")
	before := put(w.T, people, "bob", map[string]any{"age": 40, "tags": []string{"x"}}, cache.TTL(time.Hour))
	w.exec("UPDATE w.people SET age = age + 0.5 WHERE _key = 'bob'")
	w.exec("INSERT INTO w.people (_key, age) VALUES ('ann', 1), ('cy', 2) ON CONFLICT DO UPDATE SET age = age + excluded.age")
	w.want("SELECT _key, name, age::DOUBLE, tags FROM w.people", `["ann","Ann",31,null] ["bob",null,40.5,["x"]] ["cy",null,2,null]`)
	after := must[cache.Record[map[string]any]](w.T)(people.GetRecord(deadline(w.T), "bob"))
	wantEqual(w.T, "the expiry", after.Expires, before.Expires)

	counts := newCache[int](w.T, w.grid, "w.counts", cache.Config{})
	put(w.T, counts, "a", 1)
	w.exec("INSERT INTO w.counts VALUES ('a', 2), ('b', 3) ON CONFLICT DO UPDATE SET _val = _val + excluded._val")
	w.exec("UPDATE w.counts SET _val = _val * 10")
	wantEqual(w.T, "the sum", get(w.T, counts, "a")+get(w.T, counts, "b"), 60)
}

// manyBatches has a rival at some of the records, so that conflicts come after commits.
func (w sqlWriter) manyBatches() {
	const rows, rivals = 6 * limit.Writes, 30
	w.exec("CREATE TABLE w.many (id INTEGER PRIMARY KEY, n INTEGER)")
	wantEqual(w.T, "inserted", w.exec("INSERT INTO w.many SELECT range, 0 FROM range(?)", rows), rows)
	var rival errgroup.Group
	rival.Go(func() error { return w.repeat(rivals, "UPDATE w.many SET n = n + 1 WHERE id % 1000 = 0") })
	wantEqual(w.T, "updated", w.exec("UPDATE w.many SET n = n + 1000"), rows)
	wantEqual(w.T, "merged", w.exec("MERGE INTO w.many USING range(?) ON id = range WHEN MATCHED THEN UPDATE SET n = n + 1000", rows), rows)
	check(w.T, rival.Wait())
	w.want("SELECT n, count(*) FROM w.many GROUP BY n", fmt.Sprintf("[2000,%d] [%d,6]", rows-6, 2000+rivals))
	wantEqual(w.T, "deleted", w.exec("DELETE FROM w.many"), rows)
}

func (w sqlWriter) increments() {
	const clients, times = 16, 2
	w.exec("CREATE TABLE w.hits (id INTEGER PRIMARY KEY, n INTEGER)")
	w.exec("INSERT INTO w.hits VALUES (1, 0)")
	for _, statement := range []string{
		"UPDATE w.hits SET n = n + 1 WHERE id = 1",
		"INSERT INTO w.hits VALUES (2, 1), (3, 1), (4, 1) ON CONFLICT DO UPDATE SET n = n + 1",
		"MERGE INTO w.hits USING range(5, 8) r(id) USING (id) WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (id, 1)",
	} {
		var all errgroup.Group
		for range clients {
			all.Go(func() error { return w.repeat(times, statement) })
		}
		check(w.T, all.Wait())
	}
	w.want("SELECT n, count(*) FROM w.hits GROUP BY n", fmt.Sprintf("[%d,7]", clients*times))
}

func (w sqlWriter) repeat(times int, statement string) error {
	ctx := deadline(w.T)
	for range times {
		if _, err := w.client.Caches().Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// changeGrammar gives each source distinct keys, because DuckDB lets any one of several rows change a record.
var changeGrammar = map[string][]string{
	"change": {
		"INSERT INTO w.t VALUES (<key>, <digit>, <text>, DEFAULT)",
		"INSERT INTO w.t (id, s) SELECT id, s FROM <source> WHERE <u>",
		"INSERT OR <or> INTO w.t BY NAME SELECT s, id, n FROM <source>",
		"INSERT INTO w.t (id, n, s) SELECT * FROM <source> ON CONFLICT DO UPDATE SET <set>, d = excluded.n WHERE <t>",
		"UPDATE w.t SET <set> WHERE <t>",
		"UPDATE w.t SET d = t.n * <digit> / 3, n = <digit> + length(t.s) WHERE <t>",
		"UPDATE w.t SET <set>, d = u.n FROM <source> WHERE t.id = u.id AND <u>",
		"DELETE FROM w.t WHERE <t> AND <t>",
		"DELETE FROM w.t USING <source> WHERE t.n = u.n AND <t>",
		"MERGE INTO w.t USING <source> <on> WHEN MATCHED AND <u> THEN <matched> WHEN MATCHED AND <t> THEN <matched> <unmatched>",
		"MERGE INTO w.t USING <source> <on> <unmatched> WHEN NOT MATCHED BY SOURCE AND <t> AND n > <digit> THEN <matched>",
	},
	"source": {
		"(SELECT range + <key> AS id, range % 3 AS n, <text> AS s FROM range(<digit>)) u",
		"(VALUES (<digit>, 1, <text>), (1<digit>, <digit>, 'v')) u(id, n, s)",
		"(SELECT id + <digit> AS id, n, s FROM w.t WHERE id < 20) u",
	},
	"on":        {"USING (id)", "ON t.id = u.id", "ON t.id = u.id AND t.n < 5"},
	"matched":   {"DELETE", "DO NOTHING", "UPDATE SET <set>", "UPDATE SET <set>"},
	"unmatched": {"WHEN NOT MATCHED THEN INSERT BY NAME", "WHEN NOT MATCHED AND n < <digit> THEN INSERT (id, s) VALUES (id, s || n)"},
	"set":       {"n = (t.n + <digit>) % 10", "s = <text>", "n = DEFAULT", "(n, s) = (t.id % 10, t.n)"},
	"t":         {"t.id = <key>", "t.id > <key>", "t.n < <digit>", "t.s IS NULL", "t.s <> <text>", "t.id IN (<key>, <key>)", "true"},
	"u":         {"u.n > 0", "u.s IS NOT NULL", "u.id % 2 = 0"},
	"or":        {"REPLACE", "IGNORE"},
	"text":      {"'a'", "'b'", "NULL::VARCHAR", "''"},
	"key":       {"<digit>", "1<digit>"},
	"digit":     strings.Split("0123456789", ""),
}

var changeSymbol = regexp.MustCompile(`<[a-z]+>`)

func randomChange(random *rand.Rand, symbol string) string {
	choices := changeGrammar[strings.Trim(symbol, "<>")]
	return changeSymbol.ReplaceAllStringFunc(choices[random.IntN(len(choices))], func(s string) string { return randomChange(random, s) })
}

func (w sqlWriter) agreeWithDuckDB() {
	const (
		create = "CREATE TABLE w.t (id INTEGER PRIMARY KEY, n SMALLINT NOT NULL DEFAULT 4, s VARCHAR, d DECIMAL(3,1) DEFAULT 0.5)"
		row    = "id, n, s, d::VARCHAR"
	)
	db := must[*duck.DB](w.T)(duck.Open(duck.Config{}))
	defer db.Close()
	plain := must[*duck.Conn](w.T)(db.Conn())
	defer plain.Release()
	check(w.T, plain.Exec(deadline(w.T), "CREATE SCHEMA w", nil))
	check(w.T, plain.Exec(deadline(w.T), create, nil))
	w.exec(create)

	random, effective := rand.New(rand.NewPCG(*changesSeed, 0)), 0
	for range 100 {
		change := randomChange(random, "change") + " RETURNING " + row
		if w.compare(plain, change, change) != "" {
			effective++
		}
		w.compare(plain, "SELECT "+row+" FROM w.t", change)
	}
	if effective < 30 {
		w.Errorf("only %d statements changed anything", effective)
	}
}

// compare returns the rows of a statement, which must be DuckDB's, or nothing if it fails in both.
func (w sqlWriter) compare(plain *duck.Conn, statement, after string) string {
	var rows [][]any
	wantErr := plain.Query(deadline(w.T), statement, nil, func(_ []column.Column, page []byte) error {
		more, err := codec.Collect(codec.Rows[[]any](duck.Pages(page)()))
		rows = append(rows, more...)
		return err
	})
	got, err := w.rows(statement)
	if want := w.sorted(rows); (err == nil) != (wantErr == nil) || (err == nil && got != want) {
		w.Fatalf("seed %d, at %s\n got %s, %v\nwant %s, %v", *changesSeed, after, got, err, want, wantErr)
	}
	return got
}
