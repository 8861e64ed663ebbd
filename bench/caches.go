package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/grid/grid/bench/results"
	"github.com/grid/grid/bench/tasks"
)

var (
	getCall  = call{op: opGet, digest: func(id int) int64 { return saleDigest(tasks.NewSale(id)) }}
	putCall  = call{op: opPut, proof: &getCall}
	nearCall = call{op: opNear, digest: func(id int) int64 { return tasks.NewSale(id).Customer }}

	getRow   = rateRow("get", 2)
	nearRows = []results.Row{latencyRow("call next to a record", 2), rateRow("call next to a record", 2)}
	scanRow  = results.Row{Name: "collocated scan and group-by", Unit: "M records/s", Target: 5}

	putRows  = map[setup]results.Row{inMemory: rateRow("put to memory", 2), onDisk: rateRow("put with fsync", 5)}
	loadRows = map[setup]results.Row{
		inMemory: {Name: "bulk load to memory", Unit: "k records/s", Target: 2},
		onDisk:   {Name: "bulk load with fsync", Unit: "k records/s", Target: 2},
	}
)

func saleDigest(s tasks.Sale) int64 {
	return s.ID + s.Customer + int64(s.Region+s.Quantity) + hashText(s.Product) + int64(s.Price*4)
}

// withCache has a cache with n sales, set up for an op, for the duration of use.
func (t *trial) withCache(ctx context.Context, purpose op, n int, use func() error) error {
	return t.between(ctx, use, request{op: opCreate, text: string(purpose)}, request{op: opLoad, count: n, span: forever})
}

// between makes the requests that set up data, and drops that after use. After a failure the whole system is stopped instead.
func (t *trial) between(ctx context.Context, use func() error, requests ...request) error {
	for _, r := range requests {
		if err := t.tell(ctx, r); err != nil {
			return err
		}
	}
	if err := use(); err != nil {
		return err
	}
	return t.tell(ctx, request{op: opDrop})
}

func gets(ctx context.Context, t *trial) error {
	n := t.scaled(100_000)
	return t.withCache(ctx, opGet, n, func() error { return t.measureCalls(ctx, getRow, getCall, scattered(n)) })
}

// nearCalls has the many callers first, since they warm a system the faster.
func nearCalls(ctx context.Context, t *trial) error {
	n := t.scaled(100_000)
	return t.withCache(ctx, opNear, n, func() error {
		return errors.Join(t.measureCalls(ctx, nearRows[1], nearCall, scattered(n)), t.measureCalls(ctx, nearRows[0], nearCall, scattered(n)))
	})
}

func puts(s setup) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		return t.withCache(ctx, opPut, 0, func() error { return t.measureCalls(ctx, putRows[s], putCall, ascending(0)) })
	}
}

func bulkLoad(s setup) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		return t.measure(ctx, loadRows[s], opLoad, func(way string) (rate float64, err error) {
			err = t.withCache(ctx, opLoad, 0, func() (err error) {
				rate, err = t.loadRound(ctx, way)
				return err
			})
			return rate, err
		})
	}
}

// loadRound feeds the loader for a time, and counts until all is stored. A few puts go first, so that
// it does not time how partitions are opened.
func (t *trial) loadRound(ctx context.Context, way string) (rate float64, err error) {
	const opening, sampled = 256, 1000
	most := t.scaled(2_000_000)
	if err := t.verify(ctx, putCall, ascending(most), opening); err != nil {
		return 0, err
	}
	loaded, err := t.do(ctx, request{op: opLoad, way: way, count: most, span: t.span * 3 / 2})
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(loaded.answer)
	if err == nil {
		_, err = t.ask(ctx, request{op: opSize}, n+opening)
	}
	if err == nil {
		err = t.verify(ctx, getCall, scattered(max(1, n)), sampled)
	}
	return float64(n) / 1e3 / loaded.took.Seconds(), err
}

func scan(ctx context.Context, t *trial) error {
	n := t.scaled(1_000_000)
	want := byRegion(newSales(n))
	return t.withCache(ctx, opScan, n, func() error {
		return t.measure(ctx, scanRow, opScan, func(way string) (float64, error) {
			seconds, err := t.ask(ctx, request{op: opScan, way: way}, want)
			return float64(n) / 1e6 / seconds, err
		})
	})
}

// footprint weighs fresh nodes that hold records.
func footprint(ctx context.Context, l *lab) error {
	return l.withGrid(ctx, onDisk, func(t *trial, g *grid) error {
		n := l.scaled(1_000_000)
		return t.withCache(ctx, opScan, n, func() error {
			_, askErr := t.ask(ctx, request{op: opScan}, byRegion(newSales(n)))
			mib, err := g.resident()
			l.record("memory of a node with records", "bytes a record", mib*(1<<20)/float64(n))
			return errors.Join(askErr, err)
		})
	})
}
