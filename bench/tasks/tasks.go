// Package tasks declares the benchmark's tasks that are not among the examples.
package tasks

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// Naps asks for jobs that each sleep a while.
type Naps struct {
	Jobs int
	Each time.Duration
}

// Nap gives the number of jobs that ran. With no time to sleep, they are empty.
var Nap = task.Split("nap", naps, nap, task.Sum)

// Echo returns its argument.
var Echo = task.Func("echo", func(_ context.Context, n int) (int, error) { return n, nil })

func naps(_ context.Context, n Naps) ([]time.Duration, error) {
	jobs := make([]time.Duration, n.Jobs)
	for i := range jobs {
		jobs[i] = n.Each
	}
	return jobs, nil
}

func nap(_ context.Context, d time.Duration) (int, error) {
	time.Sleep(d)
	return 1, nil
}

// A Sale is a record of six fields, about 100 bytes in all.
type Sale struct {
	ID       int64   `json:"id"`
	Customer int64   `json:"customer"`
	Region   int     `json:"region"`
	Product  string  `json:"product"`
	Quantity int     `json:"quantity"`
	Price    float64 `json:"price"`
}

// NewSale returns the sale with an id.
func NewSale(id int) Sale {
	return Sale{int64(id), int64(id * 7919 % 100_000), id % 100, "product-" + strconv.Itoa(id%1000), id % 7, float64(id%500) / 4}
}

// Quantities sums a cache's sales by region.
var Quantities = task.MapReduce("quantities", func(_ context.Context, s Sale, emit func(int, int)) error {
	emit(s.Region, s.Quantity)
	return nil
}, task.SumByKey).Combine(task.Add)

// Customer returns the customer of a sale in the cache "sales".
var Customer = task.Func("customer", func(ctx context.Context, id int) (int64, error) {
	sales, err := cache.Open[Sale](ctx, "sales")
	if err != nil {
		return 0, err
	}
	sale, err := sales.Get(ctx, id)
	return sale.Customer, err
})

// Stay runs a job that never ends on the named node, and gives the time at which it began on another.
var Stay = task.Map("stay",
	func(_ context.Context, _ []job.Node, node string) ([]job.Spec[string], error) {
		return []job.Spec[string]{job.On(job.Node{Name: node}, node)}, nil
	},
	func(ctx context.Context, node string) (int64, error) {
		if job.Self(ctx).Name == node {
			<-ctx.Done()
		}
		return time.Now().UnixNano(), nil
	}, task.Sum)

// Spin is [Nap] with jobs that keep a core busy.
var Spin = task.Split("spin", naps, func(_ context.Context, d time.Duration) (int, error) {
	for began := time.Now(); time.Since(began) < d; {
	}
	return 1, nil
}, task.Sum)

// Lateness returns how long after its scheduled time it runs.
var Lateness = task.Func("lateness", func(ctx context.Context, _ struct{}) (time.Duration, error) {
	scheduled, _ := job.Scheduled(ctx)
	return time.Since(scheduled), nil
})

// Steps is a flow that runs so many empty steps, one after the other, and counts them.
var Steps = task.Flow("steps", func(ctx context.Context, steps int) (done int, err error) {
	for done < steps && err == nil {
		done, err = task.Run(ctx, Echo, done+1)
	}
	return done, err
})

// Ascending puts all numbers, one a line, under one key, and gives how many arrive in order.
var Ascending = task.MapReduce("ascending", func(_ context.Context, line string, emit func(string, int)) error {
	n, err := strconv.Atoi(line)
	emit("all", n)
	return err
}, func(_ context.Context, _ string, numbers iter.Seq[int]) (next int, _ error) {
	for n := range numbers {
		if n != next {
			break
		}
		next++
	}
	return next, nil
}).SortValues(cmp.Compare)
