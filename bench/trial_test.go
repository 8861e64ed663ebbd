package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/grid/grid/bench/results"
)

func TestWarming(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		made := map[string]float64{}
		fastest, got, err := warming{patience: 3 * time.Second, limit: 20 * time.Second}.run(results.Row{}, []string{"flat", "late", "slow", "endless"},
			func(way string) (float64, error) {
				time.Sleep(time.Second)
				made[way]++
				n := made[way]
				return map[string]float64{"flat": 50, "late": min(100, 20*n), "slow": n, "endless": 40 + 4*n}[way], nil
			})
		want := []results.WarmUp{
			{Way: "flat", Rounds: 4, Best: 50, Level: true}, {Way: "late", Rounds: 8, Best: 100, Level: true},
			{Way: "slow", Rounds: 3, Best: 3}, {Way: "endless", Rounds: 20, Best: 120},
		}
		if err != nil || fastest != "endless" || !slices.Equal(got, want) {
			t.Errorf("got %q, %+v, %v", fastest, got, err)
		}
	})
}

// A store is a system whose gets are answered by a function.
type store struct {
	driver
	get func(id int) int64
}

func (store) stop() {}

func (s store) do(_ context.Context, r request) (reply, error) {
	if r.op != opGet && r.op != opPut {
		return reply{}, nil
	}
	r.count = min(r.count, 200)
	made, err := makeCalls(r, func(id int) (int64, error) { return s.get(id), nil })
	return reply{time.Second, made.String()}, err
}

func TestFailuresShowAndTheRunGoesOn(t *testing.T) {
	starts := 0
	fake := func(name string, get func(int) int64) system {
		return system{name, func(context.Context, setup) (driver, error) { starts++; return store{get: get}, nil }}
	}
	p, err := choose([]string{"get", "put"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	l := &lab{rounds: 2, scale: 0.002, span: forever, out: filepath.Join(t.TempDir(), "results.json"), results: &results.Results{}}
	l.hold(t.Context(), p.contests, []system{
		fake(results.Grid, getCall.digest),
		fake(ignite, func(id int) int64 { return getCall.digest(id ^ 1) }), // the same records in all, but for the wrong keys
		{hazelcast, func(context.Context, setup) (driver, error) { return nil, errors.New("no start") }},
	})
	saved, err := results.Read(l.out)
	if err != nil || len(saved.Figures) != 2 || !errors.Is(l.failures, errWrong) {
		t.Fatalf("got %+v, %v, and the failures %v", saved, err, l.failures)
	}
	for _, f := range saved.Figures {
		if s := f.Series; len(s[0].Values) != 2 || !strings.HasPrefix(s[1].Error, "wrong answer") || s[2].Error != "no start" {
			t.Errorf("%s has %+v, %+v and %+v", f.Name, *s[0], *s[1], *s[2])
		}
	}
	if starts != 3 {
		t.Errorf("%d starts, but Grid needs one, and the peer another after its failure", starts)
	}
}
