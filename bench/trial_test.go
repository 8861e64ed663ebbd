package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/grid/grid/bench/results"
)

func TestSchedule(t *testing.T) {
	curves := map[string]func(round float64) float64{
		"flat":    func(float64) float64 { return 50 },
		"late":    func(n float64) float64 { return min(100, 20*n) },
		"slow":    func(n float64) float64 { return n },
		"paused":  func(n float64) float64 { return min(20, max(10, 10*(n-4))) },
		"endless": func(n float64) float64 { return 10 * n },
	}
	for ways, want := range map[string]string{
		"flat late slow": "late [100 100 100] [{flat 4 4 50 true} {late 8 8 100 true} {slow 3 3 3 false}]",
		"paused":         "paused [20 20 20] [{paused 7 7 20 true}]",
		"endless":        "endless [210 220 230] [{endless 20 20 200 false}]",
	} {
		synctest.Test(t, func(t *testing.T) {
			made := map[string]float64{}
			taken, err := schedule{3 * time.Second, 20 * time.Second, 3}.run(results.Row{}, strings.Fields(ways), func(way string) (float64, error) {
				time.Sleep(time.Second)
				made[way]++
				return curves[way](made[way]), nil
			})
			if got := fmt.Sprintf("%s %v %v", taken.Way, taken.Values, taken.WarmUps); err != nil || got != want {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		})
	}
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
