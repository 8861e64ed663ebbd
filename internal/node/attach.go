package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/token"
)

const (
	// The first release of NATS with atomic batches.
	leastMajor, leastMinor = 2, 12

	leastPayload = 1 << 20
)

// attach connects a node that has no server of its own.
func (n *node) attach(ctx context.Context) error {
	if err := n.await(ctx, "the servers", n.dial); err != nil {
		return err
	}
	n.onStop(n.nc.Close)
	n.nc.SetErrorHandler(n.logMessaging)
	if n.NATS.Given() {
		if err := n.vetServers(); err != nil {
			return err
		}
	}
	return n.await(ctx, "JetStream to create Grid's streams with all their replicas", func(ctx context.Context) (err error) {
		n.store, err = store.Find(ctx, n.nc)
		switch {
		case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
			return hopeless{errors.New("the NATS servers do not offer JetStream to this account; have it enabled")}
		case err != nil:
			return err
		case n.store.Standalone() && !n.NATS.Given():
			return hopeless{errors.New("--server names a lone node, which takes no others; a cluster has three nodes or more that store data")}
		}
		return n.store.Ensure(ctx)
	})
}

func (n *node) dial(context.Context) (err error) {
	if n.NATS.Given() {
		n.nc, err = n.NATS.Connect()
	} else {
		n.nc, err = link.Nodes{Servers: n.Servers, Token: n.Token}.Connect()
	}
	if _, network := errors.AsType[*net.OpError](err); err != nil && !network && !errors.Is(err, link.ErrAbsent) {
		return hopeless{err}
	}
	return err
}

// vetServers refuses servers that Grid cannot work on, and says which guarantees they leave open.
func (n *node) vetServers() error {
	var major, minor int
	version := n.nc.ConnectedServerVersion()
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || cmp.Or(major-leastMajor, minor-leastMinor) < 0 {
		return fmt.Errorf("the NATS server has version %s, and Grid needs %d.%d or later", version, leastMajor, leastMinor)
	}
	if n.nc.MaxPayload() < leastPayload {
		return fmt.Errorf("the NATS server's max_payload is %d bytes, and Grid needs 1MB or more", n.nc.MaxPayload())
	}
	host, _, _ := net.SplitHostPort(n.nc.ConnectedAddr())
	_, plain := n.nc.TLSConnectionState()
	for _, lack := range []struct {
		found bool
		text  string
	}{
		{!n.nc.AuthRequired(), "the NATS server lets anybody in, and so lets anybody run code on this node"},
		{plain != nil && !token.Loopback(host), "the link to the NATS server has no TLS"},
		{n.nc.ConnectedClusterName() == "", "the NATS server is not in a cluster, so the data has one replica"},
		{n.nc.MaxPayload() < limit.Record+store.Headroom, "the NATS server's max_payload is under 5MB, which limits the size of a record"},
		{true, "acknowledged writes survive a power loss only if the NATS servers have sync_interval: always, which a client cannot see"},
	} {
		if lack.found {
			n.Log.Warn(lack.text)
		}
	}
	return nil
}
