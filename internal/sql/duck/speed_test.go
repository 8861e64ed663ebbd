package duck

import (
	"testing"

	"github.com/grid/grid/internal/sql/column"
)

const (
	mixedCount = 1_000_000
	mixedTable = `CREATE TABLE mixed AS SELECT range AS id, 'customer number ' || range AS name, range / 7 AS score,
		(range / 100)::DECIMAL(12,2) AS price, DATE '2020-01-01' + (range % 999)::INT AS day FROM range(1_000_000)`
)

func reportRows(b *testing.B) {
	b.ReportMetric(float64(b.N)*mixedCount/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkQuery(b *testing.B) {
	_, c := open(b)
	exec(b, c, mixedTable)
	for b.Loop() {
		must(b, c.Query(b.Context(), "FROM mixed", nil, func([]column.Column, []byte) error { return nil }))
	}
	reportRows(b)
}

func BenchmarkFeed(b *testing.B) {
	db, c := open(b)
	exec(b, c, mixedTable)
	columns, rows, err := query(c, "FROM mixed", nil)
	must(b, err)
	source, release := db.Feed(columns, mixedCount, fixed(rows))
	defer release()
	for name, sql := range map[string]string{"scan": "SELECT max(COLUMNS(*)) FROM ", "load": "CREATE OR REPLACE TABLE t AS FROM "} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				exec(b, c, sql+source)
			}
			reportRows(b)
		})
	}
}

func BenchmarkOneRowFeed(b *testing.B) {
	db, c := open(b)
	row := fromJSON(b, `[1,"2020-01-02"]`)
	for _, kind := range []column.Kind{column.Varchar, column.Date} {
		b.Run(string(kind), func(b *testing.B) {
			for b.Loop() {
				source, release := db.Feed(columnsOf(column.BigInt, kind), 1, fixed(row))
				_, _, err := query(c, "SELECT * FROM "+source, nil)
				must(b, err)
				release()
			}
		})
	}
}

func BenchmarkSmallStatements(b *testing.B) {
	db, c := open(b)
	const sql = "SELECT $1 || 'b'"
	for name, run := range map[string]func() error{
		"constant": func() error { return c.Exec(b.Context(), "SELECT 1", nil) },
		"query":    func() error { return c.Exec(b.Context(), sql, textArg("a")) },
		"describe": func() error { _, err := c.Describe(b.Context(), sql, textArg("a")); return err },
		"parse":    func() error { _, err := db.Parse(sql); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(b, run())
			}
		})
	}
}
