package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/grid/grid/cache"
)

var (
	querySeed  = flag.Uint64("query-seed", 1, "the seed of the random SQL queries and their tables")
	queryCount = flag.Int("queries", 250, "how many random SQL queries to compare")
)

// A randomTable has the columns that all have, and one of its own.
type randomTable struct {
	name, key, affinity, with string
	rows                      int
	indexed                   []string
}

func (t *randomTable) own() string { return strings.TrimPrefix(t.name, "far.") + "_n" }

// writtenTables is how many of randomTables, from the first, change between queries.
const writtenTables = 7

var randomTables = []*randomTable{
	{name: "single", key: "id", affinity: "id", rows: 40, indexed: []string{"n", "day", "f"}},
	{name: "child", key: "id, k", affinity: "k", with: "WITH (affinity_key = 'k')", rows: 40, indexed: []string{"s", "m"}},
	{name: "sibling", key: "k, id", affinity: "k", with: "WITH (affinity_key = 'k')", rows: 15},
	{name: "pair", key: "id, k", affinity: "id", rows: 30, indexed: []string{"k", "code"}},
	{name: "coded", key: "code", affinity: "code", rows: 20},
	{name: "everywhere", key: "id", affinity: "id", with: "WITH (replicated = true)", rows: 12, indexed: []string{"n"}},
	{name: "far.remote", key: "id", affinity: "id", rows: 15},
	{name: "inferred", key: "id", affinity: "id", rows: 25},
	{name: "vacant", key: "id", affinity: "id"},
}

const (
	declaredColumns = "id INTEGER, k SMALLINT, code VARCHAR, n INTEGER, s VARCHAR, m DECIMAL(6,2), f DOUBLE, day DATE"
	inferredColumns = "id BIGINT, k BIGINT, code VARCHAR, n BIGINT, s VARCHAR, m DOUBLE, f DOUBLE, day VARCHAR"
)

// The plans, by what EXPLAIN says of them.
var (
	ownersPlans = []string{"are collocated", "each owner joins its own copy", "are broadcast", "aggregates its own rows first", "only its first rows", "its own repeats"}
	readPlans   = []string{"pruned to", "by key", "through index"}
)

const lastResort = "cannot be cut without changing it"

func (r sqlReader) agreeWithOracle() {
	o, random := newOracle(r), rand.New(rand.NewPCG(*querySeed, 0))
	check(r.T, r.client.Caches().CreateNamespace(deadline(r.T), cache.Namespace{Name: "far", Partitions: 4, Memory: true}))
	o.execSingle("CREATE SCHEMA far")
	for _, table := range randomTables {
		o.create(table, random)
	}
	o.subtest("traps", (*oracle).springTraps)
	o.subtest("random", func(o *oracle) { o.askAtRandom(random) })
}

func (o *oracle) create(t *randomTable, random *rand.Rand) {
	definition := func(columns string) string {
		return fmt.Sprintf("CREATE TABLE %s (%s, %s BIGINT, PRIMARY KEY (%s)) ", t.name, columns, t.own(), t.key)
	}
	if t.name == "inferred" {
		o.execSingle(definition(inferredColumns))
		check(o.T, o.client.Caches().Create(deadline(o.T), t.name, cache.Config{Key: []string{t.key}}))
	} else {
		o.execSingle(definition(declaredColumns))
		o.exec(definition(declaredColumns) + t.with)
	}
	for _, name := range t.indexed {
		o.exec(fmt.Sprintf("CREATE INDEX %s_by_%s ON %[1]s (%[2]s)", t.name, name))
	}
	for range t.rows {
		o.execSingle(fmt.Sprintf("INSERT OR IGNORE INTO %s VALUES (%s)", t.name, randomRow(random, t.key)))
	}
	o.load(t.name, strings.ReplaceAll(t.key, ",", "::VARCHAR,")+"::VARCHAR")
}

// randomRow has doubles whose sums are exact, and codes such as '05' that equal a number without being its text.
func randomRow(random *rand.Rand, key string) string {
	cell := func(name string, value any) string {
		if !strings.Contains(key, name) && random.IntN(5) == 0 {
			return "NULL"
		}
		return fmt.Sprintf("'%v'", value)
	}
	return strings.Join([]string{
		fmt.Sprint(random.IntN(20)),
		cell("k", random.IntN(9)),
		cell("code", fmt.Sprintf("%0*d", random.IntN(3), random.IntN(12))),
		cell("n", random.IntN(9)-1),
		cell("s", oneOf(random, []string{"a", "ab", "A", "b", "", "é"})),
		cell("m", float64(random.IntN(24))/4),
		cell("f", float64(random.IntN(24)-4)/4),
		cell("day", fmt.Sprint("2027-01-", 10+random.IntN(8))),
		cell("own", random.IntN(4)),
	}, ", ")
}

func (o *oracle) springTraps() {
	for line := range strings.Lines(string(must[[]byte](o.T)(os.ReadFile("testdata/traps.sql")))) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
			o.wantSame(question{text: line})
		}
	}
}

func (o *oracle) askAtRandom(random *rand.Rand) {
	seen := map[string]int{}
	for i := range *queryCount {
		if i%10 == 9 {
			change := draft(random, "change").text
			o.execSingle(change)
			o.exec(change)
		}
		q := draft(random, oneOf(random, []string{"unordered", "unordered", "ordered"}))
		got, want := o.ask(q)
		if !got.equals(want) {
			o.Fatalf("-query-seed %d, query %d: %v\n got %v\nwant %v", *querySeed, i, q, got, want)
		}
		if want.err == nil {
			o.classify(q, want, seen)
		}
	}
	o.Logf("of %d queries: %v", *queryCount, seen)
	o.wantVariety(seen)
}

func (o *oracle) classify(q question, a answer, seen map[string]int) {
	if seen["valid"]++; len(a.rows) > 0 {
		seen["with rows"]++
	}
	plan := o.explain(q.text, q.args...)
	for _, kind := range slices.Concat(ownersPlans, readPlans, []string{lastResort}) {
		if strings.Contains(plan, kind) {
			seen[kind]++
		}
	}
	if strings.Contains(plan, lastResort) {
		o.Logf("no fast plan: %v", q)
	}
}

// wantVariety keeps the comparison from passing because the queries are refused, empty or all run one way.
func (o *oracle) wantVariety(seen map[string]int) {
	least := map[string]int{"valid": *queryCount * 3 / 4, "with rows": *queryCount / 2}
	plans := readPlans
	if len(o.Nodes) > 1 {
		plans = slices.Concat(plans, ownersPlans)
	}
	for _, kind := range plans {
		least[kind] = *queryCount / 100
	}
	for kind, n := range least {
		if seen[kind] < n {
			o.Errorf("%q: %d queries, want at least %d", kind, seen[kind], n)
		}
	}
	if most := *queryCount / 50; seen[lastResort] > most {
		o.Errorf("%d queries had no fast plan, want at most %d", seen[lastResort], most)
	}
}
