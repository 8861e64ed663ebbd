package connector

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/pgtest"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/plan"
)

type database struct {
	*testing.T
	server *pgtest.Server
	hub    *Hub
	conn   *object.Connection
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Exec(t, `ALTER DATABASE postgres SET TimeZone = 'Asia/Tokyo'; ALTER DATABASE postgres SET DateStyle = 'German';
		ALTER DATABASE postgres SET extra_float_digits = -3; ALTER DATABASE postgres SET IntervalStyle = 'iso_8601'`)
	for name, test := range map[string]func(database){
		"types": database.types, "misfits": database.misfits, "filters": database.filters, "writes": database.writes,
		"commits": database.commits, "names": database.names, "pools": database.pools, "restart": database.restart,
	} {
		t.Run(name, func(t *testing.T) {
			test(database{t, server, newHub(t, Config{}), connection(object.Postgres, options{"url": server.URL()})})
		})
	}
}

func (d database) exec(statements string) string { d.Helper(); return d.server.Exec(d.T, statements) }

func (d database) open(name string, columns ...string) opened {
	d.Helper()
	return open(d.T, d.hub, mapping(object.Postgres, name, nil, columns...), d.conn)
}

func (d database) types() {
	d.exec(`CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN cents AS numeric(5,2)`)
	for _, c := range []struct{ remote, values, local, rows string }{
		{"bool", `('t'), ('f'), (NULL)`, "BOOLEAN", `[true] [false] [null]`},
		{"int8", `(-9223372036854775808), (300)`, "BIGINT", `[-9223372036854775808] [300]`},
		{"float4", `('0.1'), ('NaN')`, "FLOAT", `[0.1] ["NaN"]`},
		{"float8", `('0.30000000000000004'), ('-Infinity')`, "DOUBLE", `[0.30000000000000004] ["-Inf"]`},
		{"cents", `(1.5)`, "DECIMAL(5,2)", `[1.50]`},
		{"numeric", `(12345678901234567890.125)`, "DECIMAL(38,10)", `[12345678901234567890.1250000000]`},
		{"numeric(3,-2)", `(12300)`, "DECIMAL(5,0)", `[12300]`},
		{"numeric(50,1)", `(1e40)`, "VARCHAR", `["10000000000000000000000000000000000000000.0"]`},
		{"text", `(E'a\tb\n\\N\\.é'), ('')`, "VARCHAR", `["a\tb\n\\N\\.é"] [""]`},
		{"char(4)", `('ab')`, "VARCHAR", `["ab"]`},
		{"bytea", `('\x00ff'), ('')`, "BLOB", `["AP8="] [""]`},
		{"jsonb", `('{"a": [1.50, "x"]}')`, "JSON", `["{\"a\":[1.50,\"x\"]}"]`},
		{"uuid", `('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11')`, "UUID", `["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]`},
		{"date", `('2024-01-31'), ('0044-03-15 BC'), ('infinity')`, "DATE", `["2024-01-31"] ["0044-03-15 (BC)"] ["infinity"]`},
		{"time", `('24:00'), ('09:30:00.5')`, "TIME", `["24:00:00"] ["09:30:00.5"]`},
		{"timestamp", `('2024-01-31 09:30:00.25'), ('-infinity')`, "TIMESTAMP", `["2024-01-31T09:30:00.25Z"] ["-infinity"]`},
		{"timestamptz", `('2024-01-31 09:30+02'), ('0001-06-01 00:00+00 BC')`, "TIMESTAMPTZ", `["2024-01-31T07:30:00Z"] ["0000-06-01T00:00:00Z"]`},
		{"interval", `('14 mons -3 days +04:05:06.5'), ('-1 mon -1 second')`, "INTERVAL", `["1 year 2 months -3 days 04:05:06.5"] ["-1 month -00:00:01"]`},
		{"text[]", `(ARRAY['a"\,', NULL, 'NULL']), ('{}')`, "VARCHAR[]", `[["a\"\\,",null,"NULL"]] [[]]`},
		{"numeric(3,1)[]", `('{1,2.5}')`, "DECIMAL(3,1)[]", `[[1.0,2.5]]`},
		{"mood", `('ok')`, "VARCHAR", `["ok"]`},
		{"int4range", `('[1,5)')`, "VARCHAR", `["[1,5)"]`},
	} {
		d.exec("DROP TABLE IF EXISTS one, two; CREATE TABLE one (v " + c.remote + "); CREATE TABLE two (LIKE one); INSERT INTO one VALUES " + c.values)
		one := d.open("one")
		wantEqual(d, one.declared(), "v "+c.local)
		one.want(c.rows)
		_, err := d.open("two").Write(deadline(d), one.all(), one.pages(), false)
		check(d, err)
		wantEqual(d, d.exec("SELECT count(*) FROM (TABLE one EXCEPT ALL TABLE two) lost"), "0")
	}
}

func (d database) misfits() {
	d.exec(`CREATE VIEW odd AS SELECT 1/3.0 AS third, 'NaN'::numeric(5,2) AS nan, 300 AS n, '{{1,2},{3,4}}'::int[] AS grid, '[0:0]={1}'::int[] AS zero`)
	for _, declared := range []string{"third DECIMAL(38,10)", "third DOUBLE", "nan DECIMAL(5,2)", "n TINYINT", "grid INTEGER[]", "zero INTEGER[]"} {
		wantEqual(d, Transient(d.open("odd", declared).wantError(`table "odd"`, "does not fit")), false)
	}
	d.open("odd", "third VARCHAR", "nan DOUBLE", "N DECIMAL(4,1)", "grid INTEGER[][]").want(`["0.33333333333333333333","NaN",300.0,[[1,2],[3,4]]]`)
	d.exec(`CREATE VIEW doc AS SELECT '{"a": 1}'::text AS j, '[1]'::jsonb AS list`)
	d.open("doc", "j JSON", "list INTEGER[]").want(`["{\"a\":1}",[1]]`)
	_ = d.open("odd", "absent BIGINT").wantError(`no column "absent"`, `"third"`)
	_ = d.open("absent", "n BIGINT").wantError("does not exist")
}

func (d database) filters() {
	d.exec(`CREATE TABLE f (id int2, name text COLLATE "en-x-icu", code char(3), r float4, x float8, pay numeric(9,2), wide numeric, day date, at timestamptz, ip inet);
		INSERT INTO f VALUES (1, 'a', 'a', 0.1, 'NaN', 1.5, 1.5, '2024-01-31', '2024-01-31 23:00+00', '127.0.0.1'), (2, 'B"', 'b', 2, 2, 2, 2, '2024-02-01', '2024-02-01 01:00+00', NULL)`)
	table := d.open("f")
	for _, c := range []struct {
		column               int
		op                   plan.Op
		values, pushed, rows string
	}{
		{0, plan.OneOf, `[2, 99999999999]`, `"id" IN (2, 99999999999)`, "[2]"},
		{0, plan.AtLeast, `[1.5]`, "", "[1] [2]"},
		{0, plan.OneOf, `[1, "2"]`, "", "[1] [2]"},
		{0, plan.OneOf, `[null]`, "", "[1] [2]"},
		{1, plan.AtMost, `["Z"]`, `"name" COLLATE "C" <= 'Z'`, "[2]"},
		{1, plan.OneOf, `["B\"", "o'\\"]`, `"name" IN ('B"', 'o''\')`, "[2]"},
		{1, plan.OneOf, `["a\u0000"]`, "", "[1] [2]"},
		{2, plan.OneOf, `["a"]`, `"code" = 'a'`, "[1]"},
		{2, plan.AtMost, `["a "]`, "", "[1] [2]"},
		{3, plan.OneOf, `[0.1]`, "", "[1] [2]"},
		{4, plan.AtLeast, `[2.5]`, `"x" >= 2.5`, "[1]"},
		{5, plan.OneOf, `[1.5]`, `"pay" = 1.5`, "[1]"},
		{6, plan.OneOf, `[1.5]`, "", "[1] [2]"},
		{6, plan.OneOf, `[1.50]`, `"wide" = 1.50`, "[1]"},
		{7, plan.AtMost, `["2024-01-31"]`, `"day" <= '2024-01-31'`, "[1]"},
		{7, plan.AtMost, `["today"]`, "", "[1] [2]"},
		{8, plan.AtLeast, `["2024-02-01"]`, `"at" >= '2024-02-01 00:00:00+00'`, "[2]"},
		{8, plan.AtLeast, `["2024-02-01 00:00:00.0000001"]`, "", "[1] [2]"},
		{9, plan.OneOf, `["x"]`, "", "[1] [2]"},
	} {
		values, err := codec.FromJSON[[]codec.Raw]([]byte(c.values))
		check(d, err)
		condition := plan.Condition{Column: c.column, Op: c.op}
		for _, value := range values {
			condition.Values = append(condition.Values, plan.Value{Literal: value})
		}
		request := Request{Columns: []int{0}, Conditions: []plan.Condition{condition}}
		rows, err := show(table.Read(deadline(d), request))
		check(d, err)
		wantEqual(d, table.Pushed(request)+" → "+rows, c.pushed+" → "+c.rows)
	}
	rows, err := show(table.Read(deadline(d), Request{
		Conditions: []plan.Condition{{Column: 8, Op: plan.AtMost, Values: []plan.Value{{Parameter: "1"}}}},
		Args:       map[string]codec.Raw{"1": msgp.AppendTimeExt(nil, time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC))},
	}))
	check(d, err)
	wantEqual(d, rows, "[]")
}

func (d database) writes() {
	d.exec(`CREATE TABLE w (id int PRIMARY KEY, name text, other int DEFAULT 7); CREATE TABLE keyless (n int)`)
	table := d.open("w", "id INTEGER", "name VARCHAR")
	table.mustWrite(false, `[1,"a"]`, `[2,null]`)
	d.exec("UPDATE w SET other = 8")
	table.mustWrite(true, `[2,"b"]`, `[3,"x"]`, `[3,""]`)
	d.open("w", "id INTEGER").mustWrite(true, "[1]")
	const kept = `[1,"a",8] [2,"b",8] [3,"",7]`
	d.exec("CREATE VIEW sorted AS TABLE w ORDER BY id")
	sorted := d.open("sorted")
	sorted.want(kept)

	many := repeat(1100, `[1%d,"`+strings.Repeat("x", 1000)+`"]`) // more than is sent at once
	for _, c := range []struct {
		overwrite bool
		row, want string
	}{
		{false, `[1,"x"]`, "Key (id)=(1) already exists"}, {true, `[null,"x"]`, "not-null"},
		{false, `[9,"\u0000"]`, "zero byte"}, {true, "the query fails", "not valid JSON"},
	} {
		_, err := table.write(c.overwrite, append(many, c.row)...)
		wantError(d, err, c.want)
		wantEqual(d, Transient(err), false)
		sorted.want(kept)
	}
	_, err := d.open("keyless").write(true, "[1]")
	wantError(d, err, "no primary key")
	_, err = d.open("w", "name VARCHAR").write(true, `["x"]`)
	wantError(d, err, `needs a value for "id"`)
}

func (d database) commits() {
	d.exec(`CREATE TABLE c (n int UNIQUE DEFERRABLE INITIALLY DEFERRED);
		CREATE FUNCTION quit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER quit AFTER INSERT ON c INITIALLY DEFERRED FOR EACH ROW WHEN (new.n = 0) EXECUTE FUNCTION quit()`)
	unknown := &cacheop.Failure{Code: cacheop.Unknown}
	_, err := d.open("c").write(false, "[1]", "[1]")
	wantError(d, err, "duplicate key")
	wantEqual(d, errors.Is(err, unknown), false)
	_, err = d.open("c").write(false, "[0]")
	wantEqual(d, errors.Is(err, unknown) && !Transient(err), true)
}

func (d database) names() {
	d.exec(`CREATE SCHEMA "My Own"; CREATE TABLE "My Own"."a""; --" ("x"", $1" int PRIMARY KEY); CREATE VIEW "My Own".v AS SELECT 1`)
	table := d.open(`My Own.a"; --`)
	table.mustWrite(false, "[1]")
	table.mustWrite(true, "[2]")
	table.want("[1] [2]")
	all, err := d.hub.Resources(deadline(d), d.conn)
	check(d, err)
	wantEqual(d, [2]Resource(all), [2]Resource{{Name: `"My Own"."a""; --"`, Type: "table"}, {Name: `"My Own".v`, Type: "view"}})
}

func (d database) awaitSessions(want string) {
	d.Helper()
	await(d, want+" sessions", func() bool {
		return d.exec("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'grid'") == want
	})
}

func (d database) pools() {
	d.exec("CREATE VIEW endless AS SELECT generate_series(1, 1e15::int8) AS n; CREATE VIEW few AS SELECT 1 AS n")
	first, second := d.open("endless"), d.open("few")
	d.awaitSessions("1")
	next, stop := iter.Pull2(first.pages())
	_, err, _ := next()
	check(d, err)
	d.hub.Sweep(nil)
	_, err, _ = next()
	check(d, err)
	stop()
	first.Close()
	second.want("[1]")
	second.Close()
	d.awaitSessions("0")

	d.conn.Shared = false
	first, _ = d.open("few"), d.open("few")
	d.awaitSessions("2")
	first.Close()
	d.awaitSessions("1")
}

func (d database) restart() {
	d.exec("CREATE TABLE r (n int)")
	table := d.open("r")
	_, err := table.Write(deadline(d), table.all(), func(yield func([]byte, error) bool) {
		d.server.Stop()
		yield(encode(d.T, "[1]"), nil)
	}, false)
	wantEqual(d, Transient(err), true)
	pushed := table.Pushed(Request{Conditions: []plan.Condition{{}}})
	wantEqual(d, strings.Contains(pushed, "cannot connect") && !strings.Contains(pushed, secret), true)
	d.server.Resume()
	table.want("")
}

func TestPostgresTakesNothingFromTheNode(t *testing.T) {
	server, h := pgtest.Start(t), newHub(t, Config{})
	passfile := filepath.Join(t.TempDir(), ".pgpass")
	check(t, os.WriteFile(passfile, []byte("*:*:*:*:"+pgtest.Password), 0o600))
	for name, value := range (options{
		"HOME": filepath.Dir(passfile), "PGPASSFILE": passfile, "PGPASSWORD": pgtest.Password, "PGSERVICE": "absent", "PGDATABASE": "absent",
		"PGSSLMODE": "verify-full", "PGSSLROOTCERT": passfile, "PGOPTIONS": "-c absent=1", "PGTARGETSESSIONATTRS": "standby", "PGCONNECT_TIMEOUT": "x",
	}) {
		t.Setenv(name, value)
	}
	try := func(query, password string) error {
		url := "jdbc:postgresql://" + server.Address + "/" + pgtest.Database + query
		_, err := h.Resources(deadline(t), connection(object.Postgres, options{"jdbcurl": url, "user": pgtest.User, "password": password}))
		return err
	}
	check(t, try("", pgtest.Password))
	wantError(t, try("", ""), "password")
	refused := try("", secret+`' \`)
	wantDiscreet(t, refused, "password authentication failed")
	wantEqual(t, Transient(refused), false)
	wantDiscreet(t, try("?sslkey="+passfile, pgtest.Password), "sslkey must name a file in a folder that the node allows")
	wantDiscreet(t, try("?ssl=true", pgtest.Password), "TLS")
}

func BenchmarkPostgres(b *testing.B) {
	const rows = 500_000
	server := pgtest.Start(b)
	server.Exec(b, `CREATE TABLE t AS SELECT n::int8 AS id, 'name ' || n AS name, (n / 7.0)::numeric(12,2) AS pay, n % 2 = 0 AS ok, now() AS at
		FROM generate_series(1, 500000) n; CREATE TABLE sink (LIKE t, PRIMARY KEY (id))`)
	h, c := newHub(b, Config{}), connection(object.Postgres, options{"url": server.URL()})
	from, to := open(b, h, mapping(object.Postgres, "t", nil), c), open(b, h, mapping(object.Postgres, "sink", nil), c)
	rate(b, "read", rows, func() { wantEqual(b, from.count(), rows) })
	for name, overwrite := range map[string]bool{"copy": false, "upsert": true} {
		rate(b, name, rows, func() {
			server.Exec(b, "TRUNCATE sink")
			_, err := to.Write(deadline(b), to.all(), from.pages(), overwrite)
			check(b, err)
		})
	}
}
