package connector

import (
	"context"
	"fmt"

	"github.com/grid/grid/internal/sql/connector/postgres"
	"github.com/grid/grid/internal/sql/connector/stream"
	"github.com/grid/grid/internal/sql/object"
)

// A server is the system behind a connection.
type server interface {
	Resources(ctx context.Context) ([]Resource, error)
	open(ctx context.Context, m *object.Mapping, l lease) (Table, error)
	Close()
}

// A lease is a table's hold on its server.
type lease func()

func (release lease) Close() { release() }

// prepare returns a connection's server, which connects when it is first used.
func prepare(c *object.Connection, config Config) (server, error) {
	switch c.Type {
	case object.Postgres:
		db, err := postgres.New(c.Options, config.Allowed, config.Dir)
		return postgresServer{db}, blame(c, err)
	case object.NATS:
		s, err := stream.Remote(c.Options)
		return natsServer{s}, blame(c, err)
	}
	return nil, blame(c, fmt.Errorf("unknown type %q; the types are Postgres and NATS", c.Type))
}

func blame(c *object.Connection, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("data connection %s: %w", c.Name, err)
}

type postgresServer struct{ *postgres.Database }

func (s postgresServer) open(_ context.Context, m *object.Mapping, l lease) (Table, error) {
	t, err := s.Open(m)
	if err != nil {
		return nil, err
	}
	return struct {
		*postgres.Table
		lease
	}{t, l}, nil
}

type natsServer struct{ *stream.Server }

func (s natsServer) open(ctx context.Context, m *object.Mapping, l lease) (Table, error) {
	t, err := s.Open(ctx, m)
	if err != nil {
		return nil, err
	}
	return Stream(struct {
		*stream.Table
		lease
	}{t, l}), nil
}
