package connector

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	natsd "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/testbed"
)

// startCluster runs three NATS servers on loopback that want the secret as a token, and returns them by name.
func startCluster(t *testing.T) (servers map[string]*natsd.Server, urls string) {
	routes, err := testbed.FreeAddresses(3)
	check(t, err)
	all, servers := natsd.RoutesFromStr("nats://"+strings.Join(routes, ",nats://")), map[string]*natsd.Server{}
	for i, route := range all {
		opts := &natsd.Options{
			ServerName: fmt.Sprint("n", i), Host: "127.0.0.1", Port: natsd.RANDOM_PORT, Authorization: secret,
			NoSigs: true, JetStream: true, StoreDir: t.TempDir(), Routes: all, Cluster: natsd.ClusterOpts{Name: "c", Host: route.Hostname()},
		}
		opts.Cluster.Port, err = strconv.Atoi(route.Port())
		check(t, err)
		s, err := natsd.NewServer(opts)
		check(t, err)
		s.Start()
		t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
		wantEqual(t, s.ReadyForConnections(time.Minute), true)
		servers[s.Name()], urls = s, urls+","+s.ClientURL()
	}
	await(t, "a leader", func() bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(servers)), func(s *natsd.Server) bool { return len(s.JetStreamClusterPeers()) == 3 })
	})
	return servers, urls[1:]
}

func TestFollowingSurvivesItsConsumersServer(t *testing.T) {
	t.Parallel()
	servers, urls := startCluster(t)
	nc, err := nats.Connect(urls, nats.Token(secret))
	check(t, err)
	defer nc.Close()
	js, err := jetstream.New(nc)
	check(t, err)
	stream, err := js.CreateStream(deadline(t), jetstream.StreamConfig{Name: "s", Replicas: 3})
	check(t, err)

	h, c := newHub(t, Config{}), connection(object.NATS, options{"url": urls, "token": secret})
	_, err = h.Resources(deadline(t), connection(object.NATS, options{"url": urls, "token": secret + "?"}))
	wantDiscreet(t, err, "uthorization")
	resources, err := h.Resources(deadline(t), c)
	check(t, err)
	wantEqual(t, fmt.Sprint(resources), "[{s stream}]")

	const count = 12_000 // more than a consumer sends ahead
	table := open(t, h, mapping(object.Stream, "s", nil, "n BIGINT"), c)
	table.mustWrite(false, repeat(count, "[%d]")...)
	next := table.follow(0, 1)
	for n := 1; n <= count && !t.Failed(); n++ {
		if wantBatch(t, next, fmt.Sprintf("%d:[%[1]d]", n)); n == 10 {
			consumer := <-stream.ListConsumers(deadline(t)).Info()
			servers[consumer.Cluster.Leader].Shutdown()
		}
	}
}
