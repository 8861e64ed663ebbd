package connector

import (
	"slices"
	"sync"

	"github.com/grid/grid/internal/sql/object"
)

// A link is a server that is closed when the last of its holders lets go.
type link struct {
	server
	holders int
}

// links holds the shared ones by the ID of their connection, and so counts among their holders.
type links struct {
	mu     sync.Mutex
	shared map[string]*link
	closed bool
}

// borrow returns a connection's server, and a function to call when done with it. create must not connect.
func (ls *links) borrow(c *object.Connection, create func() (server, error)) (_ server, release func(), _ error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.shared[c.ID]
	if l == nil {
		s, err := create()
		if err != nil {
			return nil, nil, err
		}
		if l = (&link{server: s}); c.Shared && !ls.closed {
			ls.share(c.ID, l)
		}
	}
	l.holders++
	return l.server, sync.OnceFunc(func() { ls.release(l) }), nil
}

func (ls *links) share(id string, l *link) {
	if ls.shared == nil {
		ls.shared = map[string]*link{}
	}
	ls.shared[id] = l
	l.holders++
}

func (ls *links) release(l *link) {
	ls.mu.Lock()
	l.holders--
	last := l.holders == 0
	ls.mu.Unlock()
	if last {
		l.Close()
	}
}

func (ls *links) sweep(current []object.Connection) {
	var stale []*link
	ls.mu.Lock()
	for id, l := range ls.shared {
		if !slices.ContainsFunc(current, func(c object.Connection) bool { return c.ID == id }) {
			stale = append(stale, l)
			delete(ls.shared, id)
		}
	}
	ls.mu.Unlock()
	for _, l := range stale {
		ls.release(l)
	}
}

func (ls *links) close() {
	ls.mu.Lock()
	ls.closed = true
	ls.mu.Unlock()
	ls.sweep(nil)
}
