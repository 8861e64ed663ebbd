package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/testbed"
)

const natsConfig = `
server_name: nats-%d
listen: %s
jetstream {store_dir: %q}
authorization {user: ops, password: secret}
%s`

// startNATS runs nats-server as its own operator would, and returns the processes and their addresses.
func startNATS(t *testing.T, n int) (servers []*exec.Cmd, addresses []string) {
	program := filepath.Join(t.TempDir(), "nats-server")
	output(t, exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "github.com/nats-io/nats-server/v2"))
	addresses = must[[]string](t)(testbed.FreeAddresses(2 * n))
	for i := range n {
		dir, cluster := t.TempDir(), ""
		if n > 1 {
			cluster = fmt.Sprintf("cluster {name: theirs, listen: %s, routes: [nats://%s]}", addresses[n+i], strings.Join(addresses[n:], ", nats://"))
		}
		config := filepath.Join(dir, "nats.conf")
		check(t, os.WriteFile(config, fmt.Appendf(nil, natsConfig, i, addresses[i], dir, cluster), 0o600))
		server := exec.Command(program, "-c", config)
		server.SysProcAttr = testbed.DieWithParent()
		check(t, server.Start())
		t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
		servers = append(servers, server)
	}
	return servers, addresses[:n]
}

func natsURLs(addresses []string) string {
	return "nats://ops:secret@" + strings.Join(addresses, ",nats://ops:secret@")
}

func TestNodesOnAnExistingNATSCluster(t *testing.T) {
	t.Parallel()
	servers, addresses := startNATS(t, 3)
	g := takeOn(t, must[*testbed.Cluster](t)(testbed.StartOn(bin, t.TempDir(), natsURLs(addresses), nil, nil)))
	a, b := g.Nodes[0], g.Nodes[1]
	wantContains(t, a.Log(), "sync_interval", "max_payload")
	c := smallNamespace(t, g)
	tr, finish := startTraffic(t, g, c, "c")

	path, counted := corpus(t)
	wantEqual(t, "a shuffle", output(t, a.Command("submit", bin.Path("wordcount"), "--input", path)), counted)
	texts := newCache[string](t, g, "texts", cache.Config{})
	must[cache.Header](t)(texts.Put(deadline(t), "fits", strings.Repeat("x", 1000<<10)))
	_, err := texts.Put(deadline(t), "too large", strings.Repeat("x", 2<<20))
	wantContains(t, fmt.Sprint(err), "max_payload")

	must[*testbed.Node](t)(g.Add())
	for _, n := range awaitCalm(t, a) {
		if n.Owns < 1 {
			t.Errorf("%+v owns none of 6 partitions", n)
		}
	}
	b.Kill()
	tr.flow()
	check(t, servers[0].Process.Kill())
	finish()
	wantContains(t, fmt.Sprint(health(t, a).Problems), "under-replicated")
	if logs := g.Logs(); strings.Contains(logs, "secret") {
		t.Errorf("the password was logged:\n%s", logs)
	}
}

func TestNodeOnASingleNATSServer(t *testing.T) {
	t.Parallel()
	_, addresses := startNATS(t, 1)
	g := takeOn(t, must[*testbed.Cluster](t)(testbed.StartOn(bin, t.TempDir(), natsURLs(addresses), nil)))
	wantContains(t, g.Nodes[0].Log(), "one replica")

	config := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(config, "nats", "context"), 0o700))
	settings := toJSON(t, map[string]string{"url": addresses[0], "user": "ops", "password": "secret"})
	check(t, os.WriteFile(filepath.Join(config, "nats", "context", "prod.json"), []byte(settings), 0o600))
	output(t, bin.Command([]string{"XDG_CONFIG_HOME=" + config}, "--nats-context", "prod", "cache", "put", "c", "k", "42"))
	wantContains(t, output(t, bin.Command([]string{"NATS_USER=ops", "NATS_PASSWORD=secret"}, "--nats", addresses[0], "cache", "get", "c", "k")), `"value":42`)
	wantEqual(t, "through the node's folder", output(t, g.Nodes[0].LocalCommand("submit", bin.Path("charcount"), "split", "--arg", "a bc")), "3\n")

	for _, command := range [][]string{{"nodes"}, {"node", "--home", t.TempDir()}} {
		message := refusal(t, bin.Command(nil, append(command, "--nats", "nats://ops:mistaken@"+addresses[0])...))
		if wantContains(t, message, "Authorization Violation", "credentials"); strings.Contains(message, "mistaken") {
			t.Errorf("the password was shown: %s", message)
		}
	}
}

// A server that dies takes messages with it. Here a rival for the node's requests swallows one.
func TestASubmissionThatIsLostOnItsWayIsSentAgain(t *testing.T) {
	t.Parallel()
	_, addresses := startNATS(t, 1)
	g := takeOn(t, must[*testbed.Cluster](t)(testbed.StartOn(bin, t.TempDir(), natsURLs(addresses), nil)))
	nc := must[*nats.Conn](t)(nats.Connect(natsURLs(addresses)))
	defer nc.Close()
	rival := must[*nats.Subscription](t)(nc.QueueSubscribeSync("grid.to.*.submit", "grid"))
	check(t, errors.Join(rival.AutoUnsubscribe(1), nc.Flush()))

	runs := 0
	for swallowed := 0; swallowed == 0; runs++ {
		check(t, runJobs(deadline(t), g.probe, 3))
		swallowed, _, _ = rival.Pending()
	}
	wantEqual(t, "runs", strings.Count(output(t, g.Command("run", "list", "--format", "jsonl")), "\n"), runs)
}
