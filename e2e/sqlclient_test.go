package e2e

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/sqldriver"
)

// endlessSelect gives one number, after longer than any test lasts.
const endlessSelect = "SELECT max(hash(a.range + b.range)) % 10 FROM range(1000000) a, range(1000000) b"

type staffer struct {
	ID      int    `json:"id"`
	Name    string `json:"name"`
	Company int    `json:"company"`
	Salary  int    `json:"salary"`
}

func TestSQLClients(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "")
	check(t, g.client.Caches().Create(deadline(t), "staff", cache.Config{Key: []string{"id", "company"}, Affinity: "company"}))
	staff := must[*cache.Cache[staffer]](t)(client.OpenCache[staffer](deadline(t), g.client, "staff"))
	for _, s := range []staffer{{1, "Ann", 1, 2000}, {2, "Bo", 1, 1000}, {3, "Cy", 11, 3000}, {4, "Di", 11, 4000}} {
		must[cache.Header](t)(staff.Put(deadline(t), []int{s.ID, s.Company}, s))
	}
	t.Run("records", func(t *testing.T) { queriesGiveWholeRecords(t, staff) })
	for name, test := range map[string]func(*testing.T, *grid){
		"shapes": rowsTakeManyShapes, "cells": cellsFitGoTypes, "limits": statementsAreStopped, "job": aJobRunsAQuery,
		"driver": theDriverRunsStatements, "shell": theShellOutlivesMistakes,
		"cron": aScheduleRunsAStatement, "cron replace": aTickReplacesAStatement,
	} {
		t.Run(name, func(t *testing.T) { test(t, g) })
	}
	t.Run("cron death", func(t *testing.T) { aLostStatementIsNotRepeated(t, g) })
}

func (g *grid) execSQL(t *testing.T, statement string, args ...any) int64 {
	t.Helper()
	return must[int64](t)(g.client.Caches().Exec(deadline(t), statement, args...))
}

func queried[T any](t *testing.T, g *grid, statement string, args ...any) []T {
	t.Helper()
	return must[[]T](t)(codec.Collect(cache.Query[T](deadline(t), g.client.Caches(), statement, args...)))
}

func queryError[T any](t *testing.T, g *grid, statement string, args ...any) string {
	_, err := codec.Collect(cache.Query[T](deadline(t), g.client.Caches(), statement, args...))
	return fmt.Sprint(err)
}

func queriesGiveWholeRecords(t *testing.T, staff *cache.Cache[staffer]) {
	records := must[[]cache.Record[staffer]](t)(codec.Collect(staff.Query(deadline(t), "salary > ? AND salary < ? ORDER BY salary", 1000, 4000)))
	var want []cache.Record[staffer]
	for _, key := range [][]int{{1, 1}, {3, 11}} {
		want = append(want, must[cache.Record[staffer]](t)(staff.GetRecord(deadline(t), key)))
	}
	wantEqual(t, "records", toJSON(t, records), toJSON(t, want))
	top := must[[]cache.Record[staffer]](t)(codec.Collect(staff.Query(deadline(t), "ORDER BY salary DESC LIMIT 1")))
	wantEqual(t, "the best paid", top[0].Value.Name, "Di")
}

func rowsTakeManyShapes(t *testing.T, g *grid) {
	const twice = "SELECT a.id, b.id FROM staff a JOIN staff b ON a.salary = 2 * b.salary AND b.id = $low"
	wantEqual(t, "struct", queried[staffer](t, g, `SELECT name AS "NAME", id FROM staff WHERE id = ?`, 2)[0], staffer{ID: 2, Name: "Bo"})
	wantEqual(t, "map", toJSON(t, queried[map[string]any](t, g, twice, cache.Named("low", 2))), `[{"id":1,"id_1":2}]`)
	wantEqual(t, "list", toJSON(t, queried[[]any](t, g, twice, cache.Prefer("_local"), cache.Named("low", 2))), `[[1,2]]`)
	wantEqual(t, "scalar", queried[int](t, g, "SELECT sum(salary) FROM staff")[0], 10000)
	wantEqual(t, "many pages", len(queried[int](t, g, "SELECT * FROM range(300000)")), 300000)

	wantContains(t, queryError[staffer](t, g, "SELECT id, 1 AS age FROM staff"), `no field for the column "age"`)
	wantContains(t, queryError[staffer](t, g, twice, cache.Named("low", 2)), "two columns would fill the field id")
	wantContains(t, queryError[int](t, g, "SELECT id, name FROM staff"), "takes one column")
	wantContains(t, queryError[staffer](t, g, "SELECT 1.5 AS id"), "row 1: field id: expected a whole number")
	wantContains(t, queryError[int](t, g, "SELECT ?", make(chan int)), "argument 1")
	wantContains(t, queryError[int](t, g, "SELECT 1", cache.IfExists()), "does not apply")
}

func cellsFitGoTypes(t *testing.T, g *grid) {
	type cells struct {
		Day, At time.Time
		Text    string
		Days    []*time.Time
		Float   float64
		Digits  string
		Exact   *big.Rat
		Any     any
		Null    *int
		Blob    []byte
	}
	g.execSQL(t, "CREATE TABLE cells (id INT, day DATE, seen TIMESTAMP, price DECIMAL(30,2), none INT, blob BLOB, PRIMARY KEY (id))")
	noon := time.Date(2027, 3, 1, 12, 0, 0, 0, time.FixedZone("", 3600))
	wantEqual(t, "changed", g.execSQL(t, "INSERT INTO cells VALUES (1, ?, ?, ?, ?, ?)", "2027-03-01", &noon, json.Number("12.00"), (*int)(nil), []byte{0, 255}), 1)
	got := queried[cells](t, g, `SELECT day, seen AS "at", day AS text, [day, NULL] AS days, price AS float, price AS digits,
		price AS exact, price AS "any", none AS "null", blob FROM cells`)[0]
	wantEqual(t, "cells", toJSON(t, got), `{"Day":"2027-03-01T00:00:00Z","At":"2027-03-01T11:00:00Z","Text":"2027-03-01",`+
		`"Days":["2027-03-01T00:00:00Z",null],"Float":12,"Digits":"12.00","Exact":"12","Any":12,"Null":null,"Blob":"AP8="}`)
	wantEqual(t, "a decimal in an any", got.Any, any(12.0))
}

func statementsAreStopped(t *testing.T, g *grid) {
	wantContains(t, queryError[int](t, g, endlessSelect, cache.Timeout(50*time.Millisecond)), "50ms")
	ctx, cancel := context.WithTimeout(deadline(t), 50*time.Millisecond)
	defer cancel()
	_, err := g.client.Caches().Exec(ctx, endlessSelect)
	wantEqual(t, fmt.Sprint(err, " is the deadline's"), errors.Is(err, context.DeadlineExceeded), true)
}

func aJobRunsAQuery(t *testing.T, g *grid) {
	g.execSQL(t, "CREATE TABLE city (name TEXT, people INT, PRIMARY KEY (name)) WITH (replicated = true)")
	g.execSQL(t, "INSERT INTO city VALUES ('Oslo', 700), ('Bern', 130), ('Lima', 9000)")
	names := must[[]string](t)(client.Call(deadline(t), g.probe, probe.Cities, 500))
	wantEqual(t, "cities", fmt.Sprint(names), "[Lima Oslo]")
}

func theDriverRunsStatements(t *testing.T, g *grid) {
	db := must[*sql.DB](t)(sql.Open("grid", url.Values{"servers": g.Servers(), "token": {g.Nodes[0].Token()}}.Encode()))
	defer func() { check(t, db.Close()) }()
	check(t, db.PingContext(deadline(t)))
	must[sql.Result](t)(db.Exec("CREATE TABLE sale (id INT, day DATE, price DECIMAL(9,2), tags TEXT[], note TEXT, PRIMARY KEY (id))"))
	insert := must[*sql.Stmt](t)(db.Prepare("INSERT INTO sale VALUES (1, '2027-03-01', 9.5, $tags, $note), (2, NULL, NULL, NULL, NULL)"))
	result := must[sql.Result](t)(insert.Exec(sql.Named("tags", []string{"a"}), sql.Named("note", sql.NullString{})))
	wantEqual(t, "rows affected", must[int64](t)(result.RowsAffected()), 2)

	rows := must[*sql.Rows](t)(db.Query("SELECT day, price, price, tags, note FROM sale WHERE id = ?", 1))
	var types []string
	for _, c := range must[[]*sql.ColumnType](t)(rows.ColumnTypes()) {
		types = append(types, c.DatabaseTypeName())
	}
	wantEqual(t, "types", fmt.Sprint(types), "[DATE DECIMAL DECIMAL VARCHAR[] VARCHAR]")
	cells := []any{new(time.Time), new(float64), new(string), new(string), new(*string)}
	for rows.Next() {
		check(t, rows.Scan(cells...))
	}
	check(t, rows.Err())
	wantEqual(t, "cells", toJSON(t, cells), `["2027-03-01T00:00:00Z",9.5,"9.50","[\"a\"]",null]`)

	borrowed := sql.OpenDB(sqldriver.NewConnector(g.client, sqldriver.Options{}))
	_, err := borrowed.Begin()
	wantEqual(t, "Begin", err, sqldriver.ErrNoTransactions)
	ctx, cancel := context.WithCancel(deadline(t))
	rows = must[*sql.Rows](t)(borrowed.QueryContext(ctx, "SELECT * FROM range(10000000000)"))
	for cancel(); rows.Next(); {
	}
	wantEqual(t, "after a cancel", errors.Is(rows.Err(), context.Canceled), true)
	check(t, borrowed.Close())
	wantEqual(t, "through the borrowed client", queried[int](t, g, "SELECT count(*) FROM sale")[0], 2)

	_, err = sql.Open("grid", "tokn=hush")
	wantEqual(t, "a bad name is refused and not quoted", err != nil && !strings.Contains(err.Error(), "hush"), true)
}

// A console is a command on a terminal.
type console struct {
	t    *testing.T
	cmd  *exec.Cmd
	tty  *os.File
	seen string // since what was last expected
}

func startConsole(t *testing.T, cmd *exec.Cmd, env ...string) *console {
	cmd.Env, cmd.SysProcAttr = append(append(cmd.Env, "TERM=xterm"), env...), nil
	tty := must[*os.File](t)(pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 200}))
	context.AfterFunc(deadline(t), func() { _, _ = cmd.Process.Kill(), tty.Close() })
	return &console{t: t, cmd: cmd, tty: tty}
}

// exchange types some keys, and waits for each of some texts in turn.
func (c *console) exchange(keys string, texts ...string) {
	c.t.Helper()
	must[int](c.t)(c.tty.WriteString(keys))
	chunk := make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(c.seen, text) {
			n, err := c.tty.Read(chunk)
			if c.seen += string(chunk[:n]); err != nil {
				c.t.Fatalf("no %q in %.2000q: %v", text, c.seen, err)
			}
		}
		_, c.seen, _ = strings.Cut(c.seen, text)
	}
}

func theShellOutlivesMistakes(t *testing.T, g *grid) {
	const prompt, up, ctrlC, ctrlD = "grid> ", "\x1b[A", "\x03", "\x04"
	state := "XDG_STATE_HOME=" + t.TempDir()
	c := startConsole(t, g.Command("sql"), state)
	c.exchange("", prompt)
	c.exchange("SELECT nothing FROM staff;\r", "not found", prompt)
	c.exchange("SELECT 'dropped\r", "...> ")
	c.exchange("too", "too") // the editor shows its prompt before it takes Ctrl-C over
	c.exchange(ctrlC, prompt)
	c.exchange("SELECT 6 * 7; "+endlessSelect+";\r", "42\r\n")
	c.exchange(ctrlC, "interrupted", prompt)
	c.exchange(".format csv\r", "\r\n", prompt)
	c.exchange("SELECT 1 AS a, chr(27) AS b;\r", "a,b\r\n1,\\x1b\r\n", prompt)
	c.exchange("SELECT\tname, id -- who\r", "...> ")
	c.exchange("FROM staff WHERE id = 3;\r", "Cy,3", prompt)
	c.exchange(".quit\r")
	check(t, c.cmd.Wait())

	c = startConsole(t, g.Command("sql"), state)
	c.exchange("", prompt)
	c.exchange(up+up+"\r", "name  id\r\nCy     3", prompt)
	c.exchange(ctrlD)
	check(t, c.cmd.Wait())
}

func (g *grid) scheduleSQL(t *testing.T, s client.Schedule) {
	t.Helper()
	must[client.ScheduleStatus](t)(g.client.AddSchedule(deadline(t), s))
}

func (g *grid) trigger(t *testing.T, name string, at time.Time) client.Tick {
	t.Helper()
	tick := must[client.Tick](t)(g.client.TriggerSchedule(deadline(t), name, at))
	return must[[]client.Tick](t)(g.client.AwaitTicks(deadline(t), name, tick))[0]
}

func aScheduleRunsAStatement(t *testing.T, g *grid) {
	notices := make(chan []byte, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		notices <- body
	}))
	defer hook.Close()
	g.execSQL(t, "CREATE TABLE beat (second BIGINT, PRIMARY KEY (second))")
	g.scheduleSQL(t, client.Schedule{Name: "beat", Spec: everySecond, Zone: "Asia/Tokyo", SQL: "INSERT INTO beat SELECT epoch($scheduled);", Webhook: hook.URL})
	first := g.awaitFiring(t, "beat")
	check(t, g.client.PauseSchedule(deadline(t), "beat"))
	wantEqual(t, "changed", first.Changed, 1)
	wantEqual(t, "rows of the tick", queried[int](t, g, "SELECT count(*) FROM beat WHERE second = ?", first.Scheduled.Unix())[0], 1)

	again := g.trigger(t, "beat", first.Scheduled)
	wantEqual(t, "a duplicate's state", again.State, client.TickFailed)
	wantContains(t, string(<-notices), `"schedule":"beat"`, toJSON(t, again.Error))
}

func aTickReplacesAStatement(t *testing.T, g *grid) {
	g.scheduleSQL(t, client.Schedule{Name: "slow", Spec: everySecond, SQL: endlessSelect, Overlap: client.OverlapReplace})
	g.awaitTick(t, "slow", "is cancelled", func(tick client.Tick) bool { return tick.State == client.TickCanceled })
	must[[]client.ScheduleChange](t)(g.client.ApplySchedules(deadline(t), []client.Schedule{
		{Name: "slow", Spec: everySecond, SQL: "SELECT 1", Overlap: client.OverlapReplace},
	}, client.ApplyOptions{}))
	g.awaitFiring(t, "slow")
	g.scheduleSQL(t, client.Schedule{Name: "timed", Spec: hardlyEver, SQL: endlessSelect, Options: []client.RunOption{client.Timeout(50 * time.Millisecond)}})
	wantContains(t, g.trigger(t, "timed", time.Time{}).Error, "50ms")
}

func aLostStatementIsNotRepeated(t *testing.T, g *grid) {
	g.execSQL(t, "CREATE TABLE lost (id INT, PRIMARY KEY (id))")
	g.scheduleSQL(t, client.Schedule{Name: "lost", Spec: hardlyEver, SQL: "INSERT INTO lost " + endlessSelect})
	must[client.Tick](t)(g.client.TriggerSchedule(deadline(t), "lost", time.Time{}))
	g.awaitTick(t, "lost", "is claimed", func(tick client.Tick) bool { return tick.Claim != cron.Claim{} })
	g.Nodes[0].Kill()
	check(t, errors.Join(g.Nodes[0].Start(), g.AwaitReady()))
	tick := g.awaitTick(t, "lost", "fails", func(tick client.Tick) bool { return tick.State == client.TickFailed })
	wantContains(t, tick.Error, "may have been applied", "not run again")
}
