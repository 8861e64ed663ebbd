package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/pgtest"
	"github.com/grid/grid/internal/testbed"
)

// A sqlJob is a row of SHOW JOBS.
type sqlJob struct {
	Name      string `json:"name"`
	State     string `json:"state"`
	Node      string `json:"node"`
	Position  int    `json:"position"`
	Rows      int    `json:"rows"`
	Rejected  int    `json:"rejected"`
	Error     string `json:"error"`
	Statement string `json:"statement"`
}

func (j sqlJob) String() string {
	return fmt.Sprintf("%s at %d, %d rows, %d rejected", j.State, j.Position, j.Rows, j.Rejected)
}

func TestSQLJobs(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "w", Partitions: 3}))
	for _, test := range []struct {
		name string
		run  func(sqlWriter)
	}{
		{"bad messages", sqlWriter.badMessages},
		{"without a stream", sqlWriter.jobWithoutStream},
		{"in a backup", sqlWriter.jobsInBackup},
		{"killed, suspended and continued under another name", sqlWriter.killedJob},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(sqlWriter{t, g}) })
	}
}

// awaitJob returns a job once it has stopped or meets a condition.
func (w sqlWriter) awaitJob(name string, condition func(sqlJob) bool) (found sqlJob) {
	w.Helper()
	ctx := deadline(w.T)
	err := testbed.Await(ctx, "job "+name, func() bool {
		all, err := codec.Collect(cache.Query[sqlJob](ctx, w.client.Caches(), "SHOW JOBS"))
		if err != nil && ctx.Err() == nil {
			w.Fatal(err)
		}
		at := slices.IndexFunc(all, func(j sqlJob) bool { return j.Name == name })
		if at >= 0 {
			found = all[at]
		}
		return at >= 0 && (found.State != "RUNNING" || condition(found))
	})
	if err != nil {
		w.Fatalf("%v; it is %v: %s", err, found, found.Error)
	}
	return found
}

// wantJob waits for a job to stop or reach a position.
func (w sqlWriter) wantJob(name string, position int, want string) sqlJob {
	w.Helper()
	j := w.awaitJob(name, func(j sqlJob) bool { return j.Position >= position })
	if j.String() != want {
		w.Fatalf("job %s is %v (%s), want %s", name, j, j.Error, want)
	}
	return j
}

const never = 1 << 30 // a position

func (w sqlWriter) wantRefusal(statement string, parts ...string) {
	w.Helper()
	_, err := w.rows(statement)
	wantContains(w.T, fmt.Sprint(err), parts...)
}

func (w sqlWriter) badMessages() {
	w.exec("CREATE MAPPING readings (id BIGINT, level VARCHAR) TYPE stream OPTIONS ('subject'='readings', 'create'='true')")
	js := must[jetstream.JetStream](w.T)(jetstream.New(plainNATS(w.T, w.Nodes[0].Listen, w.Token)))
	for _, body := range []string{
		`{"id":1,"level":"10"}`, `{"id":2,"level":"20"}`, `{"id":`, `{"id":3,"level":"high"}`,
		`{"level":"40"}`, `{"id":1,"level":"50"}`, `{"id":4,"level":"60"}`,
	} {
		must[*jetstream.PubAck](w.T)(js.Publish(deadline(w.T), "readings", []byte(body)))
	}
	w.exec("CREATE TABLE w.levels (id BIGINT PRIMARY KEY, level INTEGER)")
	w.exec("CREATE JOB levels AS INSERT INTO w.levels SELECT id, level::INTEGER FROM readings")
	wantContains(w.T, w.wantJob("levels", never, "SUSPENDED at 2, 2 rows, 0 rejected").Error, "position 3")
	w.want("FROM w.levels", "[1,10] [2,20]")

	w.exec("ALTER JOB levels OPTIONS ('deadLetter'='w.dead') RESUME")
	w.wantJob("levels", 7, "RUNNING at 7, 3 rows, 4 rejected")
	w.want("FROM w.levels", "[1,10] [2,20] [4,60]")
	w.want("SELECT job, position, subject, decode(data) FROM w.dead WHERE position = 3", `["levels",3,"readings","{\"id\":"]`)
	w.want("SELECT position, regexp_extract(error, 'high|NULL|duplicate key') FROM w.dead WHERE position > 3", `[4,"high"] [5,"NULL"] [6,"duplicate key"]`)

	w.exec("CREATE TABLE w.latest (id BIGINT PRIMARY KEY, level VARCHAR)")
	w.exec("CREATE JOB latest OPTIONS ('deadLetter'='w.dead') AS SINK INTO w.latest SELECT * FROM readings")
	w.wantJob("latest", 7, "RUNNING at 7, 5 rows, 2 rejected")
	w.want("FROM w.latest", `[1,"50"] [2,"20"] [3,"high"] [4,"60"]`)
	w.exec("DROP JOB latest")

	w.wantRefusal("CREATE JOB totals AS SINK INTO w.levels SELECT id, count(*) FROM readings GROUP BY id", "aggregat")
	w.wantRefusal("DROP MAPPING readings", "job levels")
}

func (w sqlWriter) jobWithoutStream() {
	w.exec("CREATE TABLE w.squares (n BIGINT PRIMARY KEY, square BIGINT)")
	w.exec("CREATE JOB squares AS INSERT INTO w.squares SELECT range, range * range FROM range(4000)")
	w.wantJob("squares", never, "COMPLETED at 0, 4000 rows, 0 rejected")
	w.want("SELECT count(*) FROM w.squares WHERE square = n * n", "[4000]")

	w.exec("CREATE JOB again AS INSERT INTO w.squares VALUES (7, 49)")
	wantContains(w.T, w.wantJob("again", never, "FAILED at 0, 0 rows, 0 rejected").Error, `duplicate key "7"`)
	w.exec("DELETE FROM w.squares WHERE n = 7")
	w.exec("ALTER JOB again RESUME")
	w.wantJob("again", never, "COMPLETED at 0, 1 rows, 0 rejected")
	w.exec("DROP JOB again")
	w.exec("DROP JOB squares")
	w.exec("DROP TABLE w.squares")
}

func (w sqlWriter) jobsInBackup() {
	w.exec("CREATE MAPPING ticks (id BIGINT) TYPE stream OPTIONS ('subject'='ticks', 'create'='true')")
	w.exec("CREATE TABLE w.ticked (id BIGINT PRIMARY KEY)")
	w.exec("CREATE JOB tick AS INSERT INTO w.ticked FROM ticks")
	w.exec("INSERT INTO ticks VALUES (1), (2)")
	w.wantJob("tick", 2, "RUNNING at 2, 2 rows, 0 rejected")
	w.exec("CREATE SNAPSHOT two FOR JOB tick")
	file := filepath.Join(w.TempDir(), "grid.tar.zst")
	output(w.T, w.Command("backup", file))

	w.exec("INSERT INTO ticks VALUES (3)")
	w.wantJob("tick", 3, "RUNNING at 3, 3 rows, 0 rejected")
	w.exec("DROP SNAPSHOT two")
	wantContains(w.T, refusal(w.T, w.Command("restore", file)), "overwrite", `SQL job "tick"`)
	output(w.T, w.Command("restore", "--replace", file))
	wantContains(w.T, w.wantJob("tick", never, "SUSPENDED at 2, 2 rows, 0 rejected").Error, "restored")
	w.want("FROM w.ticked", "[1] [2]")
	w.exec("ALTER JOB tick RESUME")
	w.wantJob("tick", 3, "RUNNING at 3, 3 rows, 0 rejected")
	w.want("FROM w.ticked", "[1] [2] [3]")
	w.exec("DROP SNAPSHOT two")
}

func (w sqlWriter) killedJob() {
	const (
		query = "SELECT o.id, c.name, o.amount FROM orders o JOIN w.customers c ON c.id = o.customer WHERE o.amount > 0"
		first = 30_000 // more than a batch
		all   = first + 2000
	)
	publish := func(from, to int) {
		w.exec(fmt.Sprintf("INSERT INTO orders SELECT range, range %% 60, range %% 3 FROM range(%d, %d)", from+1, to+1))
	}
	wantAnswer := func(position int) {
		w.Helper()
		answer := fmt.Sprintf("(%s AND o.id <= %d)", query, position)
		w.want(fmt.Sprintf("(FROM w.billed EXCEPT ALL %[1]s) UNION ALL (%[1]s EXCEPT ALL FROM w.billed) LIMIT 5", answer), "")
	}
	w.exec("CREATE MAPPING orders (id BIGINT, customer BIGINT, amount INTEGER) TYPE stream OPTIONS ('subject'='orders', 'create'='true')")
	w.exec("CREATE TABLE w.customers (id BIGINT PRIMARY KEY, name VARCHAR)")
	w.exec("CREATE TABLE w.billed (id BIGINT PRIMARY KEY, name VARCHAR, amount INTEGER)")
	w.exec("INSERT INTO w.customers SELECT range, 'c' || range FROM range(50)")
	publish(0, first)
	w.exec("CREATE JOB bill AS INSERT INTO w.billed " + query)

	runner := w.awaitJob("bill", func(j sqlJob) bool { return j.Node != "" && j.Position > 0 }).Node
	victim := slices.IndexFunc(w.Nodes, func(n *testbed.Node) bool { return n.Name == runner })
	w.Nodes[victim].Kill()
	w.grid = &grid{Cluster: w.Cluster, client: must[*client.Client](w.T)(w.Nodes[(victim+1)%3].Connect(deadline(w.T)))}
	defer w.client.Close()
	killed := w.awaitJob("bill", func(j sqlJob) bool { return j.Node != "" && j.Node != runner })
	w.awaitJob("bill", func(j sqlJob) bool { return j.Position > killed.Position || j.Position == first })

	w.exec("ALTER JOB bill SUSPEND")
	suspended := w.awaitJob("bill", nil)
	w.Logf("taken over at %d, suspended at %d", killed.Position, suspended.Position)
	wantEqual(w.T, "the job", strings.TrimSpace(suspended.State+" "+suspended.Error), "SUSPENDED")
	publish(first, all)
	wantAnswer(suspended.Position)

	w.exec("CREATE SNAPSHOT halfway FOR JOB bill")
	w.exec("DROP JOB bill")
	w.exec("CREATE JOB bill2 OPTIONS ('initialSnapshotName'='halfway') AS INSERT INTO w.billed " + query)
	rest := w.awaitJob("bill2", func(j sqlJob) bool { return j.Position == all })
	wantEqual(w.T, "the second job", strings.TrimSpace(rest.State+" "+rest.Error), "RUNNING")
	wantAnswer(all)
	w.want("SELECT count(*) FROM w.billed", fmt.Sprintf("[%d]", suspended.Rows+rest.Rows))
}

func TestSQLJobIntoPostgres(t *testing.T) {
	t.Parallel()
	pg := pgtest.Start(t)
	pg.Exec(t, "CREATE TABLE stock (id BIGINT PRIMARY KEY, n BIGINT CHECK (n >= 0))")
	w := sqlWriter{t, startGrid(t, "")}
	check(t, w.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "w", Partitions: 1}))
	w.exec("CREATE DATA CONNECTION pg TYPE Postgres OPTIONS ('url'='" + pg.URL() + "')")
	w.exec("CREATE MAPPING stock DATA CONNECTION pg")
	w.exec("CREATE MAPPING counts (id BIGINT, n BIGINT) TYPE stream OPTIONS ('subject'='counts', 'create'='true')")
	w.exec("INSERT INTO counts VALUES (1, 1), (1, 2), (2, -1), (3, 3)")
	w.exec("CREATE JOB count OPTIONS ('deadLetter'='w.dead') AS SINK INTO stock FROM counts")
	wantEqual(t, "rejected", w.awaitJob("count", func(j sqlJob) bool { return j.Position == 4 }).Rejected, 1)

	pg.Stop()
	w.exec("INSERT INTO counts VALUES (4, 4)")
	wantEqual(t, "in an outage", w.awaitJob("count", func(j sqlJob) bool { return j.Error != "" }).State, "RUNNING")
	w.Nodes[0].Kill()
	pg.Resume()
	check(t, errors.Join(w.Nodes[0].Start(), w.AwaitReady()))
	w.client = must[*client.Client](t)(w.Connect(deadline(t)))
	defer w.client.Close()
	wantEqual(t, "rejected", w.awaitJob("count", func(j sqlJob) bool { return j.Position == 5 }).Rejected, 1)
	wantEqual(t, "the table", pg.Exec(t, "TABLE stock ORDER BY id"), "1|2 3|3 4|4")

	pg.Exec(t, "DROP TABLE stock")
	w.exec("INSERT INTO counts VALUES (5, 5)")
	stopped := w.awaitJob("count", func(j sqlJob) bool { return j.Position > 5 })
	wantContains(t, stopped.String()+stopped.Error, "SUSPENDED at 5", "1 rejected", "stock")
}
