package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/grid/grid/task/tasktest"
)

// The 29th has 23 hours in Berlin.
func TestRollup(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	night := time.Date(2026, time.March, 30, 2, 30, 0, 0, berlin)
	rows, err := tasktest.Rows(t, Rollup, tasktest.Files("orders.csv"), tasktest.Scheduled(night))
	if got, want := fmt.Sprint(rows), "[{{2026-03-29 cake} 1200} {{2026-03-29 tea} 1350}]"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if _, err := tasktest.Rows(t, Rollup, tasktest.Files("orders.csv")); err == nil {
		t.Error("a run with no scheduled time succeeded")
	}
}
