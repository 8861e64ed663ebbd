package write_test

import "testing"

func TestSinkReplacesWholeRecords(t *testing.T) {
	f := newFixture(t, columns, 4)
	f.exec(seed)
	f.interfere(1, "UPDATE t SET s = 'rival'")
	changed, returned, err := f.run("SINK INTO t (id, n) VALUES (1, 1), (4, 4), (1, 2) RETURNING id, n")
	f.want(err, nil)
	f.want(changed, int64(2))
	f.want(returned, "[1,2] [4,4]")
	f.want(f.query("SELECT id, n, s FROM t"), `[1,2,null] [2,20,"rival"] [3,30,"rival"] [4,4,null]`)
}
