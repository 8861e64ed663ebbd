package main

import (
	"errors"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task/tasktest"
)

func TestTransfer(t *testing.T) {
	ctx, caches := t.Context(), tasktest.NewCaches()
	if err := caches.Create(ctx, "account", cache.Config{Key: []string{"bank", "name"}, Affinity: "bank"}); err != nil {
		t.Fatal(err)
	}
	with := tasktest.Caches(caches)
	expect := func(want int64) func(int64, error) {
		return func(got int64, err error) {
			t.Helper()
			if got != want || err != nil {
				t.Errorf("got %d, %v; want %d", got, err, want)
			}
		}
	}

	expect(100)(tasktest.Invoke(t, Deposit, "account", cache.Key{"main", "ann"}, 100, with))
	expect(70)(tasktest.Run(t, Transfer, Order{"main", "ann", "bob", 30}, with))
	_, err := tasktest.Run(t, Transfer, Order{"main", "ann", "bob", 71}, with)
	if failure, ok := errors.AsType[*job.Error](err); !ok || failure.Code != "funds" {
		t.Errorf("got %v, want a lack of funds", err)
	}
	expect(30)(tasktest.Invoke(t, Deposit, "account", cache.Key{"main", "bob"}, 0, with))
}
