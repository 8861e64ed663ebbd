package sql

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/tally"
	"github.com/grid/grid/job"
)

// Stats is about the statements that a node has been asked to run.
type Stats struct {
	Open  int
	Ended map[job.State]int64
	Took  tally.Histogram
}

type counters struct {
	ended tally.Counts[job.State]
	took  tally.Durations
}

// Stats returns the figures as they are now.
func (s *Service) Stats() Stats {
	return Stats{Open: s.cursors.count(), Ended: s.counters.ended.Read(), Took: s.counters.took.Read()}
}

func (c *counters) noteEnd(statement context.Context, began time.Time, failed bool) {
	switch c.took.Add(time.Since(began)); {
	case !failed:
		c.ended.Add(job.RunSucceeded, 1)
	case errors.Is(context.Cause(statement), errCancelled):
		c.ended.Add(job.RunCanceled, 1)
	default:
		c.ended.Add(job.RunFailed, 1)
	}
}
