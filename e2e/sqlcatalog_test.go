package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
)

// A sqlDefiner runs statements about the catalog, and has a client of each node.
type sqlDefiner struct {
	sqlWriter
	nodes []*grid
}

func TestSQLCatalog(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 3, Memory: true}))
	var nodes []*grid
	for _, n := range g.Nodes {
		c := must[*client.Client](t)(n.Connect(deadline(t)))
		t.Cleanup(c.Close)
		nodes = append(nodes, &grid{Cluster: g.Cluster, client: c})
	}
	run := func(name string, test func(sqlDefiner)) {
		t.Run(name, func(t *testing.T) { test(sqlDefiner{sqlWriter{t, g}, nodes}) })
	}
	run("backup", sqlDefiner.backup) // first, while there is little to save
	run("renamed columns", sqlDefiner.renamedColumns)
	run("renamed keys", sqlDefiner.renamedKeys)
	run("whole values", sqlDefiner.wholeValues)
	run("views", sqlDefiner.views)
	run("broken views", sqlDefiner.brokenViews)
	run("types", sqlDefiner.types)
	run("refusals", sqlDefiner.refusals)
	run("existence", sqlDefiner.existence)
	run("secrets", sqlDefiner.secrets)
	run("history", sqlDefiner.history)
	run("every node", sqlDefiner.everyNode)
}

func (d sqlDefiner) script(statements ...string) {
	d.Helper()
	for _, statement := range statements {
		d.exec(statement)
	}
}

func (d sqlDefiner) refuse(statement, want string) {
	d.Helper()
	if _, err := d.rows(statement); err == nil || !strings.Contains(err.Error(), want) {
		d.Errorf("%s: got %v, want %q", statement, err, want)
	}
}

func (d sqlDefiner) wantEverywhere(statement, want string) {
	d.Helper()
	for _, node := range d.nodes {
		sqlWriter{d.T, node}.want(statement, want)
	}
}

func (d sqlDefiner) explained(statement string) string {
	return strings.Join(queried[string](d.T, d.grid, "EXPLAIN "+statement), "\n")
}

func (d sqlDefiner) renamedColumns() {
	d.script(
		"CREATE TABLE pet (id INT PRIMARY KEY, name VARCHAR, age INT, legs INT DEFAULT 4)",
		"CREATE INDEX by_age ON pet (age)",
		"CREATE MAPPING animal EXTERNAL NAME pet (tag INT EXTERNAL NAME __key, age VARCHAR EXTERNAL NAME name, years INT EXTERNAL NAME age) TYPE IMap",
		"INSERT INTO animal VALUES (1, 'Rex', 3), (2, 'Tom', 5), (3, 'Bob', 7)",
	)
	d.want("FROM pet WHERE id = 1", `[1,"Rex",3,4]`)
	d.want("FROM animal WHERE tag = 2", `[2,"Tom",5]`)
	d.want("SELECT a.age, p.age FROM animal a JOIN pet p ON id = tag WHERE years > 5", `["Bob",7]`)
	d.want("SELECT age FROM animal WHERE years = 5", `["Tom"]`)
	wantContains(d.T, d.explained("SELECT age FROM animal WHERE years = 5"), "by_age")
	wantContains(d.T, d.explained("FROM animal WHERE tag = 2"), "by key")

	d.want("WITH animal AS (SELECT 1 AS n) UPDATE animal a SET years = years + 1 WHERE tag IN (FROM animal) RETURNING *", `[1,"Rex",4]`)
	d.want("INSERT INTO animal VALUES (2, 'x', 1) ON CONFLICT (tag) DO UPDATE SET years = excluded.years RETURNING *", `[2,"Tom",1]`)
	d.script(
		"MERGE INTO animal USING (VALUES (3), (4)) s(n) ON n = tag WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (tag) VALUES (n)",
		"SINK INTO animal (tag, years) VALUES (2, 8), (2, 9)",
	)
	d.want("FROM pet", `[1,"Rex",4,4] [2,null,9,4] [4,null,null,4]`)
	d.refuse("UPDATE animal SET tag = 9", "cannot be set")
	d.refuse("INSERT INTO animal (tag) VALUES (1)", "duplicate key")
	d.refuse("SELECT legs, name FROM animal", "name")
}

func (d sqlDefiner) renamedKeys() {
	check(d.T, d.client.Caches().Create(deadline(d.T), "hand", cache.Config{Key: []string{"id", "firm"}, Affinity: "firm"}))
	d.script(
		"CREATE TABLE firm (id INT PRIMARY KEY, name VARCHAR)",
		"CREATE MAPPING employer EXTERNAL NAME firm (code INT EXTERNAL NAME id, name VARCHAR) TYPE cache",
		`CREATE MAPPING worker EXTERNAL NAME hand (boss INT EXTERNAL NAME "__key.firm", pay INT) TYPE cache`,
		"INSERT INTO employer SELECT range, 'f' || range FROM range(20)",
		"INSERT INTO worker (id, boss, pay) SELECT range, range % 20, 1 FROM range(100)",
	)
	d.want("FROM worker WHERE id = '27' AND boss = 7", "[7,1]")
	d.want("SELECT id, firm, pay FROM hand WHERE _key = ['27', '7']", `["27",7,1]`)
	const join = "SELECT count(DISTINCT name), sum(pay) FROM worker JOIN employer ON boss = code"
	d.want(join, "[20,100]")
	wantContains(d.T, d.explained(join), "collocated")
	d.want("SELECT count(*) FROM worker JOIN employer ON pay = code", "[100]")
	d.refuse("INSERT INTO worker VALUES (1, 1)", `give the column "id" a value`)
}

func (d sqlDefiner) wholeValues() {
	d.script(
		"CREATE MAPPING capital (__key INT, this VARCHAR) TYPE IMap OPTIONS ('keyFormat' = 'int', 'valueFormat' = 'varchar')",
		"SINK INTO capital VALUES (1, 'Oslo'), (2, 'Bonn')",
		"UPDATE capital SET this = 'Berlin' WHERE __key = 2",
		"CREATE MAPPING city EXTERNAL NAME capital TYPE cache",
		"DELETE FROM city WHERE _val = 'Oslo'",
	)
	d.want("FROM capital", `[2,"Berlin"]`)
	wantEqual(d.T, "the records", fmt.Sprint(records[string](d.T, d.grid, "capital")), "map[2:Berlin]")
}

func (d sqlDefiner) views() {
	d.script(
		"CREATE TABLE sale (id INT PRIMARY KEY, n INT)",
		"INSERT INTO sale SELECT range, range * 10 FROM range(5)",
		"CREATE MAPPING deal EXTERNAL NAME sale (nr INT EXTERNAL NAME id, worth INT EXTERNAL NAME n) TYPE cache",
		"CREATE VIEW big (k) AS SELECT nr, worth FROM deal WHERE worth >= 30 -- a remark",
		"CREATE VIEW total AS WITH b AS (FROM big) SELECT sum(worth) AS s FROM b",
	)
	d.want("SELECT k, worth, s FROM BIG, total", "[3,30,70] [4,40,70]")
	d.want("WITH deal AS (SELECT 1 AS nr, 99 AS worth), big AS (SELECT 0 AS worth) FROM total", "[70]")
	d.want("WITH total AS (SELECT 1) FROM total", "[1]")
	d.want("SELECT a.x, b.worth FROM big a(x) JOIN big b ON b.k = a.x + 1", "[3,40]")
	d.want("DESCRIBE big", `["k","INTEGER",true,false,false,null] ["worth","INTEGER",true,false,false,null]`)
	d.exec("UPDATE sale SET n = (FROM total) WHERE id = 0")
	d.want("FROM total", "[140]")
	d.refuse("CREATE OR REPLACE VIEW big AS FROM total", "would read itself")
	d.refuse("DELETE FROM big", "cannot be written")
	d.script("CREATE OR REPLACE VIEW big AS SELECT 1 AS worth", "DROP MAPPING deal", "DROP TABLE sale")
	d.want("FROM total", "[1]")
}

func (d sqlDefiner) brokenViews() {
	d.script(
		"CREATE TABLE base (id INT PRIMARY KEY)",
		"CREATE VIEW lower_view AS SELECT id AS a FROM base",
		"CREATE VIEW upper_view AS SELECT a FROM lower_view",
		"CREATE OR REPLACE VIEW lower_view AS SELECT id AS b FROM base",
	)
	d.refuse("CREATE VIEW v AS SELECT nothing FROM lower_view", "nothing")
	d.refuse("CREATE VIEW v AS FROM nowhere", `no table "nowhere"`)
	d.refuse("CREATE VIEW v (a, b) AS SELECT 1", "2 columns")
	d.refuse("FROM upper_view", "view upper_view no longer works")
	d.refuse("SELECT (FROM upper_view) FROM (SELECT 1 AS a)", "view upper_view no longer works")
	check(d.T, d.client.Caches().Drop(deadline(d.T), "base"))
	d.refuse("FROM lower_view", `no table "base"`)
}

func (d sqlDefiner) types() {
	d.script(
		"CREATE TYPE spot (x DOUBLE, y DOUBLE)",
		"CREATE TYPE address (city VARCHAR, spot spot, extra OBJECT)",
		"CREATE MAPPING resident (__key INT, homes address[]) TYPE cache",
		`INSERT INTO resident VALUES (1, [{city: 'Oslo', spot: {x: 1.5, y: 2}, extra: '[1]'}])`,
	)
	d.want("SELECT homes[1].city, homes[1].spot.x, homes[1].extra FROM resident", `["Oslo",1.5,[1]]`)
	d.refuse("DROP TYPE spot", `type "address" uses it`)
	d.refuse("CREATE OR REPLACE TYPE address (city VARCHAR)", `mapping "resident" uses it`)
	d.script("DROP MAPPING resident", "DROP TYPE address", "DROP TYPE spot")
	d.refuse("CREATE TYPE t (a spot)", "line 1, column 18")
}

func (d sqlDefiner) refusals() {
	d.script(
		"CREATE TABLE pair (a INT, b INT, PRIMARY KEY (a, b))",
		"CREATE MAPPING couple EXTERNAL NAME pair TYPE cache",
		"CREATE VIEW twosome AS FROM couple",
		"CREATE VIEW duo AS FROM twosome",
	)
	const overPair = "CREATE MAPPING m EXTERNAL NAME pair "
	for statement, want := range map[string]string{
		"DROP TABLE pair":     `mapping "couple"`,
		"DROP MAPPING couple": `view "twosome"`,
		"DROP VIEW twosome":   `view "duo"`,
		"DROP VIEW couple":    `no view "couple"`,
		"DROP TABLE duo":      "no table",

		"CREATE VIEW pair AS SELECT 1":                         "exists already",
		"CREATE OR REPLACE VIEW couple AS SELECT 1":            `mapping "couple" exists`,
		"CREATE MAPPING duo EXTERNAL NAME pair TYPE cache":     `view "duo" exists`,
		"CREATE TABLE duo (id INT PRIMARY KEY)":                "already",
		"CREATE OR REPLACE VIEW IF NOT EXISTS v AS SELECT 1":   "either OR REPLACE or IF NOT EXISTS",
		"CREATE VIEW v AS SELECT $1":                           "parameters",
		"CREATE TYPE t (a MAP(INT, INT))":                      "not supported",
		"CREATE TYPE date (a INT)":                             "built-in",
		"CREATE MAPPING m EXTERNAL NAME nowhere TYPE cache":    `no table "nowhere"`,
		"CREATE MAPPING m TYPE abacus":                         "abacus",
		"CREATE MAPPING m DATA CONNECTION nowhere":             `no data connection "nowhere"`,
		"CREATE MAPPING unmade (__key DOUBLE) TYPE cache":      "a key is made of",
		overPair + "(__key INT) TYPE cache":                    "several parts",
		overPair + "(a DOUBLE) TYPE cache":                     "a key is made of",
		overPair + "(a INT, c INT EXTERNAL NAME a) TYPE cache": "both stand for",
		overPair + "TYPE cache OPTIONS ('ttl' = '1')":          "no option",
	} {
		d.refuse(statement, want)
	}
	d.refuse("FROM unmade", `no table "unmade"`)
}

func (d sqlDefiner) existence() {
	d.exec("CREATE TABLE shelf (id INT PRIMARY KEY)")
	for kind, body := range map[string]string{
		"MAPPING":         "EXTERNAL NAME shelf TYPE cache",
		"DATA CONNECTION": "TYPE nats OPTIONS ('url' = 'nats://127.0.0.1:1')",
		"VIEW":            "AS SELECT 1",
		"TYPE":            "(a INT)",
	} {
		listed := func() int { return strings.Count(must[string](d.T)(d.rows("SHOW "+kind+"S")), `["Thing",`) }
		d.exec("CREATE " + kind + " Thing " + body)
		_, err := d.rows("CREATE " + kind + " THING " + body)
		wantError(d.T, err, cache.ErrExists)
		d.script("CREATE OR REPLACE "+kind+" Thing "+body, "CREATE "+kind+" IF NOT EXISTS thing "+body)
		wantEqual(d.T, kind+"S listed", listed(), 1)
		d.script("DROP "+kind+" thing", "DROP "+kind+" IF EXISTS thing")
		d.refuse("DROP "+kind+" thing", "there is no")
		wantEqual(d.T, kind+"S left", listed(), 0)
	}
}

func (d sqlDefiner) secrets() {
	const secret, options = "hunter2", " OPTIONS ('url' = 'nats://127.0.0.1:1', 'token' = 'hunter2'"
	d.exec("CREATE DATA CONNECTION vault TYPE nats" + options + ")")
	said := must[string](d.T)(d.rows("SHOW DATA CONNECTIONS"))
	for _, statement := range []string{
		"CREATE DATA CONNECTION vault TYPE nats" + options + ")",
		"CREATE DATA CONNECTION c TYPE abacus" + options + ")",
		"CREATE DATA CONNECTION c TYPE nats" + options,
		"CREATE DATA CONECTION c TYPE nats" + options + ")",
		"EXPLAIN CREATE DATA CONNECTION c TYPE nats" + options + ")",
		"SELECT 1 CREATE DATA CONNECTION c TYPE nats" + options + ")",
		"SELECT 1; CREATE DATA CONNECTION c TYPE nats" + options + ")",
	} {
		_, err := d.rows(statement)
		_, scheduled := d.client.AddSchedule(deadline(d.T), client.Schedule{Name: "s", Spec: hardlyEver, SQL: statement})
		if said += fmt.Sprintln(err, scheduled); err == nil || scheduled == nil {
			d.Errorf("%s: got %v, and in a schedule %v", statement, err, scheduled)
		}
	}
	if said += d.Logs(); strings.Contains(said, secret) {
		d.Errorf("the secret is out:\n%s", said)
	}
}

func (d sqlDefiner) history() {
	const prompt = "grid> "
	state := d.TempDir()
	c := startConsole(d.T, d.Command("sql"), "XDG_STATE_HOME="+state)
	c.exchange("", prompt)
	c.exchange("CREATE DATA CONNECTION c TYPE nats OPTIONS ('token' = 'hunter2';\r", "expected", prompt)
	c.exchange("SELECT 6 * 7;\r", "42\r\n", prompt)
	c.exchange(".quit\r")
	check(d.T, c.cmd.Wait())
	wantEqual(d.T, "the file", string(must[[]byte](d.T)(os.ReadFile(filepath.Join(state, "grid", "sql_history")))), "SELECT 6 * 7;\n.quit\n")
}

// everyNode asks the same text after each change, so that a remembered plan would give the old answer.
func (d sqlDefiner) everyNode() {
	d.script("CREATE TABLE wide (id INT PRIMARY KEY, c0 INT, c1 INT, c2 INT)", "INSERT INTO wide VALUES (1, 0, 1, 2)")
	for i, node := range d.nodes {
		w := sqlWriter{d.T, node}
		w.exec(fmt.Sprintf("CREATE OR REPLACE MAPPING narrow EXTERNAL NAME wide (id INT, n INT EXTERNAL NAME c%d) TYPE cache", i))
		d.wantEverywhere("SELECT sum(n) FROM narrow", fmt.Sprintf("[%d]", i))
		w.exec(fmt.Sprintf("CREATE OR REPLACE VIEW latest AS SELECT %d", i))
		d.wantEverywhere("FROM latest", fmt.Sprintf("[%d]", i))
	}
	d.exec("DROP VIEW latest")
	for _, node := range d.nodes {
		sqlDefiner{sqlWriter: sqlWriter{d.T, node}}.refuse("FROM latest", `no table "latest"`)
	}
}

func (d sqlDefiner) backup() {
	d.script(
		"CREATE TYPE label (text VARCHAR)",
		"CREATE MAPPING jar (__key INT, label label) TYPE cache",
		"CREATE VIEW saved AS SELECT label.text FROM jar",
		"CREATE DATA CONNECTION cellar TYPE nats OPTIONS ('url' = 'nats://127.0.0.1:1')",
	)
	var file bytes.Buffer
	wantEqual(d.T, "objects saved", must[client.BackupSummary](d.T)(d.client.Backup(deadline(d.T), &file)).SQLObjects, 4)
	restore := func(replace bool) error {
		_, err := d.client.Restore(deadline(d.T), bytes.NewReader(file.Bytes()), client.RestoreOptions{Replace: replace})
		return err
	}
	check(d.T, restore(false)) // nothing differs
	d.script("CREATE OR REPLACE VIEW saved AS SELECT 'new'", "CREATE VIEW unsaved AS SELECT 1", "DROP MAPPING jar", "DROP TYPE label", "DROP DATA CONNECTION cellar")
	wantContains(d.T, fmt.Sprint(restore(false)), `overwrite view "saved";`)
	d.wantEverywhere("FROM saved, unsaved", `["new",1]`)

	check(d.T, restore(true))
	d.exec("INSERT INTO jar VALUES (1, {text: 'jam'})")
	d.wantEverywhere("FROM saved, unsaved", `["jam",1]`)
	d.want("SHOW DATA CONNECTIONS", `["cellar","nats",true]`)
	d.refuse("DROP TYPE label", `mapping "jar" uses it`)
}
