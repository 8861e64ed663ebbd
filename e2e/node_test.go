package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/artifact"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/token"
)

func hash(t *testing.T, program string) string {
	return must[string](t)(artifact.Hash(bin.Path(program)))
}

func plainNATS(t *testing.T, address, secret string) *nats.Conn {
	t.Helper()
	user := url.UserPassword(token.ClientUser, token.Token(secret).Password(token.ClientUser))
	nc := must[*nats.Conn](t)(nats.Connect((&url.URL{Scheme: "nats", User: user, Host: address}).String()))
	t.Cleanup(nc.Close)
	return nc
}

// journalled counts the results in a run's journal, as any NATS client can.
func journalled(t *testing.T, node *testbed.Node, run string) (results int) {
	nc := plainNATS(t, node.Listen, node.Token())
	defer nc.Close()
	kv := must[nats.KeyValue](t)(must[nats.JetStreamContext](t)(nc.JetStream()).KeyValue("GRID"))
	for n := 0; ; n++ {
		entry, err := kv.Get(fmt.Sprintf("journal.%s.%09d", run, n))
		if err != nil {
			return results
		}
		type envelope struct {
			Doc store.JournalEntry `json:"doc"`
		}
		results += len(must[envelope](t)(codec.Unmarshal[envelope](entry.Value())).Doc.Results)
	}
}

func TestBackgroundNode(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	command := func(args ...string) *exec.Cmd { return bin.Command([]string{"GRID_HOME=" + home}, args...) }
	t.Cleanup(func() { awaitGone(t, home) }) // it exits by itself

	// Commands that start together share one node.
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if out, err := testbed.Output(command("submit", bin.Path("charcount"), "split", "--arg", "a bc")); out != "3\n" {
				t.Errorf("got %q, %v", out, err)
			}
		})
	}
	wg.Wait()

	// It stays for a detached run, and makes way for the user's node once that is over.
	s := newStage(t)
	id := strings.TrimSpace(output(t, command("submit", bin.Path("plugin"), "all", "--detach", "--arg", toJSON(t, s.orders(1, probe.Order{Gate: "open"})))))
	s.await(t, "job-0.*", 1)
	conn := must[*client.Client](t)(client.Connect(deadline(t), client.Config{Home: home}))
	defer conn.Close()
	node := command("node", "--name", "mine", "--listen", "127.0.0.1:0")
	stderr := bufio.NewReader(must[io.ReadCloser](t)(node.StderrPipe()))
	check(t, node.Start())
	defer func() { _, _ = node.Process.Kill(), node.Wait() }()
	wantContains(t, must[string](t)(stderr.ReadString('\n')), "waiting for the background node")
	s.open(t, "open")
	wantContains(t, must[string](t)(stderr.ReadString('\n')), "ready")

	wantContains(t, output(t, command("nodes")), `"name":"mine"`)
	wantContains(t, output(t, command("run", "wait", id)), `"attempt":1`)
	await(t, "the client to follow", func() bool { nodes := conn.Nodes(); return len(nodes) == 1 && nodes[0].Name == "mine" })
	_, err := testbed.Output(command("node", "--listen", "127.0.0.1:0"))
	wantContains(t, fmt.Sprint(err), "another node is running")
}

func TestInterruptCancelsTheRun(t *testing.T) {
	t.Parallel()
	g, s := startGrid(t, ""), newStage(t)
	out := filepath.Join(t.TempDir(), "out.json")
	cmd := g.Command("submit", bin.Path("plugin"), "all", "--output", out, "--arg", toJSON(t, s.orders(5, probe.Order{Do: "child"})))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	check(t, cmd.Start())
	await(t, "a child", func() bool { return len(s.marks("job-*")) > 0 })
	check(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait() // the status is checked next
	wantEqual(t, "exit status", cmd.ProcessState.ExitCode(), 1)
	wantContains(t, stderr.String(), "interrupted", "cancelled")
	wantContains(t, output(t, g.Command("run", "list")), `"state":"cancelled"`)
	wantEqual(t, "files left", len(must[[]os.DirEntry](t)(os.ReadDir(filepath.Dir(out)))), 0)
	awaitGone(t, string(s))
}

func TestNobodyConnectsWithoutTheToken(t *testing.T) {
	t.Parallel()
	g := startGrid(t, "", "", "")
	if nc, err := nats.Connect(g.Nodes[0].Listen); err == nil {
		nc.Close()
		t.Error("an anonymous client was let in")
	}
	_, err := client.Connect(deadline(t), client.Config{Servers: []string{g.Nodes[0].Listen}, Token: "wrong"})
	wantContains(t, fmt.Sprint(err), "the token is wrong")

	stranger := bin.Command([]string{"GRID_TOKEN=" + string(token.New())},
		"node", "--name", "stranger", "--home", t.TempDir(), "--listen", "127.0.0.1:0", "--cluster", "127.0.0.1:0", "--join", g.Nodes[0].Route)
	check(t, stranger.Start())
	defer func() { _, _ = stranger.Process.Kill(), stranger.Wait() }()
	await(t, "the route to be refused", func() bool { return strings.Contains(g.Logs(), "TLS route handshake error") })
	wantEqual(t, "nodes", strings.Count(output(t, g.Command("nodes")), "\n"), 3)
}

func TestTLSOffLoopback(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	node := bin.Command(nil, "node", "--home", home, "--listen", ":0")
	stderr, err := node.StderrPipe()
	check(t, err)
	check(t, node.Start())
	defer func() { _, _ = node.Process.Kill(), node.Wait() }()
	_, listen, _ := strings.Cut(must[string](t)(bufio.NewReader(stderr).ReadString('\n')), "listen=")
	_, port, err := net.SplitHostPort(strings.Fields(listen)[0])
	check(t, err)
	address := "127.0.0.1:" + port

	conn := must[net.Conn](t)(net.Dial("tcp", address))
	wantContains(t, must[string](t)(bufio.NewReader(conn).ReadString('\n')), `"tls_required":true`)
	check(t, conn.Close())
	output(t, bin.Command(nil, "nodes", "--home", home))
	output(t, bin.Command(nil, "nodes", "--server", address, "--token-file", filepath.Join(home, "token")))
	_, err = testbed.Output(bin.Command([]string{"GRID_TOKEN=wrong"}, "nodes", "--server", address))
	wantContains(t, fmt.Sprint(err), "the token is wrong")
}
