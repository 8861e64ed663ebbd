// Package stream is the source of mappings over JetStream streams.
//
// It reads through consumers that acknowledge nothing and that it can make again at any position,
// so reading leaves a stream as it was, and the caller alone keeps its place.
package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/store"
)

const dialTimeout = 4 * time.Second

// A Server is a NATS system. It is safe for concurrent use.
type Server struct {
	own   bool         // it is the cluster's, and so holds Grid's streams too
	store *store.Store // the cluster's, if it is
	dial  func() (*nats.Conn, error)

	mu sync.Mutex
	js jetstream.JetStream
}

// Own returns the cluster's own server. Closing it leaves nc open.
func Own(nc *nats.Conn, s *store.Store) *Server {
	return &Server{own: true, store: s, dial: func() (*nats.Conn, error) { return nc, nil }}
}

// Remote returns the server that a connection's options name. It connects when it is first used.
func Remote(options map[string]string) (*Server, error) {
	if err := checkConnection(options); err != nil {
		return nil, err
	}
	return &Server{dial: func() (*nats.Conn, error) {
		return nats.Connect(options["url"], nats.Name("grid"), nats.Timeout(dialTimeout),
			nats.UserInfo(options["user"], options["password"]), nats.Token(options["token"]),
			nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
			nats.ReconnectBufSize(-1), // or a write that has failed could still arrive
			nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})) // the default prints
	}}, nil
}

func checkConnection(options map[string]string) error {
	if err := source.CheckOptions(options, "url", "user", "password", "token"); err != nil {
		return err
	}
	switch {
	case options["url"] == "":
		return errors.New("the option 'url' is missing; give one such as 'nats://HOST:4222'")
	case options["token"] != "" && options["user"]+options["password"] != "":
		return errors.New("give either 'token', or 'user' and 'password'")
	}
	for address := range strings.SplitSeq(options["url"], ",") {
		if _, err := source.ParseURL(strings.TrimSpace(address), "nats", "tls", "ws", "wss"); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) connect() (jetstream.JetStream, error) {
	if js := s.connected(); js != nil {
		return js, nil
	}
	nc, err := s.dial() // outside the lock, so that callers do not wait out each other's timeouts
	if err != nil {
		return nil, classify(fmt.Errorf("cannot connect to NATS: %w", err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.js == nil || s.js.Conn().IsClosed() {
		s.js, err = jetstream.New(nc)
	} else if !s.own {
		nc.Close()
	}
	return s.js, err
}

func (s *Server) connected() jetstream.JetStream {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.js == nil || s.js.Conn().IsClosed() {
		return nil
	}
	return s.js
}

// replicas returns how many a stream gets that a mapping creates.
func (s *Server) replicas() int {
	if s.store == nil {
		return 1
	}
	return s.store.Replicas()
}

// room refuses a write to the cluster while a disk is nearly full.
func (s *Server) room() error {
	if s.store == nil {
		return nil
	}
	return s.store.Room()
}

// Resources lists the streams by name.
func (s *Server) Resources(ctx context.Context) (all []source.Resource, err error) {
	var names []string
	err = s.retry(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		lister := js.StreamNames(ctx)
		names = names[:0]
		for name := range lister.Name() {
			names = append(names, name)
		}
		return lister.Err()
	})
	slices.Sort(names)
	for _, name := range names {
		all = append(all, source.Resource{Name: name, Type: "stream"})
	}
	return all, err
}

// Close ends the connection, if the server has made one.
func (s *Server) Close() {
	if js := s.connected(); js != nil && !s.own {
		js.Conn().Close()
	}
}
