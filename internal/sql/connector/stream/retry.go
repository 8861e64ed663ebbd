package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

const (
	tryTimeout = 2 * time.Second  // a request to a server that has just died gets no answer
	patience   = 15 * time.Second // an election takes up to 8
	retryPause = 100 * time.Millisecond
)

var errNoLeader = source.Outage(errors.New("the stream has no leader"))

// retry repeats a request for as long as an election or a reconnection may explain its failure.
func (s *Server) retry(ctx context.Context, request func(context.Context, jetstream.JetStream) error) error {
	js, err := s.connect()
	if err != nil {
		return err
	}
	for began := time.Now(); ; {
		try, cancel := context.WithTimeout(ctx, tryTimeout)
		err := classify(request(try, js))
		cancel()
		switch waited := time.Since(began); {
		case !errors.Is(err, source.ErrOutage):
			return err
		case waited > dialTimeout && !js.Conn().IsConnected():
			return source.Outage(errors.New("the connection to NATS is lost"))
		case waited > patience:
			return fmt.Errorf("JetStream did not answer for %v: %w", patience, err)
		}
		if err := wait.For(ctx, retryPause); err != nil {
			return err
		}
	}
}

// classify marks an error that is an outage.
func classify(err error) error {
	_, network := errors.AsType[net.Error](err)
	if network || store.Unreachable(err) || errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) {
		return source.Outage(err)
	}
	return err
}
