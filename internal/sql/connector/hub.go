package connector

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/allowed"
	"github.com/grid/grid/internal/sql/connector/file"
	"github.com/grid/grid/internal/sql/connector/stream"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/store"
)

// Config is what a node lends its hub.
type Config struct {
	NATS    *nats.Conn // the node's own
	Store   *store.Store
	Allowed allowed.Folders
	Dir     string // for scratch files
}

// A Hub opens mappings, and keeps a node's connections to other systems. It is safe for concurrent use.
type Hub struct {
	config Config
	own    *stream.Server
	links  links
}

// New returns a hub. It does no I/O.
func New(config Config) *Hub {
	return &Hub{config: config, own: stream.Own(config.NATS, config.Store)}
}

// Close closes each connection as soon as no open table uses it.
func (h *Hub) Close() { h.links.close() }

// Sweep does as [Hub.Close] for the connections that are not among the current ones.
func (h *Hub) Sweep(current []object.Connection) { h.links.sweep(current) }

// Check refuses a connection's type or options. It does not connect.
func Check(c *object.Connection) error {
	_, err := prepare(c, Config{})
	return err
}

// Resources lists what mappings through a connection can be over.
func (h *Hub) Resources(ctx context.Context, c *object.Connection) ([]Resource, error) {
	s, release, err := h.borrow(c)
	if err != nil {
		return nil, err
	}
	defer release()
	resources, err := s.Resources(ctx)
	return resources, blame(c, err)
}

// Open checks a mapping's options and returns its table, which for a stream is a [Stream].
// c is its connection, or nil. Neither may change while the table is open.
func (h *Hub) Open(ctx context.Context, m *object.Mapping, c *object.Connection) (Table, error) {
	if c == nil {
		return h.openLocal(ctx, m)
	}
	if m.Type != c.MappingType() {
		return nil, blame(c, fmt.Errorf("it is of type %s, and cannot serve a mapping of type %s", c.Type, m.Type))
	}
	s, release, err := h.borrow(c)
	if err != nil {
		return nil, err
	}
	t, err := s.open(ctx, m, release)
	if err != nil {
		release()
	}
	return t, err
}

func (h *Hub) openLocal(ctx context.Context, m *object.Mapping) (Table, error) {
	switch m.Type {
	case object.File:
		return asTable(file.Open(m, h.config.Allowed))
	case object.Dataset:
		return asTable(file.OpenDataset(m, h.config.Store))
	case object.Stream:
		return natsServer{h.own}.open(ctx, m, func() {})
	case object.Postgres:
		return nil, errors.New("a mapping over PostgreSQL needs a DATA CONNECTION")
	}
	return nil, fmt.Errorf("unknown type of mapping %q; the types are cache, dataset, file, postgres and stream", m.Type)
}

func asTable(t *file.Table, err error) (Table, error) {
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (h *Hub) borrow(c *object.Connection) (_ server, release func(), _ error) {
	return h.links.borrow(c, func() (server, error) { return prepare(c, h.config) })
}
