package coordinator

import (
	"maps"
	"slices"

	"github.com/grid/grid/internal/tally"
	"github.com/grid/grid/job"
)

// Stats is about the runs that a node coordinates, and those that have ended there.
type Stats struct {
	Open, Ended map[job.State]int64
	Took        tally.Histogram // from submission to end
}

type counters struct {
	ended tally.Counts[job.State]
	took  tally.Durations
}

// Stats returns the figures as they are now.
func (c *Coordinator) Stats() Stats {
	c.mu.Lock()
	runs := slices.Collect(maps.Values(c.runs))
	c.mu.Unlock()
	open := map[job.State]int64{}
	for _, r := range runs {
		open[r.snapshot().State]++
	}
	return Stats{Open: open, Ended: c.counters.ended.Read(), Took: c.counters.took.Read()}
}

func (c *counters) noteEnd(final job.Run) {
	c.ended.Add(final.State, 1)
	c.took.Add(final.Finished.Sub(final.Submitted))
}
