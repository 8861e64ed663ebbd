package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/token"
)

// markup would be an element, and run, if the page took it for HTML.
const markup = `"><img/src=x/onerror=alert(1)>`

// A tour goes through the dashboard of node c, in a cluster whose node d only computes.
type tour struct {
	*grid
	*browser
	api *dashboard
}

func TestDashboardInBrowser(t *testing.T) {
	if !*withBrowser {
		t.Skip("run task dashboard")
	}
	d, flag := newDashboard(t)
	v := tour{startGrid(t, "--label rack="+markup, "", flag), startBrowser(t, d.url), d}
	d.signIn(t, v.Token)
	for _, step := range []struct {
		name     string
		run      func(*testing.T)
		expected []string // in the console
	}{
		{"signing in", v.signIn, []string{"401"}},
		{"empty views", v.emptyViews, []string{"404"}},
		{"caches and partitions", v.caches, nil},
		{"SQL", v.sql, nil},
		{"schedules", v.schedules, nil},
		{"errors and logs", v.errorsAndLogs, nil},
		{"updates", v.updates, nil},
		{"a flow", v.flow, nil},
		{"100,000 jobs", v.manyJobs, nil},
		{"failover", v.failover, nil},
		{"adoption", v.adoption, []string{"503"}},
		{"a restart", v.restart, []string{"net::ERR_", "503", "401"}},
	} {
		t.Run(step.name, func(t *testing.T) {
			defer v.wantQuiet(t, step.expected...)
			step.run(t)
		})
	}
}

func TestDashboardInBrowserOnExternalNATS(t *testing.T) {
	if !*withBrowser {
		t.Skip("run task dashboard")
	}
	_, addresses := startNATS(t, 1)
	d, flag := newDashboard(t)
	g := takeOn(t, must[*testbed.Cluster](t)(testbed.StartOn(bin, t.TempDir(), natsURLs(addresses), []string{flag})))
	v := tour{g, startBrowser(t, d.url), d}
	v.signIn(t)
	d.signIn(t, g.Token)
	d.sql(t, "CREATE TABLE n (id BIGINT PRIMARY KEY)")
	v.goTo(t, "partitions")
	v.sees(t, "a owns 32")
	v.wantQuiet(t, "401")
}

func (v tour) signIn(t *testing.T) {
	inBrowser(t, v.browser, chromedp.Navigate(v.origin))
	v.press(t, "#token", "wrong"+kb.Enter)
	v.sees(t, "not this cluster's token", "gridctl token show")
	v.inspect(t, "sign-in")
	v.press(t, "#token", v.Token+kb.Enter)
	v.sees(t, "The cluster is healthy")
	kept := v.eval(t, "JSON.stringify([{...localStorage}, {...sessionStorage}, document.cookie, location.href])")
	wantEqual(t, "the browser keeps the token", strings.Contains(kept+strings.Join(v.noted(&v.requests), ""), v.Token), false)
}

func (v tour) emptyViews(t *testing.T) {
	v.sees(t, "rack="+markup)
	for view, text := range map[string]string{
		"partitions": "no partitions", "runs": "no runs yet", "caches": "no caches yet", "schedules": "no schedules yet",
		"runs/" + url.PathEscape(markup): "not found", "%/%": "no such page",
	} {
		v.goTo(t, view)
		v.sees(t, text)
		v.inspect(t, "empty")
	}
}

func (v tour) caches(t *testing.T) {
	v.goTo(t, "caches")
	output(t, v.Command("cache", "put", markup, markup+"\x1b\u202e", `{"id":9007199254740993,"note":"<script>alert(1)</script>"}`))
	v.api.sql(t, `CREATE TABLE person (id BIGINT PRIMARY KEY, name VARCHAR, salary DECIMAL(20,2));
		INSERT INTO person SELECT range, 'person ' || range, 1000 + range / 4 FROM range(2000)`)
	v.sees(t, markup, "2,000")
	v.inspect(t, "caches")
	v.press(t, "tbody a", kb.Enter)
	v.sees(t, markup+"‹U+001B›‹U+202E›", `{"id":9007199254740993,"note":"<script>alert(1)</script>"}`)
	v.inspect(t, "cache")
	v.press(t, ".heading button", kb.Enter)
	v.press(t, "#run", kb.Enter)
	v.sees(t, "1 row in", "<script>alert(1)</script>")

	v.goTo(t, "partitions")
	v.until(t, `document.querySelectorAll("td.sound").length === 32`)
	wantEqual(t, "owners and backups", fmt.Sprint(v.howMany(t, "td.owner"), v.howMany(t, "td.backup")), "32 64")
	v.inspect(t, "partitions")
}

func (v tour) sql(t *testing.T) {
	run := func(statement string) {
		v.press(t, "#statement", "")
		v.eval(t, element("#statement")+".value = "+toJSON(t, statement))
		inBrowser(t, v.browser, chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	}
	v.goTo(t, "sql")
	run(`SELECT 9007199254740993 AS "<img>", 12345678901234567890.10::DECIMAL(30,2) AS exact, NULL::VARCHAR AS nothing, '' AS blank, 'NULL' AS word;
SELECT * FROM person ORDER BY id`)
	v.sees(t, "<img>", "9007199254740993", "12345678901234567890.10", "only the first 1,000 rows")
	wantEqual(t, "NULLs", v.howMany(t, ".null"), 1)
	v.inspect(t, "sql")
	run("SELECT error('" + markup + "')")
	v.finds(t, "#results .bad")
	v.sees(t, markup)
	v.inspect(t, "sql-error")
	run("SELECT sum(hash(range)) FROM range(1000000000000)")
	v.sees(t, "Running…")
	v.press(t, "#cancel", kb.Enter)
	v.sees(t, "Cancelled.")
	run("SELECT 6 * 7 AS answer")
	v.sees(t, "answer", "42")
}

func (v tour) schedules(t *testing.T) {
	output(t, v.Command("cron", "add", "often", "@every 1s", bin.Path("plugin"), "sh", "--arg", "echo '"+markup+"'; exit 1", "--retries", "0"))
	output(t, v.Command("cron", "add", "yearly", "@yearly", "--tz", "Europe/Berlin", "--sql", "DELETE FROM person WHERE name = '"+markup+"'"))
	v.goTo(t, "schedules")
	v.sees(t, "often", "+01:00", markup)
	v.inspect(t, "schedules")
	v.press(t, "tbody a", kb.Enter)
	v.sees(t, "exit status 1: "+markup)
	output(t, v.Command("cron", "pause", "often"))
	v.sees(t, "paused")
	v.inspect(t, "schedule")
	v.press(t, "tr:has(.bad) a", kb.Enter)
	v.sees(t, "job failed on node", "exit status 1: "+markup)
	v.inspect(t, "run-failed")
}

func (v tour) errorsAndLogs(t *testing.T) {
	run := v.submit(t, probe.All, append(stage("").orders(600, probe.Order{Do: "talk"}), probe.Order{Do: "panic", Times: 1}))
	v.goTo(t, "runs/"+run.ID())
	v.sees(t, "succeeded", "on purpose", "‹U+001B›[2J")
	v.finds(t, ".bar.failed")
	v.finds(t, ".bar.retry")
	v.inspect(t, "run-log")
	v.press(t, "#find", "ID=599")
	v.until(t, `document.querySelectorAll(".log > div").length === 1`)
	v.sees(t, "WARN logged job=599 id=599")

	noisy := must[*client.Run[string]](t)(client.Submit(deadline(t), v.probe, probe.Say, markup))
	v.goTo(t, "runs/"+noisy.ID())
	v.sees(t, "INFO "+markup, markup+"\n9,007,199,254,740,993")
	v.inspect(t, "run-markup")
}

// updates must leave the reader's place alone, and rest while the tab is hidden.
func (v tour) updates(t *testing.T) {
	v.resize(t, 700, 200)
	v.goTo(t, "runs")
	v.sees(t, "Submitted", "say")
	v.eval(t, `(row => { row.querySelector("a").focus(); getSelection().selectAllChildren(row.cells[1]); row.closest(".scroll").scrollLeft = 40 })(`+element("tbody tr")+`)`)
	place := `[document.activeElement.textContent, getSelection(), ` + element(".scroll") + `.scrollLeft]`
	before := v.eval(t, place)
	wantContains(t, before, ",say,40")
	v.sees(t, v.submit(t, probe.All, []probe.Order{{}}).ID())
	wantEqual(t, "the reader's place", v.eval(t, place), before)
	v.resize(t, 1280, 800)

	// The page's timers fire at once, so one that went on polling would soon have asked many times.
	hide := func(hidden bool) {
		v.eval(t, fmt.Sprintf(`Object.defineProperty(document, "hidden", {value: %v, configurable: true}) && document.dispatchEvent(new Event("visibilitychange"))`, hidden))
	}
	v.eval(t, `(window.patient = setTimeout, window.setTimeout = f => patient(f, 0))`)
	asked := len(v.noted(&v.requests))
	await(t, "quick polling", func() bool { return len(v.noted(&v.requests)) > asked+2 })
	hide(true)
	asked = len(v.noted(&v.requests))
	unseen := v.submit(t, probe.All, []probe.Order{{Do: "error", Times: 2}})
	result(t, unseen)
	wantEqual(t, "a hidden tab has asked again", len(v.noted(&v.requests)) > asked+1, false)
	v.eval(t, `window.setTimeout = patient`)
	hide(false)
	v.sees(t, unseen.ID())
}

func (v tour) flow(t *testing.T) {
	run := must[*client.Run[[]probe.Seen]](t)(client.Submit(deadline(t), v.probe, probe.Rounds, probe.Plan{{{}, {ID: 1}}, {{ID: 2}}}))
	v.goTo(t, "runs/"+run.ID())
	v.until(t, `document.querySelectorAll("[data-key=Steps] .badge.good").length === 3`)
	v.inspect(t, "run-flow")
}

func (v tour) manyJobs(t *testing.T) {
	words := filepath.Join(t.TempDir(), "words")
	check(t, os.WriteFile(words, []byte(strings.Repeat("w ", 100_000)), 0o600))
	id := strings.TrimSpace(output(t, v.Command("submit", bin.Path("charcount"), "split", "--arg-file", words, "--detach")))
	v.goTo(t, "runs/"+id)
	v.sees(t, "succeeded", "100,000 of 100,000")
	wantEqual(t, "jobs in the timeline", attempts(v.api.finalTimeline(t, id), "job", protocol.SpanDone), 100_000)
	v.until(t, `!document.body.innerText.includes("has not been stored")`)
	v.inspect(t, "run-many")
	bars := v.howMany(t, ".bar")
	wantEqual(t, "the page stays small", bars > 6 && v.howMany(t, "*") < 3000, true)
	v.press(t, ".chart", "+++")
	v.until(t, fmt.Sprintf(`document.querySelectorAll(".bar").length < %d`, bars))
	v.press(t, ".heading button", kb.Enter)
	v.until(t, fmt.Sprintf(`document.querySelectorAll(".bar").length === %d`, bars))
}

func (v tour) failover(t *testing.T) {
	onD, flag := newDashboard(t)
	d := must[*testbed.Node](t)(v.Add("--compute-only", "--slots", "2", flag))
	onD.signIn(t, v.Token)
	wantContains(t, onD.get(t, "status")+onD.get(t, "cache?name=person")+onD.sql(t, "SELECT count(*) FROM person"), `"role":"computes"`, `"generation"`, `[["2000"]]`)

	s := newStage(t)
	var orders []probe.Order
	for _, node := range strings.Fields("a b c a b c") {
		orders = append(orders, probe.Order{Node: node})
	}
	run := v.submit(t, probe.HastyPlaced, slices.Concat(orders, []probe.Order{{Node: "b", Do: "spin", Times: 1}}))
	v.goTo(t, "runs/"+run.ID())
	v.sees(t, "succeeded")
	v.finds(t, "[data-node=b] .bar.cancelled")
	v.finds(t, ".bar.copy")
	v.inspect(t, "run-copy")

	run = v.submit(t, probe.Placed, slices.Concat(orders, s.orders(2, probe.Order{Node: "d", Gate: "d"}), s.orders(1, probe.Order{Node: "b", Gate: "open"})))
	v.goTo(t, "nodes")
	v.sees(t, "2 of 2", "computes")
	v.inspect(t, "nodes")
	v.goTo(t, "runs/"+run.ID())
	v.finds(t, "[data-node=d] .bar.straggler")
	v.inspect(t, "run-live")
	d.Kill()
	s.open(t, "d")
	v.finds(t, "[data-node=d] .bar.lost")
	s.open(t, "open")
	v.sees(t, "succeeded", "9 of 9", "the node died or stopped answering")
	v.until(t, `document.querySelectorAll(".bar.retry").length === 2`)
	wantEqual(t, "lost attempts", v.howMany(t, ".bar.lost"), 2)
	v.inspect(t, "run-failover")
	box := parsed[struct{ Left, Right, Top float64 }](t, v.eval(t, "JSON.stringify("+element(".bar.lost")+".getBoundingClientRect())"))
	inBrowser(t, v.browser, chromedp.MouseEvent("mouseMoved", box.Left+2, box.Top+2))
	v.sees(t, "on d: lost")
	inBrowser(t, v.browser, chromedp.DragAndDropXY(box.Left+2, box.Top+2, box.Right-2, box.Top+2))
	v.finds(t, ".bar.lost[style*='width: 100%']")
	v.goTo(t, "runs")
	v.sees(t, "Submitted", "placed")
	v.inspect(t, "runs")
}

func (v tour) adoption(t *testing.T) {
	s := newStage(t)
	run := v.submit(t, probe.All, slices.Concat(stage("").orders(20, probe.Order{}), s.orders(3, probe.Order{Gate: "open"})))
	v.goTo(t, "runs/"+run.ID())
	v.sees(t, "20 of 23")
	conn := must[*remote.Conn](t)(remote.Connect(deadline(t), remote.Config{Servers: v.Servers(), Token: token.Token(v.Token)}))
	defer conn.Close()
	await(t, "the timeline to be saved", func() bool {
		saved := must[protocol.Timeline](t)(conn.Store.SavedTimeline(deadline(t), run.ID()))
		return attempts(saved, "job", protocol.SpanDone) == 20
	})
	v.Nodes[0].Kill()
	v.sees(t, "adopted by")
	s.open(t, "open")
	v.sees(t, "succeeded")
	final := v.api.finalTimeline(t, run.ID())
	wantEqual(t, "done and lost", fmt.Sprint(attempts(final, "job", protocol.SpanDone), attempts(final, "job", protocol.SpanLost)), "23 3")
	v.inspect(t, "run-adopted")

	v.goTo(t, "partitions")
	v.until(t, `document.querySelectorAll("[data-key=a] td.down").length === 32 && `+element("td.under-replicated"))
	v.inspect(t, "partitions-down")
	v.goTo(t, "nodes")
	v.sees(t, "Node a is down")
	v.until(t, element("[data-key=b]")+`.innerText.includes("\t43\t")`) // replicas
	v.finds(t, "[data-key=a] .badge.bad")
	v.inspect(t, "nodes-down")
}

func (v tour) restart(t *testing.T) {
	v.Nodes[2].Kill()
	v.sees(t, "This node does not answer", "Node a is down")
	v.inspect(t, "offline")
	check(t, v.Nodes[0].Start())
	check(t, v.Nodes[2].Start())
	v.press(t, "#token", v.Token+kb.Enter)
	v.sees(t, "Busy slots")
	wantEqual(t, "the notice is gone", v.eval(t, element("#offline")+".hidden"), "true")

	v.api.key = v.eval(t, `localStorage.getItem("grid.session")`)
	v.api.get(t, "nodes")
	reloaded := chromedp.Events(v.tab, page.LoadEventFired)
	v.press(t, "#sign-out", kb.Enter)
	for _, err := range reloaded {
		check(t, err)
		break
	}
	v.finds(t, "#token")
	v.api.wantStatus(t, 401, "GET", "/api/nodes", "")
}
