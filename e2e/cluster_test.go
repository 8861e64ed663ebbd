package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/steward"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/wait"
)

// health returns what gridctl status says.
func health(t *testing.T, node *testbed.Node) (s steward.Status) {
	t.Helper()
	stdout, err := testbed.Output(node.Command("status", "--format", "json"))
	if json.Unmarshal([]byte(stdout), &s) != nil || s.Healthy != (err == nil) {
		t.Fatalf("status printed %q, and ended with %v", stdout, err)
	}
	return s
}

// awaitCalm waits until the cluster is healthy and nothing moves, and returns its nodes by name.
func awaitCalm(t *testing.T, node *testbed.Node) map[string]steward.NodeStatus {
	t.Helper()
	ctx := deadline(t)
	for {
		s := health(t, node)
		if s.Healthy && !s.Rebalancing {
			nodes := map[string]steward.NodeStatus{}
			for _, n := range s.Nodes {
				nodes[n.Name] = n
			}
			return nodes
		}
		if wait.For(ctx, 200*time.Millisecond) != nil {
			t.Fatalf("the cluster stays as it is: %+v", s)
		}
	}
}

func refusal(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stdout, err := testbed.Output(cmd)
	if err == nil {
		t.Fatalf("%v succeeded: %s", cmd.Args[1:], stdout)
	}
	return err.Error()
}

// The store's own streams, and those of a namespace with 8 partitions.
const ownStreams, streamsOf8 = 10, 9

func TestGrowAndShrinkWhileServing(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	a, b := g.Nodes[0], g.Nodes[1]
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 8}))
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "single", Partitions: 3, Replicas: 1}))
	single := newCache[probe.Counter](t, g, "single.c", cache.Config{})
	fill(t, single, 50)
	path, counted := corpus(t)
	output(t, g.Command("dataset", "put", "corpus", path))
	tr, finish := startTraffic(t, g, newCache[probe.Counter](t, g, "c", cache.Config{}), "c", client.Retries(0))

	d := must[*testbed.Node](t)(g.Add())
	for _, n := range awaitCalm(t, a) {
		if n.Replicas < 14 || n.Replicas > 16 || n.Owns < 2 {
			t.Errorf("of %d replicas and 11 partitions on four nodes: %+v", 3*(ownStreams+streamsOf8)+4, n)
		}
	}
	tr.flow()

	wantContains(t, refusal(t, a.Command("node", "remove", "b")), "is running", "drain")
	output(t, a.Command("node", "drain", "b"))
	wantEqual(t, "drained", awaitCalm(t, a)["b"], steward.NodeStatus{Name: "b", State: "draining", Role: "stores and computes"})
	wantEqual(t, "exit status", b.Terminate(), 0)
	g.restart(t, b)
	wantEqual(t, "after a restart", awaitCalm(t, a)["b"].State, "draining")
	wantEqual(t, "exit status", b.Terminate(), 0)
	output(t, d.Command("node", "remove", "b"))
	wantEqual(t, "nodes", len(awaitCalm(t, d)), 3)
	finish()

	for key := range 50 {
		wantEqual(t, "a record with one replica", get(t, single, key).N, key)
	}
	wantEqual(t, "the dataset", output(t, d.Command("submit", bin.Path("wordcount"), "--input", "dataset:corpus")), counted)
	check(t, b.Start())
	await(t, "the removed node to give up", func() bool { return !b.Running() })
	wantContains(t, b.Log(), "was removed from the cluster")
}

func TestALostNodeIsReplaced(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	a, c := g.Nodes[0], g.Nodes[2]
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 8}))
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "single", Partitions: 3, Replicas: 1}))
	single := newCache[probe.Counter](t, g, "single.c", cache.Config{})
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "two", Partitions: 3, Replicas: 2}))
	double := newCache[probe.Counter](t, g, "two.c", cache.Config{})
	fill(t, double, 50)
	lost, kept := keyOn(t, single, "c"), keyOn(t, single, "a")
	fill(t, single, 50)
	_, finish := startTraffic(t, g, newCache[probe.Counter](t, g, "c", cache.Config{}), "c")
	awaitCalm(t, a)
	wantContains(t, output(t, a.Command("status")), "The cluster is healthy")

	c.Kill()
	var words string
	await(t, "the elections", func() bool {
		words, _ = testbed.Output(a.Command("status"))
		return strings.Contains(words, "namespace default, 9 of 9 parts are under-replicated")
	})
	wantContains(t, words, "not healthy", "Node c is down", "2 of 3 replicas", "namespace single, 1 of 4 parts are unavailable")

	must[*testbed.Node](t)(g.Add())
	wantContains(t, refusal(t, a.Command("node", "remove", "c")), "only replica", "--lose-data")
	output(t, a.Command("node", "remove", "c", "--lose-data"))
	if d := awaitCalm(t, a)["d"]; d.Replicas < ownStreams+streamsOf8 {
		t.Errorf("the new node has %+v", d)
	}
	wantEqual(t, "a record that only the lost node had", must[bool](t)(single.Exists(deadline(t), lost)), false)
	wantEqual(t, "one that another has", must[bool](t)(single.Exists(deadline(t), kept)), true)

	for key := range 50 {
		wantEqual(t, "a record with two replicas", get(t, double, key).N, key)
	}

	g.Nodes[1].Kill() // the new replicas are needed now
	finish()
}

func TestRollingRestartFailsNoCall(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	tr, finish := startTraffic(t, g, smallNamespace(t, g), "c", client.Retries(0))
	for _, n := range g.Nodes {
		wantEqual(t, "exit status", n.Terminate(), 0)
		tr.flow()
		g.restart(t, n)
		awaitCalm(t, n)
	}
	finish()
}

func TestComputeOnlyNode(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	c, a := smallNamespace(t, g), g.Nodes[0]
	fill(t, c, 10)
	d := must[*testbed.Node](t)(g.Add("--compute-only", "--label", "spot=yes", "--slots", "2"))
	await(t, "the client to know it", func() bool { return len(g.client.Nodes()) == 4 })
	spot := client.Label("spot", "yes")

	wantEqual(t, "its part", awaitCalm(t, a)["d"], steward.NodeStatus{Name: "d", State: "up", Role: "computes"})
	found := must[probe.Found](t)(client.Call(deadline(t), g.probe, probe.Look, probe.Visit{Cache: "c", Key: "7"}, spot))
	wantEqual(t, "a job that reads a cache", found, probe.Found{Node: "d", N: 7, Scanned: 7, Attempt: 1})
	path, counted := corpus(t)
	wantEqual(t, "a shuffle, submitted through its folder", output(t, d.LocalCommand("submit", bin.Path("wordcount"), "--input", path, "--label", "spot=yes")), counted)
	for _, folder := range []string{"store", "views"} {
		wantEqual(t, "entries in "+folder, len(must[[]os.DirEntry](t)(os.ReadDir(filepath.Join(d.Home, folder)))), 0)
	}
	wantContains(t, refusal(t, a.Command("node", "--compute-only", "--name", "d", "--home", t.TempDir())), "node of this name already")
	wantContains(t, refusal(t, bin.Command([]string{"GRID_TOKEN=wrong"}, "node", "--compute-only", "--server", a.Listen, "--home", t.TempDir())), "the token is wrong")

	output(t, a.Command("node", "drain", "d"))
	wantEqual(t, "jobs on a drained node", tally(result(t, g.submit(t, probe.All, stage("").orders(200, probe.Order{}))), byNode)["d"], 0)
	output(t, a.Command("node", "resume", "d"))
	await(t, "jobs on it again", func() bool {
		return tally(result(t, g.submit(t, probe.All, stage("").orders(200, probe.Order{}))), byNode)["d"] > 0
	})

	// It outlives the node that it is connected to, and its own death is no loss.
	wantEqual(t, "exit status", a.Terminate(), 0)
	await(t, "a call to reach it", func() bool {
		_, err := client.Call(deadline(t), g.probe, probe.Do, probe.Order{}, spot)
		return err == nil
	})
	g.restart(t, a)
	d.Kill()
	await(t, "it to be forgotten", func() bool { return len(awaitCalm(t, a)) == 3 })
}

func TestANodeThatIsCutOff(t *testing.T) {
	t.Parallel()
	g := takeOn(t, must[*testbed.Cluster](t)(testbed.StartProxied(bin, t.TempDir(), nil, nil, nil)))
	c, a, b := smallNamespace(t, g), g.Nodes[0], g.Nodes[1]
	fill(t, c, 50)
	key := keyOn(t, c, "a")
	open := func(servers ...string) *counters {
		conn := must[*client.Client](t)(client.Connect(deadline(t), client.Config{Servers: servers, Token: g.Token}))
		t.Cleanup(conn.Close)
		return must[*counters](t)(client.OpenCache[probe.Counter](deadline(t), conn, "c"))
	}
	elsewhere, roaming := open(b.Listen), open(g.Servers()...)

	g.Cut(a, g.Nodes[1:]...)
	must[cache.Header](t)(elsewhere.Put(deadline(t), key, probe.Counter{N: -1}))
	stranded := c.GetAsync(deadline(t), key)
	wantEqual(t, "through a client that knows other nodes", get(t, roaming, key).N, -1)
	g.Mend()
	wantEqual(t, "through the node that was cut off", must[probe.Counter](t)(stranded.Wait(deadline(t))).N, -1)
}

// Each node comes back empty, and the next stops as soon as it is ready.
func TestMemoryOutlastsARollingRestart(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "", "")
	check(t, g.client.Caches().CreateNamespace(deadline(t), cache.Namespace{Name: "default", Partitions: 24, Memory: true}))
	c := newCache[probe.Counter](t, g, "c", cache.Config{})
	fill(t, c, 200)
	for _, n := range g.Nodes {
		wantEqual(t, "exit status", n.Terminate(), 0)
		g.restart(t, n)
	}
	wantEqual(t, "records", len(collect(t, c.Scan(deadline(t)))), 200)
}
