// Package natstest gives a test a real NATS server with JetStream, inside its own process.
package natstest

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Start runs a server until the test ends, and returns a function that connects to it.
func Start(t testing.TB) (connect func() *nats.Conn) {
	t.Helper()
	s := run(t, &server.Options{DontListen: true})
	return func() *nats.Conn {
		nc, err := nats.Connect("", nats.InProcessServer(s))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(nc.Close)
		return nc
	}
}

// Listen runs a server for other processes until the test ends, and returns its address on loopback.
func Listen(t testing.TB) (address string) {
	t.Helper()
	return run(t, &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT}).Addr().String()
}

func run(t testing.TB, options *server.Options) *server.Server {
	t.Helper()
	options.NoSigs, options.JetStream, options.StoreDir = true, true, t.TempDir()
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	return s
}
