package coordinator

import (
	"context"
	"errors"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/task/tasktest"
)

func TestFormerCoordinatorUndoesNoWrite(t *testing.T) {
	const rows = 50_000 // several requests a partition
	ctx, catalog := t.Context(), tasktest.NewCaches()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	load := func(run string, claim error) error {
		backend := fence(catalog.Backend, run, func(context.Context) error { return claim })
		c, err := cache.OpenIn[string](ctx, cache.Catalog{Backend: backend}, "sink")
		if err != nil {
			return err
		}
		loader := c.Loader(ctx)
		for key := 0; key < rows && err == nil; key++ {
			err = loader.Put(key, run)
		}
		return errors.Join(err, loader.Close())
	}
	check(catalog.Create(ctx, "sink", cache.Config{}))
	sink, err := cache.OpenIn[string](ctx, catalog, "sink")
	check(err)
	wantAll := func(want string) {
		t.Helper()
		for key := 0; key < rows; key += 97 {
			if got, err := sink.Get(ctx, key); err != nil || got != want {
				t.Fatalf("record %d is %q, want %q: %v", key, got, want, err)
			}
		}
	}

	check(load("first", nil))
	wantAll("first")
	check(load("second", nil))
	check(load("first", nil)) // it has woken, and does not know yet
	wantAll("second")
	if load("cancelled", store.ErrFenced) == nil {
		t.Error("a load went on without its claim")
	}
	wantAll("second")
}
