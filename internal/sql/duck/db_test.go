package duck

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

func open(t testing.TB) (*DB, *Conn) {
	return openWith(t, Config{TempDir: t.TempDir(), Memory: 256 << 20})
}

func openWith(t testing.TB, config Config) (*DB, *Conn) {
	t.Helper()
	db, err := Open(config)
	must(t, err)
	t.Cleanup(db.Close)
	return db, connect(t, db)
}

func connect(t testing.TB, db *DB) *Conn {
	t.Helper()
	c, err := db.Conn()
	must(t, err)
	t.Cleanup(c.Release)
	return c
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exec(t testing.TB, c *Conn, statements ...string) {
	t.Helper()
	for _, sql := range statements {
		must(t, c.Exec(t.Context(), sql, nil))
	}
}

func query(c *Conn, sql string, args Args) (columns []column.Column, rows []byte, err error) {
	err = c.Query(context.Background(), sql, args, func(cs []column.Column, page []byte) error {
		columns, rows = cs, append(rows, page...)
		return nil
	})
	return columns, rows, err
}

// show returns rows as JSON, back to back.
func show(t rapid.TB, rows []byte) string {
	t.Helper()
	var out []byte
	for len(rows) > 0 {
		var err error
		out, rows, err = codec.AppendJSON(out, rows)
		must(t, err)
	}
	return string(out)
}

func wantRows(t rapid.TB, c *Conn, sql, want string) {
	t.Helper()
	_, rows, err := query(c, sql, nil)
	if got := show(t, rows); err != nil || got != want {
		t.Errorf("%s\n got %s, %v\nwant %s", sql, got, err, want)
	}
}

func wantError(t testing.TB, err error, class, part string) *Error {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Class != class || !strings.Contains(e.Message, part) {
		t.Fatalf("got %v, want a %s error with %q", err, class, part)
	}
	return e
}

func fromJSON(t testing.TB, text string) codec.Raw {
	t.Helper()
	raw, err := codec.FromJSON[codec.Raw]([]byte(text))
	must(t, err)
	return raw
}

func TestSandbox(t *testing.T) {
	_, c := open(t)
	outside := t.TempDir()
	must(t, os.WriteFile(filepath.Join(outside, "a.csv"), []byte("a\n1\n"), 0o600))
	for _, sql := range []string{
		"FROM read_text('DIR/a.csv')", "FROM 'DIR/a.csv'", "FROM glob('DIR/*')",
		"COPY (SELECT 1) TO 'DIR/b.csv'", "ATTACH 'DIR/b.db'", "LOAD 'DIR/b.duckdb_extension'",
	} {
		t.Run(sql, func(t *testing.T) {
			_ = wantError(t, c.Exec(t.Context(), strings.ReplaceAll(sql, "DIR", outside), nil), "Permission", "")
		})
	}
	for _, sql := range []string{"SET enable_external_access = true", "SET TimeZone = 'Asia/Tokyo'", "RESET memory_limit"} {
		_ = wantError(t, c.Exec(t.Context(), sql, nil), classInput, "locked")
	}
}

func TestEveryConnectionHasTheSettings(t *testing.T) {
	db, _ := open(t)
	wantRows(t, connect(t, db), `SELECT current_setting('TimeZone'), current_setting('autoload_known_extensions'),
		current_setting('autoinstall_known_extensions'), current_setting('memory_limit')`, `["UTC",false,false,"256.0 MiB"]`)
}

func TestOutOfMemoryLeavesTheDatabaseUsable(t *testing.T) {
	db, c := openWith(t, Config{Memory: 16 << 20})
	_ = wantError(t, c.Exec(t.Context(), "SELECT list(range) FROM range(20_000_000)", nil), "Out of Memory", "")
	if db.Broken() {
		t.Error("the database is broken")
	}
	wantRows(t, c, "SELECT 1", "[1]")
}

func TestSpillIsBounded(t *testing.T) {
	const sql = "CREATE TABLE t AS SELECT hash(range) FROM range(4_000_000)"
	_, roomy := openWith(t, Config{TempDir: t.TempDir(), Memory: 16 << 20})
	exec(t, roomy, sql)
	_, tight := openWith(t, Config{TempDir: t.TempDir(), Memory: 16 << 20, Spill: 1 << 20})
	_ = wantError(t, tight.Exec(t.Context(), sql, nil), "Out of Memory", "max_temp_directory_size")
}

func TestReleaseRollsBack(t *testing.T) {
	db, c := open(t)
	exec(t, c, "CREATE TABLE t (a INT)", "BEGIN", "INSERT INTO t VALUES (1)", "COMMIT", "BEGIN", "INSERT INTO t VALUES (2)")
	c.Release()
	if c.Exec(t.Context(), "SELECT 1", nil) == nil {
		t.Error("a released connection ran a statement")
	}
	wantRows(t, connect(t, db), "FROM t", "[1]")
}

func TestSnapshotIsTakenAtTheFirstRead(t *testing.T) {
	db, writer := open(t)
	reader := connect(t, db)
	exec(t, writer, "CREATE TABLE t (a INT)", "CREATE TABLE other (a INT)")
	exec(t, reader, "BEGIN")
	exec(t, writer, "INSERT INTO t VALUES (1)")
	exec(t, reader, "FROM other LIMIT 0")
	exec(t, writer, "INSERT INTO t VALUES (2)")
	wantRows(t, reader, "FROM t", "[1]")
}

func TestConnOutlivesClose(t *testing.T) {
	db, c := open(t)
	db.Close()
	wantRows(t, c, "SELECT 1", "[1]")
	if _, err := db.Conn(); !errors.Is(err, errClosed) {
		t.Errorf("got %v", err)
	}
}
