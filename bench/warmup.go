package main

import (
	"time"

	"github.com/grid/grid/bench/results"
)

const (
	gain     = 1.03 // a round that beats the best by this much shows that the system is still warming
	hopeless = 2    // a way that is this far behind another is given up
)

// A round does the work once in one way, checks the answer, and returns the figure.
type round func(way string) (float64, error)

// A warming is how long each way of doing some work is repeated before the timed rounds.
type warming struct {
	patience time.Duration // it is level after this long without a gain
	limit    time.Duration
}

// run warms each way, and returns the fastest.
func (w warming) run(row results.Row, ways []string, r round) (fastest string, all []results.WarmUp, err error) {
	var leader results.WarmUp
	for _, way := range ways {
		warmed, err := w.warm(row, way, leader, r)
		if all = append(all, warmed); err != nil {
			return way, all, err
		}
		if leader.Rounds == 0 || row.Lead(warmed.Best, leader.Best) > 1 {
			leader = warmed
		}
	}
	return leader.Way, all, nil
}

func (w warming) warm(row results.Row, way string, leader results.WarmUp, r round) (results.WarmUp, error) {
	warmed, began := results.WarmUp{Way: way}, time.Now()
	for gained := began; ; {
		value, err := r(way)
		if err != nil {
			return warmed, err
		}
		if warmed.Rounds++; warmed.Rounds == 1 || row.Lead(value, warmed.Best) > gain {
			warmed.Best, gained = value, time.Now()
		}
		warmed.Level = time.Since(gained) >= w.patience
		behind := leader.Rounds > 0 && time.Since(began) >= w.patience && row.Lead(leader.Best, warmed.Best) > hopeless
		if warmed.Level || behind || time.Since(began) >= w.limit {
			return warmed, nil
		}
	}
}
