package e2e

import (
	"testing"

	"github.com/grid/grid/cache"
)

func TestSQLEngine(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "")
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 3, Memory: true}))
	g.execSQL(t, "CREATE TABLE twice (id INTEGER PRIMARY KEY, n INTEGER)")
	g.execSQL(t, "INSERT INTO twice SELECT range, 2 * range FROM range(10)")
	for name, run := range map[string]func(sqlDefiner){
		"a cache beside the mapping that has its name": sqlDefiner.namesakes,
		"a hidden cache is not cleared":                sqlDefiner.hiddenCache,
		"names that DuckDB makes up":                   sqlDefiner.madeUpNames,
	} {
		t.Run(name, func(t *testing.T) { run(sqlDefiner{sqlWriter: sqlWriter{t, g}}) })
	}
}

func (d sqlDefiner) namesakes() {
	d.script("CREATE TABLE pair (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER)", "INSERT INTO pair VALUES (1, 2, 3)",
		"CREATE MAPPING original EXTERNAL NAME pair TYPE cache",
		"CREATE MAPPING pair (id INTEGER, a INTEGER EXTERNAL NAME b, b INTEGER EXTERNAL NAME a) TYPE cache")
	d.want("SELECT o.a, p.a FROM original o, pair p", "[2,3]")
}

func (d sqlDefiner) hiddenCache() {
	d.script("CREATE MAPPING late EXTERNAL NAME twice TYPE cache")
	check(d.T, d.client.Caches().Create(deadline(d.T), "late", cache.Config{}))
	d.refuse("TRUNCATE late", "is a view or a mapping")
	d.refuse("DROP TABLE late", "is a view or a mapping")
}

func (d sqlDefiner) madeUpNames() {
	d.want("FROM (SELECT id, id, n AS id_1 FROM twice) WHERE id_1 = 4", "[4,4,8]")
	d.want(`FROM (SELECT id + 1, n AS "(id + 1)" FROM twice) WHERE "(id + 1)" = 4`, "[4,6]")
}
