package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/object"
)

func addView(name, query string) func(*object.Catalog) (*object.Catalog, error) {
	return func(c *object.Catalog) (*object.Catalog, error) {
		return c.WithView(object.View{Name: name, Query: query}, false)
	}
}

func wantViews(t *testing.T, s *Store, n int) {
	t.Helper()
	c, err := s.Objects(t.Context())
	if check(t, err); len(c.Views) != n || c.Version != uint64(n) {
		t.Errorf("version %d has %d views, want %d of each", c.Version, len(c.Views), n)
	}
}

func TestRivalChangesOfObjectsAllCount(t *testing.T) {
	s := newStore(t)
	wantViews(t, s, 0)
	var g errgroup.Group
	for i := range 8 {
		g.Go(func() error { return s.ChangeObjects(t.Context(), addView(fmt.Sprint("v", i), "")) })
	}
	check(t, g.Wait())
	wantViews(t, s, 8)
}

func TestAnOvertakenChangeOfObjectsIsNotRepeated(t *testing.T) {
	s, id := newStore(t), ident.New()
	check(t, s.tryChangeObjects(t.Context(), id, addView("a", "")))
	check(t, s.ChangeObjects(t.Context(), addView("b", "")))
	check(t, s.tryChangeObjects(t.Context(), id, addView("a", "")))
	wantViews(t, s, 2)
}

func TestLargeObjectsOutlastASweep(t *testing.T) {
	s := newStore(t)
	check(t, s.ChangeObjects(t.Context(), addView("a", strings.Repeat(" ", chunkSize))))
	check(t, s.Sweep(t.Context(), time.Now().Add(2*grace), time.Hour))
	wantViews(t, s, 1)
}
