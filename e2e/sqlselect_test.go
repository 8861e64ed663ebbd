package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
)

// A sqlReader runs queries on a grid that it shares with the cases before and after it.
type sqlReader struct{ sqlWriter }

type readerCase struct {
	name string
	run  func(sqlReader)
}

func TestSQLOnOneNode(t *testing.T) {
	t.Parallel()
	runSQLReaders(t, startGrid(t, ""), []readerCase{
		{"oracle", sqlReader.agreeWithOracle},
		{"misfits", sqlReader.misfits},
		{"inferred columns", sqlReader.inferredColumns},
		{"hidden columns", sqlReader.hiddenColumns},
		{"errors", sqlReader.placedErrors},
		{"sandbox", sqlReader.sandbox},
		{"runaway", sqlReader.runaway},
		{"restore and restart", sqlReader.restoreAndRestart},
	})
}

func TestSQLOnThreeNodes(t *testing.T) {
	t.Parallel()
	runSQLReaders(t, startGrid(t, "", "", "--http 127.0.0.1:0"), []readerCase{
		{"lookups go to the owner", sqlReader.lookUpsGoToTheOwner}, // first, while no node has run a statement
		{"oracle", sqlReader.agreeWithOracle},
		{"TPC-H", sqlReader.tpch},
		{"persons and companies", sqlReader.personsAndCompanies},
		{"outer joins and NULLs", sqlReader.outerJoinsAndNulls},
		{"equal values that differ", sqlReader.equalValuesThatDiffer},
		{"tables of one name", sqlReader.tablesOfOneName},
		{"preferences", sqlReader.preferences},
		{"misfits", sqlReader.misfits},
		{"inferred columns", sqlReader.inferredColumns},
		{"hidden columns", sqlReader.hiddenColumns},
		{"expiry", sqlReader.expiry},
		{"transactions", sqlReader.wholeTransactions},
		{"runaway", sqlReader.runaway},
		{"death", sqlReader.death},
	})
}

func runSQLReaders(t *testing.T, g *grid, cases []readerCase) {
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 6, Memory: true}))
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(sqlReader{sqlWriter{t, g}}) })
	}
}

func (r sqlReader) script(statements ...string) {
	r.Helper()
	for _, statement := range statements {
		r.exec(statement)
	}
}

func (r sqlReader) wantFailure(query string, parts ...string) {
	r.Helper()
	wantContains(r.T, query+": "+queryError[[]any](r.T, r.grid, query), parts...)
}

func (r sqlReader) explain(query string, args ...any) string {
	r.Helper()
	return strings.Join(queried[string](r.T, r.grid, "EXPLAIN "+query, args...), "\n")
}

func (r sqlReader) open(name string) *cache.Cache[cache.Fields] {
	r.Helper()
	return must[*cache.Cache[cache.Fields]](r.T)(client.OpenCache[cache.Fields](deadline(r.T), r.client, name))
}

// onEachNode returns the rows that a query gives through each of the nodes.
func (r sqlReader) onEachNode(query string, args ...any) (rows []string) {
	r.Helper()
	for _, node := range r.Nodes {
		c := must[*client.Client](r.T)(node.Connect(deadline(r.T)))
		r.Cleanup(c.Close)
		rows = append(rows, queried[string](r.T, &grid{client: c}, query, args...)...)
	}
	slices.Sort(rows)
	return rows
}

func (r sqlReader) lookUpsGoToTheOwner() {
	r.script("CREATE TABLE squares (n INT PRIMARY KEY, square INT)", "INSERT INTO squares SELECT range, range * range FROM range(40)")
	last, owned := r.Nodes[2], 0
	for n := range 40 {
		r.want("SELECT square FROM squares WHERE square >= ? AND n = ?", fmt.Sprintf("[%d]", n*n), -1, n)
		if n > 0 && owner(r.T, r.open("squares"), n) == last.Name { // the first finds out which argument is the key
			owned++
		}
	}
	awaitMetrics(r.T, last.URL(), r.Token, fmt.Sprint(`sql_statements_total{outcome="succeeded"} `, owned))
}

func (r sqlReader) personsAndCompanies() {
	r.script("CREATE TABLE company (id INT PRIMARY KEY, name TEXT)", "INSERT INTO company VALUES (1, 'One'), (11, 'Eleven')")
	for _, way := range []struct{ table, key, plan string }{
		{"near", "(id, company)) WITH (affinity_key = 'company')", "are collocated"},
		{"copied", "(id)) WITH (replicated = true)", "each owner joins its own copy"},
		{"apart", "(id))", "are broadcast"},
	} {
		r.exec("CREATE TABLE " + way.table + " (id INT, company INT, salary INT, PRIMARY KEY " + way.key)
		r.exec("INSERT INTO " + way.table + " VALUES (1, 1, 2000), (2, 1, 1000), (3, 11, 3000), (4, 11, 4000)")
		r.want("SELECT id FROM "+way.table+" WHERE salary > ? AND salary < ?", "[1] [3]", 1000, 4000)
		join := "SELECT p.id, c.name FROM " + way.table + " p JOIN company c ON p.company = c.id"
		r.want(join, `[1,"One"] [2,"One"] [3,"Eleven"] [4,"Eleven"]`)
		wantContains(r.T, r.explain(join), way.plan)
	}
	const local = "SELECT name || ':' || string_agg(p.id, '+' ORDER BY p.id) FROM near p FULL JOIN company c ON p.company = c.id GROUP BY name"
	wantEqual(r.T, "the local rows of all nodes", fmt.Sprint(r.onEachNode(local, cache.Local())), "[Eleven:3+4 One:1+2]")
}

func (r sqlReader) outerJoinsAndNulls() {
	r.script(
		"CREATE TABLE shop (id INT PRIMARY KEY) WITH (replicated = true)",
		"CREATE TABLE sale (id INT PRIMARY KEY, shop INT, price INT)",
		"CREATE TABLE refund (id INT PRIMARY KEY)",
		"INSERT INTO shop VALUES (1), (2), (3)",
		"INSERT INTO sale VALUES (1, 1, 10), (2, 1, 10), (3, 1, 40), (4, 1, NULL), (5, 2, 10), (6, NULL, 50)",
		"INSERT INTO refund VALUES (5), (7)",
	)
	r.want("SELECT s.id, count(*), count(DISTINCT price), avg(price) FROM shop s LEFT JOIN sale ON shop = s.id GROUP BY 1", "[1,4,2,20] [2,1,1,10] [3,1,0,null]")
	r.want("SELECT s.id, sale.id, refund.id FROM shop s LEFT JOIN sale ON shop = s.id AND s.id > 1 FULL JOIN refund ON refund.id = sale.id",
		"[1,null,null] [2,5,5] [3,null,null] [null,null,7]")
	r.want("SELECT count(DISTINCT price), avg(price) FROM sale", "[3,24]")
	r.want("FROM shop WHERE id NOT IN (SELECT shop FROM sale)", "")
	r.want("FROM shop WHERE id NOT IN (SELECT shop FROM sale WHERE price < 50)", "[3]")
}

func (r sqlReader) equalValuesThatDiffer() {
	r.script(
		"CREATE TABLE term (id INT PRIMARY KEY, span INTERVAL, zero DOUBLE)",
		"INSERT INTO term SELECT range, if(range < 39, INTERVAL 1 MONTH, INTERVAL 30 DAY), if(range < 39, '0', '-0')::DOUBLE FROM range(40)",
	)
	r.want("SELECT count(DISTINCT span), count(DISTINCT zero) FROM term", "[1,1]")
	r.want("SELECT count(DISTINCT DATE '2027-01-01' + span), count(DISTINCT signbit(zero)) FROM term", "[2,2]")
	r.want("SELECT DISTINCT span::VARCHAR FROM term", `["1 month"] ["30 days"]`)
	r.want("SELECT span::VARCHAR AS span, count(*) FROM term GROUP BY 1", `["1 month",39] ["30 days",1]`)
}

func (r sqlReader) tablesOfOneName() {
	check(r.T, r.client.Caches().CreateNamespace(deadline(r.T), cache.Namespace{Name: "other", Partitions: 1, Memory: true}))
	r.script(
		"CREATE TABLE twin (id INT PRIMARY KEY, a INT)", "INSERT INTO twin VALUES (1, 10), (2, 20)",
		"CREATE TABLE other.twin (id INT PRIMARY KEY, b INT)", "INSERT INTO other.twin VALUES (1, 30)",
	)
	r.want("SELECT a, b FROM twin JOIN other.twin USING (id)", "[10,30]")
	r.want(`SELECT "default".twin.a FROM twin WHERE EXISTS (FROM other.twin o WHERE o.id = twin.id)`, "[10]")
	r.wantFailure(`FROM twin WHERE EXISTS (FROM other.twin WHERE other.twin.id = "default".twin.id)`, "give them aliases")
}

func (r sqlReader) preferences() {
	const ids, eight = "SELECT id::VARCHAR FROM eight", "[0 1 2 3 4 5 6 7]"
	r.script("CREATE TABLE eight (id INT PRIMARY KEY)", "INSERT INTO eight FROM range(8)")
	for _, query := range []string{ids, ids + " WHERE id IN (0, 1, 2, 3, 4, 5, 6, 7)"} {
		some := queried[string](r.T, r.grid, query, cache.Prefer("_shards:0,1"))
		others := queried[string](r.T, r.grid, query, cache.Prefer("_shards:2,3,4,5|_local"))
		wantEqual(r.T, "both parts have rows", len(some) > 0 && len(others) > 0, true)
		wantEqual(r.T, "the two parts", fmt.Sprint(slices.Sorted(slices.Values(append(some, others...)))), eight)
		wantEqual(r.T, "the local rows of all nodes", fmt.Sprint(r.onEachNode(query, cache.Local())), eight)
		for prefer, want := range map[string]string{"_only_nodes:nobody": "no copy of partition", "_shards:6": "no partition 6", "_primary": "unknown preference"} {
			wantContains(r.T, queryError[string](r.T, r.grid, query, cache.Prefer(prefer)), want)
		}
	}
	for prefer, node := range map[string]string{"_local": "a", "_only_local": "a", "_prefer_nodes:b": "b", "_only_nodes:c": "c"} {
		r.want("SELECT count(*), sum(id) FROM eight", "[8,28]", cache.Prefer(prefer))
		wantContains(r.T, r.explain("ANALYZE "+ids, cache.Prefer(prefer)), node+" sent 8 rows")
	}
	r.want("SELECT count(*), sum(id) FROM eight", "[8,28]", cache.Prefer("any text"))
}

func (r sqlReader) misfits() {
	r.script(
		"CREATE TABLE pet (id INT PRIMARY KEY, name TEXT, age INT)",
		"CREATE INDEX pet_by_name ON pet (name)",
		"INSERT INTO pet VALUES (1, 'Rex', 3), (2, 'Tom', 5)",
	)
	put(r.T, r.open("pet"), 7, cache.Fields{"name": "Kit", "age": "young"})
	for _, query := range []string{
		"FROM pet", "SELECT sum(age) FROM pet", "SELECT id FROM pet WHERE age > 4", "SELECT age FROM pet WHERE id = 7",
		"SELECT age FROM pet WHERE name = 'Kit'", "SELECT a.id FROM pet a JOIN pet b ON a.id = b.age",
	} {
		r.wantFailure(query, `key "7"`, `the field "age" is "young"`)
	}
	r.want("SELECT name FROM pet", `["Kit"] ["Rex"] ["Tom"]`)
	r.want("SELECT count(*) FROM pet", "[3]")
	r.want("SELECT age FROM pet WHERE id = 1", "[3]")
	r.want("SELECT _val->>'age' FROM pet WHERE id = 7", `["young"]`)
	wantEqual(r.T, "repaired", r.exec("UPDATE pet SET age = 1 WHERE id = 7"), 1)
	r.want("SELECT sum(age), min(name) FROM pet", `[9,"Kit"]`)
}

func (r sqlReader) inferredColumns() {
	notes := newCache[cache.Fields](r.T, r.grid, "note", cache.Config{})
	r.want("SELECT count(*) FROM note", "[0]")
	put(r.T, notes, "a", cache.Fields{"size": 1})
	r.want("SELECT size, typeof(size) FROM note", `[1,"BIGINT"]`)
	put(r.T, notes, "b", cache.Fields{"size": 2.5, "by": cache.Fields{"name": "Ann"}})
	r.want("SELECT size, typeof(size), note.by.name FROM note", `[1,"DOUBLE",null] [2.5,"DOUBLE","Ann"]`)
	put(r.T, notes, "c", cache.Fields{"name": "Zed", "by": cache.Fields{"name": "Abe"}})
	r.want("SELECT note.by.name FROM note ORDER BY name LIMIT 1", `["Abe"]`)
	r.want("SELECT name FROM note WHERE _key = 'c'", `["Zed"]`)
	r.exec("DELETE FROM note WHERE _key > 'a'")
	r.want("SELECT *, typeof(size) FROM note", `[1,"BIGINT"]`)
	r.wantFailure("SELECT name FROM note", `"name" not found`)
}

func (r sqlReader) hiddenColumns() {
	r.script("CREATE TABLE tag (id INT PRIMARY KEY, word TEXT)", "INSERT INTO tag VALUES (1, 'x')")
	generation := put(r.T, r.open("tag"), 2, cache.Fields{"word": "y"}).Generation
	r.want("FROM tag WHERE _key = 2", `[2,"y"]`)
	r.want("SELECT _key, _val, _generation FROM tag WHERE word = 'y'", fmt.Sprintf(`[2,{"word":"y"},%d]`, generation))
	r.want("SELECT * EXCLUDE (word), a._key FROM tag a JOIN tag b USING (id, word) WHERE b._generation > 0", "[1,1] [2,2]")
	r.want("FROM tag a SEMI JOIN tag b ON a._key = b._key + 1", `[2,"y"]`)
	r.want("FROM (SELECT 1 AS one), tag WHERE _key = one", `[1,1,"x"]`)
	r.want("SELECT (SELECT max(_val.word::VARCHAR) FROM tag) FROM tag WHERE id = 1", `["\"y\""]`)
	r.want("SELECT t FROM tag t WHERE id = 1", `[{"id":1,"word":"x"}]`)
	r.wantFailure("SELECT t FROM tag t WHERE _key = 1", "_key cannot be used beside")
	r.wantFailure("SELECT COLUMNS('.*') FROM tag WHERE _key = 1", "_key cannot be used beside")
}

func (r sqlReader) expiry() {
	r.script("CREATE TABLE lease (id INT PRIMARY KEY, n INT)", "CREATE INDEX lease_by_n ON lease (n)", "INSERT INTO lease VALUES (1, 5)")
	leases := r.open("lease")
	wantLeases := func(want string) {
		for _, where := range []string{"true", "id IN (1, 2)", "n = 5"} {
			r.want("SELECT id FROM lease WHERE "+where, want)
		}
	}
	put(r.T, leases, 2, cache.Fields{"n": 5}, cache.TTL(time.Hour))
	wantLeases("[1] [2]")
	put(r.T, leases, 2, cache.Fields{"n": 5}, cache.TTL(200*time.Millisecond))
	await(r.T, "the record to expire", func() bool {
		r.exec("SELECT count(n) FROM lease") // so that the engines have seen it alive
		return !must[bool](r.T)(leases.Exists(deadline(r.T), 2))
	})
	wantLeases("[1]")
}

func (r sqlReader) placedErrors() {
	r.exec("CREATE TABLE place (id INT PRIMARY KEY)")
	r.wantFailure("SELECT id\nFROM place WHERE WHERE", "line 2, column 18", "syntax error")
	r.wantFailure("SELECT 'é',\n  'é', nothing FROM place", "line 2, column 8", `"nothing" not found`)
	r.wantFailure("SELECT id\n\nFROM nowhere", "line 3, column 6", `no table "nowhere"`)
	r.wantFailure("SELECT unheard(id) FROM place", "line 1, column 8", "unheard does not exist")
	r.wantFailure("SELECT id FROM place, range(3)\nGROUP BY range", "line 1, column 8", "GROUP BY")
}

func (r sqlReader) sandbox() {
	dir := r.TempDir()
	source := filepath.Join(dir, "in.csv")
	check(r.T, os.WriteFile(source, []byte("word\nhello\n"), 0o600))
	for statement, want := range map[string]string{
		"FROM read_csv('<in>')":                    "SQL reads only caches",
		"SELECT (SELECT 1 FROM read_text('<in>'))": "SQL reads only caches",
		"FROM glob('<dir>/*')":                     "SQL reads only caches",
		"FROM query('SELECT 1')":                   "SQL reads only caches",
		"FROM duckdb_settings()":                   "SQL reads only caches",
		"SELECT current_setting('threads')":        "is not available",
		"FROM '<in>'":                              "there is no table",
		"COPY (SELECT 1) TO '<dir>/out.csv'":       "cannot read or write a node's files",
		"EXPORT DATABASE '<dir>/export'":           "cannot read or write a node's files",
		"ATTACH '<dir>/new.db'":                    "the caches are the only database",
		"INSTALL '<dir>/own.duckdb_extension'":     "cannot load extensions",
		"LOAD '<dir>/own.duckdb_extension'":        "cannot load extensions",
		"SET threads = 1":                          "cannot change a node's settings",
		"PRAGMA threads = 1":                       "cannot change a node's settings",
		"SELECT 1; SET threads = 1":                "one statement at a time",
	} {
		r.wantFailure(strings.NewReplacer("<in>", source, "<dir>", dir).Replace(statement), want)
	}
	wantEqual(r.T, "files in the folder", len(must[[]os.DirEntry](r.T)(os.ReadDir(dir))), 1)
}
