package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/testbed"
)

const (
	peersFolder = "bench/peers"

	ignite    = "ignite"
	igniteH2  = "ignite-h2" // with its other SQL engine
	hazelcast = "hazelcast"
	spark     = "spark"
)

// A peer is a system with a Maven module of its name.
type peer struct {
	name, mainClass string
	sqlJar          string // is left off the class path where it would only slow the start
}

var peers = []peer{
	{ignite, "bench.IgniteDriver", "ignite-calcite"},
	{igniteH2, "bench.IgniteDriver", "ignite-indexing"},
	{hazelcast, "bench.HazelcastDriver", "hazelcast-sql"},
	{spark, "bench.SparkDriver", "spark-sql_"},
}

// buildPeers compiles the drivers, and has Maven list the class path of each.
func buildPeers(ctx context.Context, chosen []peer) error {
	modules := []string{"driver"}
	for _, p := range chosen {
		modules = append(modules, p.name)
	}
	cmd := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--projects", strings.Join(modules, ","), "compile")
	cmd.Dir = peersFolder
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the peers, which needs Maven and a JDK of 17 or later: %w\n%s", err, output)
	}
	return nil
}

func (p peer) classPath(s setup) (string, error) {
	target, err := filepath.Abs(filepath.Join(peersFolder, p.name, "target"))
	if err != nil {
		return "", err
	}
	listed, err := os.ReadFile(filepath.Join(target, "classpath"))
	entries := slices.DeleteFunc(filepath.SplitList(string(listed)), func(jar string) bool {
		return s != inMemory && s != files && strings.HasPrefix(filepath.Base(jar), p.sqlJar)
	})
	return strings.Join(append(entries, filepath.Join(target, "classes")), string(filepath.ListSeparator)), err
}

// A peerDriver is the JVMs of a peer in one setup.
type peerDriver struct {
	lab       *lab
	peer      peer
	setup     setup
	classPath string
	folder    string
	servers   []string
	jvms      []*jvm // the servers first
	client    *jvm
}

func (l *lab) peerSystem(p peer) system {
	return system{p.name, func(ctx context.Context, s setup) (driver, error) {
		d := &peerDriver{lab: l, peer: p, setup: s}
		if err := d.start(ctx); err != nil {
			d.stop()
			return nil, err
		}
		return d, nil
	}}
}

func (d *peerDriver) start(ctx context.Context) (err error) {
	if d.folder, err = os.MkdirTemp(d.lab.temp, d.peer.name); err != nil {
		return err
	}
	if d.classPath, err = d.peer.classPath(d.setup); err != nil || d.setup == cold {
		return err
	}
	if d.setup != files {
		if d.servers, err = testbed.FreeAddresses(clusterSize); err != nil {
			return err
		}
	}
	for _, address := range d.servers {
		if _, err := d.launch(ctx, "server", address); err != nil {
			return err
		}
	}
	d.client, err = d.launch(ctx, "client", "")
	return err
}

// launch starts a JVM in a role of Launch.java, on the given address or a free one.
func (d *peerDriver) launch(ctx context.Context, role, address string) (*jvm, error) {
	addresses, err := testbed.FreeAddresses(2)
	if err != nil {
		return nil, err
	}
	if address != "" {
		addresses[0] = address
	}
	name := fmt.Sprintf("%s-%s-%s-%d", d.peer.name, d.setup, role, len(d.jvms))
	folder := filepath.Join(d.folder, name)
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	}
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", java)
	}
	cmd := exec.Command(java, slices.Concat(d.options(role), []string{"-cp", d.classPath, d.peer.mainClass},
		[]string{role, string(d.setup), folder, port(addresses[0]), port(addresses[1])}, d.servers)...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost")
	j, err := startJVM(ctx, cmd, filepath.Join(d.lab.logs(), name+".log"))
	if err == nil {
		d.jvms, d.lab.results.Versions[d.peer.name] = append(d.jvms, j), j.version
	}
	return j, err
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address) // it is a listener's
	return port
}

// options suit the JVM to what is measured: a quick start and little memory, or else speed.
func (d *peerDriver) options(role string) []string {
	options := []string{"-XX:+IgnoreUnrecognizedVMOptions", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true",
		"-DIGNITE_UPDATE_NOTIFIER=false", "-DIGNITE_LOCAL_HOST=127.0.0.1",
		"--add-modules=java.se", "--add-opens=java.management/sun.management=ALL-UNNAMED",
		"--add-opens=java.management/com.sun.jmx.mbeanserver=ALL-UNNAMED", "--add-opens=java.sql/java.sql=ALL-UNNAMED",
		"--add-opens=jdk.management/com.sun.management.internal=ALL-UNNAMED"}
	for p := range strings.FieldsSeq(`java.io java.lang java.lang.invoke java.lang.reflect java.math java.net java.nio java.text
		java.time java.util java.util.concurrent java.util.concurrent.atomic java.util.concurrent.locks jdk.internal.access
		jdk.internal.misc jdk.internal.ref sun.nio.ch sun.nio.cs sun.util.calendar`) {
		options = append(options, "--add-opens=java.base/"+p+"=ALL-UNNAMED")
	}
	if d.setup == cold || d.setup == idle || role == "worker" {
		return append(options, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xms32m")
	}
	mib := 3 << 10
	if d.setup == files {
		mib = 8 << 10
	}
	heap := fmt.Sprint(max(1<<10, d.lab.scaled(mib)), "m")
	return append(options, "-XX:+UseParallelGC", "-Xms"+heap, "-Xmx"+heap, "-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages")
}

func (d *peerDriver) do(ctx context.Context, r request) (reply, error) {
	if d.setup != cold {
		return d.client.do(ctx, r)
	}
	began := time.Now()
	j, err := d.launch(ctx, "embedded", "")
	if err != nil {
		return reply{}, err
	}
	defer j.kill()
	reply, err := j.do(ctx, r)
	reply.took = time.Since(began)
	return reply, err
}

func (d *peerDriver) addWorker(ctx context.Context) (kill func(), err error) {
	j, err := d.launch(ctx, "worker", "")
	return j.kill, err
}

func (d *peerDriver) resident() (float64, error) {
	var mib float64
	for _, server := range d.jvms[:clusterSize] {
		one, err := resident(server.cmd.Dir)
		if mib += one; err != nil {
			return 0, err
		}
	}
	return mib / clusterSize, nil
}

func (d *peerDriver) stop() {
	for _, j := range slices.Backward(d.jvms) {
		j.kill()
	}
	_ = os.RemoveAll(d.folder) // temporary
}
