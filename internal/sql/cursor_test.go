package sql

import (
	"strings"
	"testing"

	"github.com/grid/grid/internal/cacheop"
)

// ended returns a service with one write, which has put some pages and ended.
func ended(t *testing.T, failure *cacheop.Failure, pages int) *Service {
	t.Helper()
	s, c := &Service{}, &cursor{cancel: func(error) {}, writes: true, pages: make(chan *cacheop.Rows, 1), done: make(chan struct{})}
	for range pages {
		if err := c.put(t.Context(), &cacheop.Rows{Data: []byte{0x90}, Changed: new(int64(pages))}); err != nil {
			t.Fatal(err)
		}
	}
	c.last.Failure = failure
	close(c.done)
	s.cursors.add(0, c)
	return s
}

func TestAFailedWriteLeavesNoCursor(t *testing.T) {
	s := ended(t, cacheop.Failf(cacheop.Exists, "duplicate key"), 0)
	if reply, err := s.serve(t.Context(), &cacheop.Query{}); err != nil || reply.Failure == nil || s.cursors.count() != 0 {
		t.Errorf("got %+v, %v and %d cursors; want the failure and none", reply, err, s.cursors.count())
	}
}

func TestACancelledWriteReturnsAllItsRowsOrSaysSo(t *testing.T) {
	reply, err := ended(t, nil, 1).serve(t.Context(), &cacheop.Query{Close: true})
	if err != nil || reply.Failure != nil || reply.Rows == nil {
		t.Errorf("one page: got %+v, %v; want the page", reply, err)
	}
	reply, err = ended(t, nil, 2).serve(t.Context(), &cacheop.Query{Close: true})
	if err != nil || reply.Failure == nil || reply.Failure.Code != cacheop.Unknown || !strings.Contains(reply.Failure.Message, "all its 2 records") {
		t.Errorf("two pages: got %+v, %v; want a failure with the count", reply, err)
	}
}
