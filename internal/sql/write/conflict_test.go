package write_test

import (
	"fmt"
	"testing"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
)

// rows take two batches in one partition.
const rows = limit.Writes + 10

func twoBatches(t *testing.T) *fixture {
	f := newFixture(t, columns, 1)
	f.exec("INSERT INTO t (id, n) SELECT range, 0 FROM range(?)", rows)
	return f
}

func TestConflictsLoseNothing(t *testing.T) {
	all := fmt.Sprintf("(SELECT range AS id, 1 AS n FROM range(%d))", rows)
	for _, text := range []string{
		"UPDATE t SET n = t.n + 1",
		"INSERT INTO t (id, n) " + all + " ON CONFLICT DO UPDATE SET n = n + excluded.n",
		"MERGE INTO t USING " + all + " u USING (id) WHEN MATCHED THEN UPDATE SET n = t.n + u.n WHEN NOT MATCHED THEN INSERT BY NAME",
	} {
		for nth := 1; nth <= 2; nth++ {
			f := twoBatches(t)
			f.interfere(nth, "UPDATE t SET n = n + 100")
			changed, _, err := f.run(text)
			f.want([2]any{changed, err}, [2]any{int64(rows), nil})
			f.want(f.query("SELECT n, count(*) FROM t GROUP BY n"), fmt.Sprintf("[101,%d]", rows))
		}
	}
}

func TestRevisedRowsMayDropOut(t *testing.T) {
	f := twoBatches(t)
	f.interfere(2, "UPDATE t SET n = 1")
	changed, returned, err := f.run("DELETE FROM t WHERE n = 0 RETURNING n")
	f.want([3]any{changed, len(returned), err}, [3]any{int64(limit.Writes), limit.Writes*len("[0] ") - 1, nil})
	f.want(f.query("SELECT n, count(*) FROM t GROUP BY n"), "[1,10]")
}

func TestRivalInsert(t *testing.T) {
	for text, want := range map[string]string{
		"INSERT OR IGNORE INTO t (id, n) VALUES (1, 1)":                                                                              "[100]",
		"INSERT OR REPLACE INTO t (id, n) VALUES (1, 1)":                                                                             "[1]",
		"INSERT INTO t (id, n) VALUES (1, 1) ON CONFLICT DO UPDATE SET n = n + 1":                                                    "[101]",
		"MERGE INTO t USING (SELECT 1 AS id) USING (id) WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT BY NAME": "[101]",
	} {
		f := newFixture(t, columns, 1)
		f.interfere(1, "INSERT INTO t (id, n) VALUES (1, 100)")
		f.exec(text)
		f.want(f.query("SELECT n FROM t"), want)
	}
}

func TestStopsRatherThanGuess(t *testing.T) {
	all := fmt.Sprintf("range(%d) r(id)", rows)
	for _, c := range []struct{ text, rival, why string }{
		{"UPDATE t SET n = (SELECT max(n) + 1 FROM (VALUES (1)) t(n))", "UPDATE t SET n = 5", "its own writes"},
		{"INSERT INTO t (id) SELECT id + 5000 FROM " + all, fmt.Sprintf("INSERT INTO t (id) VALUES (%d)", 5000+rows-1), "duplicate key"},
		{
			"MERGE INTO t USING " + all + " USING (id) WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (-id - 1)",
			"UPDATE t SET n = 5", "at first it did not",
		},
	} {
		f := twoBatches(t)
		f.interfere(2, c.rival)
		_, _, err := f.run(c.text)
		f.wantFailure(err, cacheop.Unknown, fmt.Sprintf("%d of %d records written: ", limit.Writes, rows))
		f.wantFailure(err, cacheop.Unknown, c.why)
	}
}

func TestFaultsSayHowFarItGot(t *testing.T) {
	for _, c := range []struct {
		nth         int
		fault, code cacheop.Code
		want        string
	}{
		{1, cacheop.Unavailable, cacheop.Unavailable, "unavailable"},
		{1, cacheop.Replaced, cacheop.Replaced, "cleared"},
		{1, cacheop.Unknown, cacheop.Unknown, "0 of 1009 records written, and 999 more may have been"},
		{2, cacheop.Unavailable, cacheop.Unknown, "999 of 1009 records written: the partition is unavailable"},
		{2, cacheop.Unknown, cacheop.Unknown, "999 of 1009 records written, and 10 more may have been"},
	} {
		f := twoBatches(t)
		f.commits = nil
		f.beforeCommit = func(n int) *cacheop.Failure {
			if n == c.nth {
				return &cacheop.Failure{Code: c.fault}
			}
			return nil
		}
		changed, _, err := f.run("DELETE FROM t")
		f.wantFailure(err, c.code, c.want)
		f.want(cacheop.Has(err, cacheop.Unavailable), c.code == cacheop.Unavailable)
		f.want(int(changed), rows-len(f.stored()))
	}
}
