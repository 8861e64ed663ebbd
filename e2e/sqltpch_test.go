package e2e

import (
	"flag"
	"fmt"
	"testing"
	"time"
)

var tpchScale = flag.Float64("tpch-scale", 0.01, "the scale factor of the TPC-H data")

var tpchTables = []struct{ name, key, with string }{
	{"region", "r_regionkey", "WITH (replicated = true)"},
	{"nation", "n_nationkey", "WITH (replicated = true)"},
	{"supplier", "s_suppkey", ""},
	{"customer", "c_custkey", ""},
	{"part", "p_partkey", ""},
	{"partsupp", "ps_partkey, ps_suppkey", "WITH (affinity_key = 'ps_partkey')"},
	{"orders", "o_orderkey", ""},
	{"lineitem", "l_orderkey, l_linenumber", "WITH (affinity_key = 'l_orderkey')"},
}

func (r sqlReader) tpch() {
	o := newOracle(r)
	o.execSingle(fmt.Sprintf("CALL dbgen(sf = %v)", *tpchScale))
	for _, table := range tpchTables {
		columns := askSingle[string](o, fmt.Sprintf("SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE %s)", table.name))[0]
		r.exec(fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s)) %s", table.name, columns, table.key, table.with))
		o.load(table.name, table.key)
	}
	queries := askSingle[string](o, "SELECT query FROM tpch_queries() ORDER BY query_nr")
	wantEqual(r.T, "queries", len(queries), 22)
	for i, query := range queries {
		rows := len(o.wantSame(question{text: query, ordered: true}).rows)
		wantEqual(r.T, fmt.Sprint("query ", i+1, " has rows"), rows > 0, true)
		if testing.Verbose() {
			began := time.Now()
			queried[[]any](r.T, r.grid, query)
			r.Logf("query %d: %d rows in %v when warm", i+1, rows, time.Since(began).Round(time.Millisecond))
		}
	}
	for _, table := range tpchTables {
		r.exec("DROP TABLE " + table.name)
	}
}
