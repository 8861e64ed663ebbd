// Package tasks declares the benchmark's tasks that are not among the examples.
package tasks

import (
	"context"
	"time"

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
