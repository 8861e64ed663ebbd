// Rollup adds up yesterday's orders by product every night, from one cache into another. It takes
// "yesterday" from the time that the run is for, so a run that is late, or a backfill, gives the same.
//
//	gridctl cache load orders examples/rollup/orders.csv --key id
//	gridctl cron apply examples/rollup/schedules.yaml
//	gridctl cron backfill rollup --from 2026-03-29 --to 2026-03-31 --wait
//	gridctl cache scan revenue --format table
package main

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var Rollup = task.MapReduce("rollup", yesterdays, task.SumByKey).Combine(task.Add)

var Tasks = task.Set{Rollup}

func main() { Tasks.Serve() }

type Order struct {
	Placed  time.Time `json:"placed"`
	Product string    `json:"product"`
	Cents   int       `json:"cents"`
}

// A Line is the key of a record in the cache of revenue.
type Line struct {
	Day     string `json:"day"`
	Product string `json:"product"`
}

func yesterdays(ctx context.Context, o Order, emit func(Line, int)) error {
	scheduled, ok := job.Scheduled(ctx)
	if !ok {
		return job.Fail("unscheduled", errors.New("run this from a schedule, or with --at"))
	}
	day := o.Placed.In(scheduled.Location()).Format(time.DateOnly)
	if day == scheduled.AddDate(0, 0, -1).Format(time.DateOnly) {
		emit(Line{day, o.Product}, o.Cents)
	}
	return nil
}
