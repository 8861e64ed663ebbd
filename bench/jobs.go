package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/grid/grid/bench/results"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/wait"
)

const napTime = 100 * time.Millisecond

var (
	idleRow     = results.Row{Name: "idle memory of a node", Unit: "MiB", Lower: true, Target: 3}
	jobsRow     = results.Row{Name: "one task of empty jobs", Unit: "k jobs/s", Target: 10}
	failoverRow = results.Row{Name: "time added by kill -9", Unit: "s", Lower: true, Target: 1, Resolution: napTime.Seconds()}
)

func idleMemory(ctx context.Context, t *trial) error {
	return t.take(ctx, idleRow, func() (float64, error) {
		if err := wait.For(ctx, t.span); err != nil {
			return 0, err
		}
		mib, err := t.resident()
		return mib, errors.Join(err, t.awaitNodes(ctx, clusterSize))
	})
}

func (t *trial) awaitNodes(ctx context.Context, n int) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return testbed.Await(ctx, fmt.Sprint(n, " nodes"), func() bool {
		_, err := t.ask(ctx, request{op: opNodes}, n)
		return err == nil
	})
}

func (t *trial) naps(ctx context.Context, way string, jobs int, each time.Duration) (seconds float64, err error) {
	return t.ask(ctx, request{op: opNaps, way: way, count: jobs, each: each}, jobs)
}

func emptyJobs(ctx context.Context, t *trial) error {
	jobs := t.scaled(100_000)
	return t.measure(ctx, jobsRow, opNaps, func(way string) (float64, error) {
		seconds, err := t.naps(ctx, way, jobs, 0)
		return float64(jobs) / 1e3 / seconds, err
	})
}

// failover kills a compute-only node beside three others halfway through a run, and compares the run
// with one that has only those three from there on.
func failover(ctx context.Context, t *trial) error {
	jobs, whole := t.scaled(300), 0.0
	return t.take(ctx, failoverRow, func() (float64, error) {
		kill, err := t.addWarmWorker(ctx)
		if err == nil && whole == 0 {
			whole, err = t.naps(ctx, "", jobs, napTime)
		}
		if err != nil {
			return 0, err
		}
		killed := make(chan struct{})
		time.AfterFunc(time.Duration(whole/2*float64(time.Second)), func() { kill(); close(killed) })
		took, err := t.naps(ctx, "", jobs, napTime)
		<-killed
		return took - whole/2 - whole/2*(clusterSize+1)/clusterSize, errors.Join(err, t.awaitNodes(ctx, clusterSize))
	})
}

// addWarmWorker has the new node load the jobs' code.
func (t *trial) addWarmWorker(ctx context.Context) (kill func(), err error) {
	if kill, err = t.addWorker(ctx); err == nil {
		err = t.awaitNodes(ctx, clusterSize+1)
	}
	if err == nil {
		_, err = t.naps(ctx, "", 200, napTime/10)
	}
	return kill, err
}

func calls(ctx context.Context, l *lab) error {
	echo, n := call{op: opEcho, digest: func(n int) int64 { return int64(n) }}, l.scaled(100_000)
	return l.withGrid(ctx, onDisk, func(t *trial, _ *grid) error {
		return errors.Join(
			t.measureCalls(ctx, latencyRow("call", 0), echo, ascending(0)),
			t.measureCalls(ctx, rateRow("call", 0), echo, ascending(0)),
			t.withCache(ctx, opGet, n, func() error { return t.measureCalls(ctx, latencyRow("get", 0), getCall, scattered(n)) }),
		)
	})
}
