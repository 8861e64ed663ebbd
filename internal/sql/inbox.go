package sql

import (
	"context"
	"errors"
	"sync"
)

var errOver = errors.New("the query is over")

// An inbox holds the rows that attempts at a query's fragments deliver. Only those of an attempt
// whose outcome counts are ever read.
type inbox struct {
	mu     sync.Mutex
	spools map[origin]*spool // nil once it is closed
}

type origin struct {
	attempt  string
	exchange int
}

// receive serves [deliver].
func (s *Service) receive(_ context.Context, page *delivery) (_ struct{}, err error) {
	found, ok := s.inboxes.Load(page.Inbox)
	if !ok {
		return struct{}{}, errOver
	}
	in := found.(*inbox)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.spools == nil {
		return struct{}{}, errOver
	}
	from := origin{page.Attempt, page.Exchange}
	if in.spools[from] == nil {
		in.spools[from] = &spool{}
	}
	return struct{}{}, in.spools[from].add(page.Rows, &s.Config)
}

// take removes what an attempt has delivered, which may be nothing.
func (in *inbox) take(from origin) *spool {
	in.mu.Lock()
	defer in.mu.Unlock()
	defer delete(in.spools, from)
	if sp := in.spools[from]; sp != nil {
		return sp
	}
	return &spool{}
}

func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, sp := range in.spools {
		sp.close()
	}
	in.spools = nil
}
