package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/pgtest"
	"github.com/grid/grid/internal/wait"
)

const (
	saleColumns = "id BIGINT, customer BIGINT, region INTEGER, product VARCHAR, quantity INTEGER, price DOUBLE PRECISION"

	// saleRows is tasks.NewSale, for DuckDB and PostgreSQL alike.
	saleRows = `SELECT i, i * 7919 %% 100000, i %% 100, 'product-' || i %% 1000, i %% 7, i %% 500 / 4.0
		FROM generate_series(0::BIGINT, %d - 1) AS ids(i)`

	jobPoll = 50 * time.Millisecond
)

// An intake is the same sales in a stream and in PostgreSQL, and a table to bring them into.
type intake struct {
	*lab
	*grid
	n int
}

func sqlJobs(ctx context.Context, l *lab) error {
	n := l.scaled(300_000)
	return withPostgres(fmt.Sprintf("CREATE TABLE sales (%s); INSERT INTO sales "+saleRows, saleColumns, n), func(url string) error {
		return l.withPlugin(ctx, func(g *grid) error {
			in := &intake{lab: l, grid: g, n: n}
			err := in.exec(ctx,
				"CREATE DATA CONNECTION pg TYPE Postgres OPTIONS ('url'='"+url+"')",
				"CREATE MAPPING from_postgres EXTERNAL NAME sales DATA CONNECTION pg",
				"CREATE MAPPING from_stream ("+saleColumns+") TYPE stream OPTIONS ('subject'='sales', 'create'='true')",
				fmt.Sprintf("INSERT INTO from_stream "+saleRows, n),
			)
			if err != nil {
				return err
			}
			return l.repeat(ctx, func() error { return in.round(ctx) })
		})
	})
}

func (in *intake) round(ctx context.Context) error {
	loader, err := in.measure(ctx, "bulk loader", func(c *sales) error {
		_, err := load(ctx, c, in.n, forever)
		return err
	})
	if err != nil {
		return err
	}
	for _, way := range [][2]string{
		{"stream, SINK", "SINK INTO intake.sales FROM from_stream"},
		{"stream, INSERT", "INSERT INTO intake.sales FROM from_stream"},
		{"PostgreSQL, SINK", "SINK INTO intake.sales FROM from_postgres"},
		{"PostgreSQL, INSERT", "INSERT INTO intake.sales FROM from_postgres"},
	} {
		rate, err := in.measure(ctx, way[0], func(*sales) error { return in.runJob(ctx, way[1]) })
		if err != nil {
			return fmt.Errorf("%s: %w", way[0], err)
		}
		in.record("sql jobs: "+way[0]+", against the loader", "%", 100*rate/loader)
	}
	return nil
}

// measure returns the rate at which the table is filled. Each way gets a namespace of its own, so
// that none runs while another's records are purged.
func (in *intake) measure(ctx context.Context, way string, fill func(*sales) error) (rate float64, err error) {
	if err := in.client.Caches().CreateNamespace(ctx, cache.Namespace{Name: "intake"}); err != nil {
		return 0, err
	}
	if err := in.exec(ctx, "CREATE TABLE intake.sales ("+saleColumns+", PRIMARY KEY (id))"); err != nil {
		return 0, err
	}
	c, err := client.OpenCache[tasks.Sale](ctx, in.client, "intake.sales")
	if err == nil {
		_, err = c.Size(ctx) // waits until every partition has its owner
	}
	if err != nil {
		return 0, err
	}
	peak, began := in.watchMemory(ctx), time.Now()
	err = fill(c)
	rate = float64(in.n) / 1e3 / time.Since(began).Seconds()
	in.record("sql jobs: "+way, "k records/s", rate)
	in.record("sql jobs: "+way+", peak memory of a node", "MiB", peak())
	if err != nil {
		return 0, err
	}
	return rate, errors.Join(in.check(ctx, c), in.exec(ctx, "DROP JOB IF EXISTS intake", "DROP TABLE intake.sales"), in.client.Caches().DropNamespace(ctx, "intake"))
}

func (in *intake) runJob(ctx context.Context, statement string) error {
	err := in.exec(ctx, "CREATE JOB intake AS "+statement)
	for ; err == nil; err = wait.For(ctx, jobPoll) {
		jobs, err := codec.Collect(cache.Query[map[string]any](ctx, in.client.Caches(), "SHOW JOBS"))
		if err != nil {
			return err
		}
		if job := jobs[0]; job["state"] != "RUNNING" || fmt.Sprint(job["rows"]) == fmt.Sprint(in.n) {
			return expect(fmt.Sprint(job["rows"], job["error"]), fmt.Sprint(in.n, nil), nil)
		}
	}
	return err
}

func (in *intake) check(ctx context.Context, c *sales) error {
	n := 0
	for record, err := range c.Scan(ctx) {
		if err := expect(record.Value, tasks.NewSale(int(record.Value.ID)), err); err != nil {
			return err
		}
		n++
	}
	return expect(n, in.n, nil)
}

// watchMemory samples the nodes until peak is called, which returns the most that one had.
func (in *intake) watchMemory(ctx context.Context) (peak func() float64) {
	ctx, stop := context.WithCancel(ctx)
	var sampler sync.WaitGroup
	var most float64
	sampler.Go(func() {
		for more := true; more; {
			more = wait.For(ctx, 500*time.Millisecond) == nil
			for _, node := range in.Nodes {
				now, _ := resident(node.Home) // a failure only misses a sample
				most = max(most, now)
			}
		}
	})
	return func() float64 {
		stop()
		sampler.Wait()
		return most
	}
}

// withPostgres runs a server that some statements have set up, for the duration of use.
func withPostgres(statements string, use func(url string) error) error {
	var t outsideTest
	var url string
	t.run(func() {
		server := pgtest.Start(&t)
		server.Exec(&t, statements)
		url = server.URL()
	})
	if t.err == nil {
		t.err = use(url)
	}
	for _, cleanup := range slices.Backward(t.cleanups) {
		t.run(cleanup)
	}
	return t.err
}

// outsideTest is as much of a test as package pgtest uses.
type outsideTest struct {
	testing.TB
	cleanups []func()
	err      error
}

// run gives f a goroutine that a failure can end.
func (t *outsideTest) run(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

func (t *outsideTest) Helper()                          {}
func (t *outsideTest) Cleanup(f func())                 { t.cleanups = append(t.cleanups, f) }
func (t *outsideTest) Skipf(format string, args ...any) { t.Fatalf(format, args...) }
func (t *outsideTest) Fatal(args ...any)                { t.Fatalf("%s", fmt.Sprint(args...)) }

func (t *outsideTest) Fatalf(format string, args ...any) {
	t.err = errors.Join(t.err, fmt.Errorf(format, args...))
	runtime.Goexit()
}
