package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/natscontext"

	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/token"
)

// ask returns a node's status code and text, or why there are none.
func ask(c *http.Client, url, bearer string) string {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err.Error()
	}
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := c.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()          //nolint:errcheck // only read
	text, _ := io.ReadAll(response.Body) // what is cut short fails the comparison
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(text)))
}

// A daemon is a gridctl command that runs until it is stopped.
type daemon struct {
	*exec.Cmd
	log string // a file with all that it prints
}

func startDaemon(t *testing.T, cmd *exec.Cmd) daemon {
	t.Helper()
	log := must[*os.File](t)(os.CreateTemp(t.TempDir(), "log"))
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, testbed.DieWithParent()
	check(t, cmd.Start())
	check(t, log.Close())
	d := daemon{cmd, log.Name()}
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have ended
		if t.Failed() {
			t.Log(d.printed())
		}
	})
	return d
}

func (d daemon) printed() string {
	text, _ := os.ReadFile(d.log) // it is there until the test ends
	return string(text)
}

// awaitMatch returns the last group of a pattern, once that has been printed.
func (d daemon) awaitMatch(t *testing.T, pattern string) string {
	t.Helper()
	var groups []string
	await(t, pattern, func() bool {
		groups = regexp.MustCompile(pattern).FindStringSubmatch(d.printed())
		return groups != nil
	})
	return groups[len(groups)-1]
}

func TestANodeSaysWhatItWaitsForOverTLS(t *testing.T) {
	t.Parallel()
	env := []string{"GRID_TOKEN=" + string(token.New()), "GRID_HOME=" + t.TempDir()}
	route := must[[]string](t)(testbed.FreeAddresses(1))[0]
	d := startDaemon(t, bin.Command(env, "node", "--listen", "127.0.0.1:0", "--cluster", route, "--join", route, "--http", ":0"))
	url := d.awaitMatch(t, `url=(https://\S+)`)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(output(t, bin.Command(env, "token", "ca"))))
	c := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	wantEqual(t, "/healthz", ask(c, url+"/healthz", ""), "200 alive")
	await(t, "the reason", func() bool { return strings.HasPrefix(ask(c, url+"/readyz", ""), "503 waiting for the cluster") })
	wantContains(t, ask(c, url+"/", ""), "503 ")
	wantContains(t, ask(c, strings.Replace(url, "https", "http", 1)+"/healthz", ""), "400 ")

	_, err := testbed.Output(bin.Command(nil, "node", "--home", t.TempDir(), "--listen", "127.0.0.1:0", "--http", strings.TrimPrefix(url, "https://")))
	wantContains(t, fmt.Sprint(err), "exit status 1", "--http 127.0.0.1:", "address already in use")
}

// awaitMetrics waits for each sample to have its value, or with a + at the end to be above zero.
func awaitMetrics(t *testing.T, url, secret string, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		pattern := regexp.MustCompile(`(?m)^grid_` + strings.Replace(regexp.QuoteMeta(sample), ` \+`, ` [1-9]\d*`, 1) + `$`)
		await(t, sample, func() bool { return pattern.MatchString(ask(http.DefaultClient, url+"/metrics", secret)) })
	}
}

func TestMetricsFollowTheWork(t *testing.T) {
	t.Parallel()
	g, s := startGrid(t, "--http 127.0.0.1:0"), newStage(t)
	url, secret := g.Nodes[0].URL(), strings.TrimSpace(output(t, g.Nodes[0].LocalCommand("token", "metrics")))
	wantEqual(t, "/readyz", ask(http.DefaultClient, url+"/readyz", ""), "200 ready")
	wantContains(t, ask(http.DefaultClient, url+"/metrics", ""), "401 ")
	_, err := testbed.Output(bin.Command([]string{"GRID_TOKEN=" + secret}, "nodes", "--server", g.Nodes[0].Listen))
	wantContains(t, fmt.Sprint(err), "the token is wrong")

	run := g.submit(t, probe.All, s.orders(2, probe.Order{Gate: "go"}))
	awaitMetrics(t, url, secret, "slots_busy 2", `runs_open{state="running"} 1`)
	s.open(t, "go")
	result(t, run)
	wantContains(t, failure(t, g.submit(t, probe.All, s.orders(1, probe.Order{Do: "exit"}))).Error(), "7")
	awaitMetrics(t, url, secret, "slots_busy 0", `runs_open{state="running"} 0`, `runs_total{outcome="succeeded"} 1`, `runs_total{outcome="failed"} 1`,
		"run_duration_seconds_count 2", `job_attempts_total{outcome="succeeded"} +`, `job_attempts_total{outcome="failed"} +`,
		`task_process_events_total{event="started"} +`, `task_process_events_total{event="crashed"} +`)

	output(t, g.Command("cache", "put", "people", "7", `{"name":"Ann"}`))
	output(t, g.Command("cache", "get", "people", "7"))
	awaitMetrics(t, url, secret, "cache_writes_total 1", "cache_reads_total 1", "cache_commit_duration_seconds_count 1", "partitions_owned 32")

	output(t, g.Command("cron", "add", "asks", "@yearly", "--sql", "SELECT 1"))
	output(t, g.Command("cron", "add", "runs", "@yearly", bin.Path("plugin"), "length", "--arg", "abc"))
	output(t, g.Command("cron", "trigger", "asks"))
	output(t, g.Command("cron", "trigger", "runs"))
	awaitMetrics(t, url, secret, `schedule_ticks_total{outcome="succeeded"} 2`, `sql_statements_total{outcome="succeeded"} +`, "cluster_healthy 1")
}

func TestANodeFromAFileUnderSystemd(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "node.yaml")
	check(t, os.WriteFile(file, []byte("home: data\nlisten: :0\nhttp: 127.0.0.1:0\nlog-format: json\nlog-level: debug\ndisk-reserve: 1EiB\n"), 0o600))
	systemd := must[net.PacketConn](t)(net.ListenPacket("unixgram", filepath.Join(string(newStage(t)), "notify"))) // a short path
	defer systemd.Close()                                                                                          //nolint:errcheck // only read
	giveUp, _ := deadline(t).Deadline()
	check(t, systemd.SetDeadline(giveUp))
	told := func() string {
		message := make([]byte, 256)
		n, _, err := systemd.ReadFrom(message)
		check(t, err)
		return string(message[:n])
	}
	d := startDaemon(t, bin.Command([]string{"GRID_CONFIG=" + file, "NOTIFY_SOCKET=" + systemd.LocalAddr().String()}, "node"))
	wantContains(t, told(), "\nREADY=1")
	wantEqual(t, "/readyz", ask(http.DefaultClient, d.awaitMatch(t, `"url":"(.*?)"`)+"/readyz", ""), "503 the disk is full")

	env := []string{"GRID_HOME=" + filepath.Join(dir, "data"), "XDG_CONFIG_HOME=" + dir}
	output(t, bin.Command(env, "nats-context"))
	nc, settings, err := natscontext.Connect(filepath.Join(dir, "nats", "context", "grid.json"))
	check(t, err)
	defer nc.Close()
	wantContains(t, settings.URL, "tls://")
	must[jetstream.KeyValue](t)(must[jetstream.JetStream](t)(jetstream.New(nc)).KeyValue(deadline(t), "GRID"))
	check(t, os.WriteFile(filepath.Join(dir, "nats", "context", "mine.json"), []byte(`{"url":"nats://mine"}`), 0o600))
	_, err = testbed.Output(bin.Command(env, "nats-context", "mine"))
	wantContains(t, fmt.Sprint(err), "not Grid's")

	rival, err := bin.Command(nil, "node", "--config", file).CombinedOutput()
	wantContains(t, fmt.Sprint(err, string(rival)), "exit status 1", "another node is running")
	check(t, d.Process.Signal(syscall.SIGTERM))
	wantContains(t, told(), "\nSTOPPING=1")
	check(t, d.Wait())
	wantContains(t, d.printed(), `"from":"nats"`)
	for line := range strings.Lines(d.printed() + string(rival)) {
		if !json.Valid([]byte(line)) || strings.Contains(line, settings.Password) {
			t.Errorf("the node logged %q", line)
		}
	}
}

func TestNodesOnOtherServersUseTheirOwnTokens(t *testing.T) {
	t.Parallel()
	s := must[*server.Server](t)(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir()}))
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	await(t, "the server", func() bool { return s.Addr() != nil })
	var urls []string
	for _, computeOnly := range []string{"false", "true"} {
		env := []string{"GRID_HOME=" + t.TempDir(), "GRID_NATS=" + s.ClientURL(), "GRID_HTTP=127.0.0.1:0", "GRID_NAME=" + computeOnly, "GRID_COMPUTE_ONLY=" + computeOnly}
		urls = append(urls, startDaemon(t, bin.Command(env, "node")).awaitMatch(t, `url=(\S+)`))
		awaitMetrics(t, urls[len(urls)-1], strings.TrimSpace(output(t, bin.Command(env, "token", "metrics"))), "ready 1", fmt.Sprint("nodes ", len(urls)))
	}
	s.Shutdown()
	for _, url := range urls {
		await(t, "the node to miss its server", func() bool { return ask(http.DefaultClient, url+"/readyz", "") == "503 waiting for the servers" })
	}
}

func TestATrialCluster(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	t.Cleanup(func() { awaitGone(t, dir) })
	gridctl := func(args ...string) *exec.Cmd { // these are for gridctl node, and must derail no other
		return bin.Command([]string{"GRID_HOME=" + dir, "GRID_CONFIG=missing.yaml", "GRID_COMPUTE_ONLY=true", "GRID_SLOTS=many"}, args...)
	}
	_, err := testbed.Output(gridctl("up", "--nodes", "2"))
	wantContains(t, fmt.Sprint(err), "exit status 2", "could not lose either")
	_, err = testbed.Output(gridctl("up", "--", "--http", "127.0.0.1:0"))
	wantContains(t, fmt.Sprint(err), "exit status 2", "--http cannot be given")
	wantEqual(t, "nodes before", strings.Count(output(t, gridctl("nodes")), "\n"), 1)

	up := startDaemon(t, gridctl("up", "--restart-after", "1ms", "--", "--label", "trial=yes"))
	first := up.awaitMatch(t, `(?m)^  n1 +(\d+) `)
	await(t, "three nodes", func() bool { return strings.Count(output(t, gridctl("nodes")), "yes") == 3 })
	url, secret := up.awaitMatch(t, `(?m)^  n3 .* (http://\S+)`), strings.TrimSpace(output(t, gridctl("token", "show")))
	output(t, gridctl("node", "drain", "n3"))
	wantEqual(t, "/readyz", ask(http.DefaultClient, url+"/readyz", ""), "503 draining")
	awaitMetrics(t, url, secret, "ready 0", "nodes 2")

	check(t, syscall.Kill(must[int](t)(strconv.Atoi(first)), syscall.SIGKILL))
	up.awaitMatch(t, `node n1 has ended \(signal: killed\)(?s:.*)n1 \| .*serving HTTP`)
	wantContains(t, output(t, gridctl("nodes")), "n2")
	check(t, up.Process.Signal(os.Interrupt))
	check(t, up.Wait())
	wantEqual(t, "processes left", len(processes(t, dir)), 0)

	up = startDaemon(t, gridctl("up"))
	up.awaitMatch(t, `n3 \| .*serving HTTP`)
	check(t, up.Process.Kill())
	awaitGone(t, dir)
}
