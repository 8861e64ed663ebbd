package remote

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// detoursFirst is how many messages a client sends before it is worth connecting to every node.
	detoursFirst = 200

	redialEvery = 5 * time.Second
)

// shortcuts keeps a busy client connected to each node that it can reach.
// Without them, messages go through the node that it connected to first.
type shortcuts struct {
	conn    *Conn
	options nats.Options
	detours atomic.Int64
	wanted  chan struct{}
	stop    context.CancelFunc
	wg      sync.WaitGroup

	lines map[string]line // by node id
}

type line struct {
	nc     *nats.Conn
	remove func()
}

func startShortcuts(c *Conn) *shortcuts {
	s := &shortcuts{conn: c, options: c.nc.Opts, wanted: make(chan struct{}), lines: map[string]line{}}
	s.options.AllowReconnect, s.options.IgnoreDiscoveredServers, s.options.Url = false, true, ""
	c.bus.Detours = func() {
		if s.detours.Add(1) == detoursFirst {
			close(s.wanted)
		}
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.wg.Go(func() { s.keepUp(ctx) })
	return s
}

func (s *shortcuts) close() {
	s.stop()
	s.wg.Wait()
	for id := range s.lines {
		s.drop(id)
	}
}

func (s *shortcuts) keepUp(ctx context.Context) {
	if !s.awaitNeed(ctx) {
		return
	}
	broken := make(chan struct{}, 1)
	s.options.ClosedCB = func(*nats.Conn) {
		select {
		case broken <- struct{}{}:
		default:
		}
	}
	for dial := true; ; {
		_, changed := s.conn.roster.Members()
		if s.prune(); dial {
			s.dial(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-broken:
			dial = false
		case <-changed:
			dial = true
		case <-time.After(redialEvery):
			dial = true
		}
	}
}

// awaitNeed waits until the client is busy, or its first node is about to go with whatever is on its way.
func (s *shortcuts) awaitNeed(ctx context.Context) bool {
	for {
		_, changed := s.conn.roster.Members()
		if m, ok := s.conn.roster.Find(s.conn.nc.ConnectedServerName()); ok && m.Draining {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-s.wanted:
			return true
		case <-changed:
		}
	}
}

func (s *shortcuts) prune() {
	for id, l := range s.lines {
		if l.nc.IsClosed() || !s.conn.roster.Alive(id) {
			s.drop(id)
		}
	}
}

func (s *shortcuts) drop(id string) {
	s.lines[id].remove()
	s.lines[id].nc.Close()
	delete(s.lines, id)
}

// dial tries the addresses that the cluster has announced, until every node has a line.
func (s *shortcuts) dial(ctx context.Context) {
	for _, url := range s.conn.nc.Servers() {
		if ctx.Err() != nil || len(s.lines) >= len(s.conn.roster.Keepers()) {
			return
		}
		options := s.options
		options.Servers = []string{url}
		if nc, err := options.Connect(); err == nil && !s.add(nc) {
			nc.Close()
		}
	}
}

func (s *shortcuts) add(nc *nats.Conn) bool {
	m, ok := s.conn.roster.Find(nc.ConnectedServerName())
	if !ok || s.lines[m.ID].nc != nil {
		return false
	}
	remove, err := s.conn.bus.AddShortcut(m.ID, nc)
	if err == nil {
		s.lines[m.ID] = line{nc, remove}
	}
	return err == nil
}
