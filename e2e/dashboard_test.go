package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/testbed"
)

// A dashboard is a visitor of one node's pages.
type dashboard struct {
	url string
	key string
}

// newDashboard returns one that is yet to be served, and the flag that has a node serve it.
func newDashboard(t *testing.T) (d *dashboard, flag string) {
	address := must[[]string](t)(testbed.FreeAddresses(1))[0]
	return &dashboard{url: "http://" + address}, "--http=" + address
}

// send takes headers as names and values in turn.
func (d *dashboard) send(t *testing.T, method, path, body string, headers ...string) (*http.Response, string) {
	t.Helper()
	request := must[*http.Request](t)(http.NewRequestWithContext(deadline(t), method, d.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+d.key)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response := must[*http.Response](t)(http.DefaultClient.Do(request))
	defer response.Body.Close() //nolint:errcheck // only read
	return response, string(must[[]byte](t)(io.ReadAll(response.Body)))
}

func (d *dashboard) wantStatus(t *testing.T, want int, method, path, body string, headers ...string) string {
	t.Helper()
	response, text := d.send(t, method, path, body, headers...)
	if response.StatusCode != want {
		t.Errorf("%s %s %v: got %s, want %d: %.300s", method, path, headers, response.Status, want, text)
	}
	return text
}

func (d *dashboard) get(t *testing.T, path string) string {
	t.Helper()
	return d.wantStatus(t, http.StatusOK, http.MethodGet, "/api/"+path, "")
}

func (d *dashboard) sql(t *testing.T, text string) string {
	t.Helper()
	return d.wantStatus(t, http.StatusOK, http.MethodPost, "/api/sql", toJSON(t, map[string]string{"text": text}))
}

func (d *dashboard) signIn(t *testing.T, token string) {
	t.Helper()
	answer := d.wantStatus(t, http.StatusOK, http.MethodPost, "/api/session", toJSON(t, map[string]string{"token": token}))
	d.key = parsed[struct{ Key string }](t, answer).Key
}

func (d *dashboard) finalTimeline(t *testing.T, run string) (timeline protocol.Timeline) {
	t.Helper()
	await(t, "the final timeline", func() bool {
		timeline = parsed[protocol.Timeline](t, d.get(t, "runs/"+run+"/timeline"))
		return timeline.Final
	})
	return timeline
}

func parsed[T any](t *testing.T, text string) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &value))
	return value
}

func attempts(timeline protocol.Timeline, stage string, ending protocol.Ending) (n int) {
	for _, s := range timeline.Spans {
		if s.Stage == stage && s.Ending == ending {
			n += s.Jobs
		}
	}
	return n
}

func TestDashboardAPI(t *testing.T) {
	t.Parallel()
	d, flag := newDashboard(t)
	g := startGrid(t, flag)
	d.signIn(t, " "+g.Token+"\r\n")
	for name, test := range map[string]func(*testing.T, *grid, *dashboard){
		"it takes a session":         takesASession,
		"other sites are refused":    refusesOtherSites,
		"runs have their timelines":  hasTimelines,
		"SQL is exact and bounded":   runsSQL,
		"secrets are not shown":      keepsSecrets,
		"bad requests get the cause": explainsBadRequests,
	} {
		t.Run(name, func(t *testing.T) { test(t, g, d) })
	}
}

func takesASession(t *testing.T, g *grid, d *dashboard) {
	gone := &dashboard{url: d.url}
	gone.signIn(t, g.Token)
	gone.get(t, "nodes")
	gone.wantStatus(t, http.StatusOK, http.MethodDelete, "/api/session", "")
	for _, key := range []string{"", "guess", g.Token, gone.key} {
		stranger := &dashboard{url: d.url, key: key}
		for _, path := range strings.Fields("nodes status partitions runs runs/x runs/x/timeline runs/x/log caches cache schedules schedule") {
			stranger.wantStatus(t, http.StatusUnauthorized, http.MethodGet, "/api/"+path, "")
		}
		stranger.wantStatus(t, http.StatusUnauthorized, http.MethodPost, "/api/sql", `{"text":"SELECT 1"}`)
	}
	for _, wrong := range []string{"", g.Token[1:], g.Token + "x", d.key} {
		d.wantStatus(t, http.StatusUnauthorized, http.MethodPost, "/api/session", `{"token":"`+wrong+`"}`)
	}
	if log := g.Logs(); strings.Contains(log, g.Token[1:]) || strings.Contains(log, d.key) {
		t.Errorf("the log has a secret:\n%s", log)
	}
}

func refusesOtherSites(t *testing.T, g *grid, d *dashboard) {
	signIn := `{"token":"` + g.Token + `"}`
	for _, headers := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}} {
		d.wantStatus(t, http.StatusForbidden, http.MethodPost, "/api/session", signIn, headers...)
		d.wantStatus(t, http.StatusForbidden, http.MethodPost, "/api/sql", `{"text":"SELECT 1"}`, headers...)
	}
	d.wantStatus(t, http.StatusMisdirectedRequest, http.MethodPost, "/api/session", signIn, "Host", "rebound.example:80", "Sec-Fetch-Site", "same-origin")
	for _, host := range []string{"localhost:9", "[::1]:9", "127.0.0.1"} {
		d.wantStatus(t, http.StatusOK, http.MethodGet, "/", "", "Host", host)
	}
	response, _ := d.send(t, http.MethodPost, "/api/session", signIn)
	wantContains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	wantEqual(t, "cookies and leave for other origins", response.Header.Get("Set-Cookie")+response.Header.Get("Access-Control-Allow-Origin"), "")
}

func hasTimelines(t *testing.T, g *grid, d *dashboard) {
	s := newStage(t)
	run := g.submit(t, probe.All, []probe.Order{{Do: "talk"}, {ID: 1, Do: "error", Times: 1}, {ID: 2, Dir: string(s), Gate: "open"}})
	await(t, "one job left running", func() bool {
		live := parsed[protocol.Timeline](t, d.get(t, "runs/"+run.ID()+"/timeline"))
		return attempts(live, "job", protocol.SpanDone) == 2 && attempts(live, "job", protocol.SpanRunning) == 1
	})
	s.open(t, "open")
	var got []string
	for _, span := range d.finalTimeline(t, run.ID()).Spans {
		got = append(got, fmt.Sprintf("%s %d.%d %s %s", span.Stage, span.Job, span.Attempt, span.Ending, span.Error))
	}
	slices.Sort(got)
	wantEqual(t, "spans", strings.Join(got, "|"), "job 0.1 done |job 1.1 failed out of luck|job 1.2 done |job 2.1 done |reduce 0.1 done |split 0.1 done ")
	wantContains(t, d.get(t, "runs"), run.ID(), `"counters":{"jobs":"3"}`)
	wantContains(t, d.get(t, "runs/"+run.ID()+"/log?find=warn"), `"matches":1`, "logged")
	wantContains(t, d.get(t, "runs/"+run.ID()+"/log?seen=99"), `"lines":[]`)

	many := g.submit(t, probe.All, stage("").orders(1500, probe.Order{Do: "error", Times: 1}), client.Retries(1))
	long := d.finalTimeline(t, many.ID())
	wantEqual(t, "failed and done", fmt.Sprint(attempts(long, "job", protocol.SpanFailed), attempts(long, "job", protocol.SpanDone)), "1500 1500")
	wantEqual(t, "merged", len(long.Spans) <= 1024, true)
}

func runsSQL(t *testing.T, _ *grid, d *dashboard) {
	wantContains(t, d.sql(t, `SELECT 9007199254740993, 12345678901234567890.10::DECIMAL(30,2), NULL, '', 'NULL', [9007199254740993], '"x"'::JSON`),
		`"rows":[["9007199254740993","12345678901234567890.10",null,"","NULL","[9007199254740993]","\"x\""]]`)
	type result struct {
		Line, Changed int
		Rows          [][]string
		More          bool
		Error         string
	}
	var got []string
	for _, r := range parsed[[]result](t, d.sql(t, `CREATE TABLE n (id BIGINT PRIMARY KEY);
		INSERT INTO n SELECT * FROM range(5000) RETURNING id;
		SELECT * FROM n LIMIT 1000; SELECT * FROM range(1000000000000);
		SELECT nonsense; DELETE FROM n`)) {
		got = append(got, fmt.Sprint(r.Line, r.Changed, len(r.Rows), r.More, strings.Contains(r.Error, "nonsense")))
	}
	wantEqual(t, "results", strings.Join(got, "|"), "1 0 0 false false|2 5000 1000 true false|3 0 1000 false false|3 0 1000 true false|4 0 0 false true")
	wantContains(t, d.get(t, "caches?count"), `"records":5000`)
	wantEqual(t, "sample", len(parsed[struct{ Sample []any }](t, d.get(t, "cache?name=n")).Sample), 50)
	wantEqual(t, "sound partitions", strings.Count(d.get(t, "partitions"), `{"health":"sound","owner":"a"}`), 32)
}

func keepsSecrets(t *testing.T, g *grid, d *dashboard) {
	output(t, g.Command("cron", "add", "quiet", "@yearly", bin.Path("plugin"), "setting", "--paused", "--env", "SETTING=hush", "--webhook", "http://127.0.0.1:1/hush"))
	run := g.submit(t, probe.All, []probe.Order{{}}, client.Env("SETTING", "hush"))
	result(t, run)
	shown := d.get(t, "schedules") + d.get(t, "schedule?name=quiet") + d.get(t, "runs/"+run.ID()) +
		d.sql(t, "CREATE DATA CONNECTION shop TYPE Postgres OPTIONS ('password' = 'hush' oops)")
	wantContains(t, shown, `"env":["SETTING"]`, `"error":"line 1`)
	wantEqual(t, "secrets", strings.Count(shown, "hush"), 0)
}

func explainsBadRequests(t *testing.T, _ *grid, d *dashboard) {
	for path, status := range map[string]int{
		"runs/none": 404, "runs/" + url.PathEscape("*.>") + "/log": 404, "runs/none/timeline": 404, "cache?name=none": 404, "schedule?name=none": 404,
		"runs?limit=-1": 400, "runs/none/log?seen=x": 400, "cache?name=a.b.c": 400,
	} {
		wantContains(t, d.wantStatus(t, status, http.MethodGet, "/api/"+path, ""), `{"error":"`)
	}
	d.wantStatus(t, http.StatusBadRequest, http.MethodPost, "/api/sql", "SELECT 1")
	d.wantStatus(t, http.StatusRequestEntityTooLarge, http.MethodPost, "/api/session", strings.Repeat(" ", 20<<10))
}
