package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/wait"
)

// A traffic is callers that go on while a test does things to the cluster. None may fail.
type traffic struct {
	t       *testing.T
	ctx     context.Context
	callers *errgroup.Group
	stopped atomic.Bool
	rounds  []*atomic.Int64 // by caller

	mu      sync.Mutex
	longest map[string]time.Duration // by kind of call
}

func newTraffic(t *testing.T) *traffic {
	tr := &traffic{t: t, longest: map[string]time.Duration{}}
	tr.callers, tr.ctx = errgroup.WithContext(t.Context())
	t.Cleanup(func() { _ = tr.callers.Wait() }) // stop has reported it, unless the test failed first
	return tr
}

// repeat makes a call again and again, with a pause that leaves the cores to the nodes.
func (tr *traffic) repeat(what string, pause time.Duration, call func(ctx context.Context) error) {
	rounds := &atomic.Int64{}
	tr.rounds = append(tr.rounds, rounds)
	tr.callers.Go(func() error {
		for !tr.stopped.Load() && wait.For(tr.ctx, pause) == nil {
			ctx, cancel := context.WithTimeout(tr.ctx, 3*time.Minute)
			began := time.Now()
			err := call(ctx)
			tr.mu.Lock()
			tr.longest[what] = max(tr.longest[what], time.Since(began).Round(100*time.Millisecond))
			tr.mu.Unlock()
			if cancel(); err != nil {
				return fmt.Errorf("%s at %s: %w", what, time.Now().Format(time.TimeOnly+".000"), err)
			}
			rounds.Add(1)
		}
		return nil
	})
}

// waits returns the longest calls since it was last asked.
func (tr *traffic) waits() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	defer clear(tr.longest)
	return fmt.Sprint(tr.longest)
}

// flow waits until each caller has made a whole call from now on.
func (tr *traffic) flow() {
	tr.t.Helper()
	from := make([]int64, len(tr.rounds))
	for i, rounds := range tr.rounds {
		from[i] = rounds.Load()
	}
	for i, rounds := range tr.rounds {
		await(tr.t, fmt.Sprint("caller ", i), func() bool { return rounds.Load() >= from[i]+2 || tr.ctx.Err() != nil })
	}
	if tr.ctx.Err() != nil {
		tr.t.Fatal(context.Cause(tr.ctx))
	}
}

func (tr *traffic) stop() {
	tr.t.Helper()
	tr.flow()
	tr.stopped.Store(true)
	check(tr.t, tr.callers.Wait())
}

const trafficRecords = 60

// startTraffic writes, reads, scans, calls and submits. finish stops it, and checks that each write
// took effect once.
func startTraffic(t *testing.T, g *grid, c *counters, name string, opts ...client.Option) (tr *traffic, finish func()) {
	fill(t, c, trafficRecords)
	tr = newTraffic(t)
	var added [trafficRecords]atomic.Int64
	for range 8 {
		tr.repeat("add", 2*time.Millisecond, func(ctx context.Context) error {
			key := rand.IntN(1 + rand.IntN(trafficRecords))
			_, err := c.Operate(ctx, key, []cache.Op{cache.Add("n", 1)})
			added[key].Add(1)
			return err
		})
	}
	tr.repeat("call", 5*time.Millisecond, func(ctx context.Context) error {
		key := rand.IntN(trafficRecords)
		least := key + int(added[key].Load())
		found, err := client.CallNear(ctx, g.probe, probe.Look, name, key, probe.Visit{Cache: name, Key: fmt.Sprint(key)}, opts...)
		return cmp.Or(err, unless(found.N >= least && found.Scanned >= least, "found %+v after %d", found, least))
	})
	tr.repeat("scan", 50*time.Millisecond, func(ctx context.Context) error {
		records, err := codec.Collect(c.Scan(ctx))
		return cmp.Or(err, unless(len(records) == trafficRecords, "%d records: %v", len(records), records))
	})
	tr.repeat("run", 50*time.Millisecond, func(ctx context.Context) error { return runJobs(ctx, g.probe, 50, opts...) })
	tr.flow()
	return tr, func() {
		tr.stop()
		for key := range added {
			wantEqual(t, fmt.Sprint("record ", key), get(t, c, key).N, key+int(added[key].Load()))
		}
	}
}

// runJobs checks that a run gives each of its jobs' results, and counts each once.
func runJobs(ctx context.Context, plugin *client.Plugin, jobs int, opts ...client.Option) error {
	var runOpts []client.RunOption
	for _, opt := range opts {
		runOpts = append(runOpts, opt)
	}
	run, err := client.Submit(ctx, plugin, probe.All, stage("").orders(jobs, probe.Order{}), runOpts...)
	if err != nil {
		return err
	}
	seen, err := run.Wait(ctx)
	if err != nil {
		return err
	}
	final, err := run.Status(ctx)
	inOrder := slices.EqualFunc(seen, stage("").orders(jobs, probe.Order{}), func(s probe.Seen, o probe.Order) bool { return s.ID == o.ID })
	return cmp.Or(err, unless(inOrder && final.Counters["jobs"] == int64(jobs), "%d results, counted as %d", len(seen), final.Counters["jobs"]))
}

func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf("wrong: "+format, args...)
}
