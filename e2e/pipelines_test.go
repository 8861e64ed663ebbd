package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// TestPipelines runs the examples on three nodes, against what a sequential program gives.
func TestPipelines(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 6}))
	orders, customers, spending := shop(t)
	gridctl := func(t *testing.T, args ...string) string { t.Helper(); return output(t, g.Command(args...)) }
	gridctl(t, "cache", "create", "orders", "--key", "id,customer", "--affinity", "customer")
	gridctl(t, "cache", "load", "orders", orders)
	gridctl(t, "cache", "load", "scattered", orders, "--key", "id")
	gridctl(t, "cache", "load", "customers", customers, "--key", "id")

	join := func(t *testing.T, left, right string) (rows string, run job.Run) {
		id := strings.TrimSpace(gridctl(t, "submit", bin.Path("join"), "--left", left, "--right", right, "--detach"))
		rows = gridctl(t, "run", "wait", id)
		check(t, json.Unmarshal([]byte(gridctl(t, "run", "show", id, "--format", "json")), &run))
		return rows, run
	}
	t.Run("a join that shuffles", func(t *testing.T) {
		for _, sides := range [][2]string{{orders, customers}, {orders, "cache:customers"}, {"cache:scattered", "cache:customers"}} {
			rows, run := join(t, sides[0], sides[1])
			wantEqual(t, "rows", rows, spending)
			wantEqual(t, "map output moved", run.BytesShuffled > 0, true)
		}
	})

	t.Run("a join of collocated caches moves nothing", func(t *testing.T) {
		rows, run := join(t, "cache:orders", "cache:customers")
		wantEqual(t, "rows", fmt.Sprint(slices.Sorted(strings.Lines(rows))), fmt.Sprint(slices.Sorted(strings.Lines(spending))))
		wantEqual(t, "bytes shuffled", run.BytesShuffled, 0)
		wantEqual(t, "share read locally", run.LocalShare, 1)
	})

	t.Run("top words", func(t *testing.T) {
		path, counted := corpus(t)
		value := func(row string) int {
			return must[int](t)(strconv.Atoi(row[strings.LastIndex(row, ":")+1 : len(row)-2]))
		}
		rows := slices.SortedStableFunc(strings.Lines(counted), func(a, b string) int { return value(b) - value(a) })
		wantEqual(t, "rows", gridctl(t, "submit", bin.Path("topwords"), "--input", path), strings.Join(rows[:100], ""))
	})

	t.Run("bad records add up over jobs", func(t *testing.T) {
		path := writeFile(t, "log", strings.Repeat(strings.Repeat("good\n", 999)+"PANIC now\n", 20)+"\xff\n")
		submit := func(allowed int64) *client.RowRun[task.Entry[string, int]] {
			return must[*client.RowRun[task.Entry[string, int]]](t)(client.SubmitRows(deadline(t), g.probe, probe.Count, client.From(path), client.MaxBadRecords(allowed)))
		}
		wantContains(t, jobError(t, submit(20).Wait(deadline(t))).Error(), "more bad records than the 20", path+":")
		run := submit(21)
		wantEqual(t, "rows", fmt.Sprint(codec.Collect(run.Rows(deadline(t)))), "[{good 19980}] <nil>")
		rejects := must[[]job.Reject](t)(codec.Collect(run.Rejects(deadline(t))))
		wantEqual(t, "bad records", status(t, run).BadRecords, int64(len(rejects)))
		wantEqual(t, "the twentieth", rejects[19], job.Reject{Source: path, Line: 20_000, Error: "panic: a bad word", Record: "PANIC now"})
	})

	t.Run("a replay has the files that were sent", func(t *testing.T) {
		var ids []string
		for range store.HeldRuns + 1 {
			path := writeFile(t, "text", strings.Repeat("fine words\n", 5000)+"reduce\n")
			id := strings.TrimSpace(gridctl(t, "submit", bin.Path("plugin"), "fussy", "--input", path, "--retries", "0", "--detach"))
			refusal(t, g.Command("run", "wait", id))
			check(t, os.Remove(path))
			ids = append(ids, id)
		}
		wantContains(t, refusal(t, g.Command("run", "replay", ids[1])), "reducer", `key "reduce": panic: anything but that`)
		wantContains(t, gridctl(t, "run", "replay", ids[1], "--", "env", "CALM=1"), `{"key":"reduce","value":1}`)
		await(t, "the oldest input to go", func() bool { return strings.Contains(refusal(t, g.Command("run", "replay", ids[0])), "last 3 runs") })
	})

	t.Run("a replay reads caches, and writes only if allowed", func(t *testing.T) {
		tally := newCache[probe.Counter](t, g, "tally", cache.Config{})
		id := strings.TrimSpace(gridctl(t, "submit", bin.Path("plugin"), "scribble", "--input", "cache:customers", "--prefer", "_shards:0", "--retries", "0", "--detach"))
		wantContains(t, refusal(t, g.Command("run", "wait", id)), "cache customers, key", "enough")
		wantContains(t, refusal(t, g.Command("run", "replay", id)), "cache customers, key", "--allow-writes")
		wantEqual(t, "writes", get(t, tally, "n").N, 1)
		wantContains(t, refusal(t, g.Command("run", "replay", id, "--allow-writes")), "enough")
		wantEqual(t, "writes", get(t, tally, "n").N, 2)
	})

	t.Run("the score service", func(t *testing.T) {
		gridctl(t, "plugin", "deploy", bin.Path("scorer"), "--name", "scorer")
		address := must[[]string](t)(testbed.FreeAddresses(1))[0]
		service := exec.Command(bin.Path("score"), "-listen", address)
		service.Env, service.SysProcAttr = g.Command().Env, testbed.DieWithParent()
		check(t, service.Start())
		defer func() { _, _ = service.Process.Kill(), service.Wait() }()
		get := func(customer int) (body string, code int) {
			response, err := http.Get(fmt.Sprintf("http://%s/customers/%d/score", address, customer))
			if err != nil {
				return "", 0
			}
			defer response.Body.Close() //nolint:errcheck // only read
			return string(must[[]byte](t)(io.ReadAll(response.Body))), response.StatusCode
		}
		await(t, "the service", func() bool { _, code := get(-1); return code == http.StatusNotFound })
		stored := must[*counters](t)(client.OpenCache[probe.Counter](deadline(t), g.client, "customers"))
		for _, row := range slices.Collect(strings.Lines(spending))[:10] {
			var c struct{ ID, Orders, Cents int }
			check(t, json.Unmarshal([]byte(row), &c))
			body, _ := get(c.ID)
			wantEqual(t, "rating", body, fmt.Sprintf(`{"orders":%d,"score":%d,"node":%q}`+"\n", c.Orders, c.Cents/100, owner(t, stored, c.ID)))
		}
	})
}

// shop writes files of orders and customers, and returns them with what examples/join should print.
func shop(t *testing.T) (orders, customers, spending string) {
	random := rand.New(rand.NewPCG(5, 6))
	counts, cents := make([]int, 300), make([]int, 300)
	left, right, rows := []byte("id,customer,cents\n"), []byte("id,name\n"), []byte(nil)
	for id := range 5000 {
		customer, amount := random.IntN(len(counts)), random.IntN(9000)
		left = fmt.Appendf(left, "%d,%d,%d\n", id, customer, amount)
		counts[customer]++
		cents[customer] += amount
	}
	for id := range len(counts) - 10 {
		right = fmt.Appendf(right, "%d,c%[1]d\n", id)
		rows = fmt.Appendf(rows, `{"id":%d,"name":"c%[1]d","orders":%d,"cents":%d}`+"\n", id, counts[id], cents[id])
	}
	return writeFile(t, "orders.csv", string(left)), writeFile(t, "customers.csv", string(right)), string(rows)
}
