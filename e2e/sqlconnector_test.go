package e2e

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/pgtest"
	"github.com/grid/grid/internal/testbed"
)

// A sqlSourcer runs statements on mappings over other things than caches, beside the cache town.
type sqlSourcer struct {
	sqlDefiner
	dir string // that the node allows
}

func TestSQLConnectors(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	g := startGrid(t, "--allow-dir "+dir)
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 3, Memory: true}))
	g.execSQL(t, "CREATE TABLE town (zip VARCHAR PRIMARY KEY, name VARCHAR)")
	g.execSQL(t, "INSERT INTO town VALUES ('007', 'Oslo'), ('12', 'Bonn')")
	for name, test := range map[string]func(sqlSourcer){
		"files and datasets": sqlSourcer.files,
		"streams":            sqlSourcer.streams,
		"PostgreSQL":         sqlSourcer.postgres,
		"no database":        sqlSourcer.unreachable,
	} {
		t.Run(name, func(t *testing.T) { test(sqlSourcer{sqlDefiner{sqlWriter: sqlWriter{t, g}}, dir}) })
	}
	wantEqual(t, "the password in the log", strings.Contains(g.Logs(), pgtest.Password), false)
}

func (s sqlSourcer) files() {
	path := filepath.Join(s.dir, "people.csv")
	check(s.T, os.WriteFile(path, []byte("ID;Zip;Pay\r\n1;007;1.234,5\r\n2;12;\r\n"), 0o600))
	output(s.T, s.Command("dataset", "put", "staff", path))
	s.script(
		"CREATE MAPPING people TYPE file OPTIONS ('path' = '"+path+"')",
		"CREATE MAPPING staff (nr INT EXTERNAL NAME id, zip VARCHAR, pay DECIMAL(9,2)) TYPE dataset",
		"CREATE MAPPING narrow (pay INT) TYPE file OPTIONS ('path' = '"+s.dir+"/*.csv')",
	)
	s.want("SELECT id, pay, name FROM people JOIN town USING (zip)", `[1,1234.5,"Oslo"] [2,null,"Bonn"]`)
	s.want("SELECT nr, pay::VARCHAR FROM staff JOIN town USING (zip) WHERE name = 'Oslo'", `[1,"1234.50"]`)
	s.want("SELECT count(*) FROM narrow", "[2]")
	s.refuse("FROM narrow", "people.csv:2")
	s.refuse("INSERT INTO people (id) VALUES (3)", "read only")
	s.refuse("INSERT INTO staff (nr) VALUES (3)", "read only")
	s.refuse("CREATE MAPPING outside TYPE file OPTIONS ('path' = '"+s.TempDir()+"')", "--allow-dir")
}

func (s sqlSourcer) streams() {
	s.script(
		`CREATE MAPPING visits (zip VARCHAR, day DATE, nr BIGINT EXTERNAL NAME _sequence) TYPE stream OPTIONS ('create' = 'true', 'subject' = 'visits')`,
		"INSERT INTO visits (zip, day) VALUES ('007', '2027-01-31'), ('12', NULL)",
		"CREATE MAPPING guessed EXTERNAL NAME visits TYPE stream",
	)
	s.want("SELECT nr, day::VARCHAR, name FROM visits JOIN town USING (zip)", `[1,"2027-01-31","Oslo"] [2,null,"Bonn"]`)
	s.want("FROM guessed", `["007","2027-01-31"] ["12",null]`)
	s.refuse("CREATE MAPPING docs EXTERNAL NAME KV_GRID (n INT) TYPE stream", "Grid's own")
}

func (s sqlSourcer) postgres() {
	db := pgtest.Start(s.T)
	db.Exec(s.T, `CREATE TABLE sale (id int PRIMARY KEY, zip text, total numeric(9,2), day date);
		CREATE VIEW endless AS SELECT generate_series(1, 1e15::int8) AS n`)
	s.script(
		"CREATE DATA CONNECTION shop TYPE Postgres SHARED OPTIONS ('url' = '"+db.URL()+"')",
		"CREATE MAPPING sale DATA CONNECTION shop",
		"CREATE MAPPING endless EXTERNAL NAME public.endless DATA CONNECTION shop",
		"INSERT INTO sale SELECT zip::INT, zip, 1.5, DATE '2027-01-31' FROM town",
		"SINK INTO sale (id, total) VALUES (12, 2), (13, 3)",
		"INSERT INTO sale (id) SELECT a.id + 100 FROM sale a JOIN sale b USING (id) WHERE a.id = 13",
	)
	s.refuse("INSERT INTO sale (id) VALUES (99), (7)", "duplicate key")
	wantEqual(s.T, "the table", db.Exec(s.T, "TABLE sale ORDER BY id"), "7|007|1.50|2027-01-31 12|12|2.00|2027-01-31 13||3.00| 113|||")
	s.want("SHOW RESOURCES FOR shop", `["public.endless","view"] ["public.sale","table"]`)

	const join = "SELECT id, name FROM sale JOIN town USING (zip) WHERE id > 7 AND day = DATE '2027-01-31' AND total IN (1.5, 2)"
	s.want(join, `[12,"Bonn"]`)
	s.want("SELECT id FROM sale WHERE zip = $1", "[7]", "007")
	s.want("SELECT s.id FROM town LEFT JOIN sale s ON s.zip = town.zip AND s.id = 7", "[7] [null]")
	wantContains(s.T, s.explained(join), `"id" >= 7`, `"day" = '2027-01-31'`, `"total" IN (1.5, 2)`)
	s.wantNoPassword("EXPLAIN "+join, "SHOW DATA CONNECTIONS", "SHOW MAPPINGS")
	s.replaceUnderAQuery(db)
}

func (s sqlSourcer) replaceUnderAQuery(db *pgtest.Server) {
	next, stop := iter.Pull2(cache.Query[int64](deadline(s.T), s.client.Caches(), "FROM endless"))
	defer stop()
	for want := int64(1); want <= 500_000; want++ {
		if got, err, _ := next(); got != want || err != nil {
			s.Fatalf("row %d is %d: %v", want, got, err)
		}
		if want == 1 {
			s.exec("CREATE OR REPLACE DATA CONNECTION shop TYPE Postgres OPTIONS ('url' = '" + db.URL() + "', 'user' = 'stranger')")
			s.refuse("FROM sale", "password authentication failed")
			s.wantNoPassword("FROM sale")
		}
	}
	stop()
	await(s.T, "the end of the query", func() bool {
		return db.Exec(s.T, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'grid' AND state <> 'idle'") == "0"
	})
}

func (s sqlSourcer) unreachable() {
	url := "postgres://u:" + pgtest.Password + "@" + must[[]string](s.T)(testbed.FreeAddresses(1))[0]
	s.script(
		"CREATE DATA CONNECTION gone TYPE Postgres NOT SHARED OPTIONS ('url' = '"+url+"')",
		"CREATE MAPPING lost (n INT) DATA CONNECTION gone",
	)
	for _, statement := range []string{"FROM lost", "INSERT INTO lost VALUES (1)", "SHOW RESOURCES FOR gone", "CREATE MAPPING unknown DATA CONNECTION gone"} {
		s.refuse(statement, "cannot connect to 127.0.0.1")
		s.wantNoPassword(statement)
	}
	s.wantNoPassword(
		"EXPLAIN FROM lost WHERE n = 1",
		"CREATE DATA CONNECTION bad TYPE Postgres OPTIONS ('url' = '"+url+"x')",
		"CREATE DATA CONNECTION bad TYPE Postgres OPTIONS ('url' '"+url+"')",
	)
}

// wantNoPassword looks at the rows or the error of each statement.
func (s sqlSourcer) wantNoPassword(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		if rows, err := s.rows(statement); strings.Contains(fmt.Sprint(rows, err), pgtest.Password) {
			s.Errorf("%s shows the password: %s %v", statement, rows, err)
		}
	}
}
