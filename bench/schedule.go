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

// A schedule says how often some work is repeated.
type schedule struct {
	patience time.Duration // a system is level after this long without a gain
	limit    time.Duration // of each way's warm-up
	rounds   int
}

// run warms each way, and then takes the rounds in the fastest. If those are better than any of the
// warm-up, the system had only paused on its way up: they count as warm-up, and are taken again.
func (s schedule) run(row results.Row, ways []string, r round) (taken results.Series, err error) {
	taken.WarmUps = make([]results.WarmUp, len(ways))
	leader := &taken.WarmUps[0]
	for i, way := range ways {
		warmed := &taken.WarmUps[i]
		if *warmed, err = s.warm(row, way, *leader, r); err != nil {
			return taken, err
		}
		if row.Lead(warmed.Best, leader.Best) > 1 {
			leader = warmed
		}
	}
	for taken.Way = leader.Way; ; {
		began := time.Now()
		if taken.Values, err = collect(s.rounds, func() (float64, error) { return r(taken.Way) }); err != nil {
			return taken, err
		}
		median := results.SpreadOf(taken.Values).Median
		if row.Lead(median, leader.Best) <= gain {
			return taken, nil
		}
		if leader.Level = leader.Seconds < s.limit.Seconds(); !leader.Level {
			return taken, nil
		}
		leader.Best, leader.Rounds, leader.Seconds = median, leader.Rounds+s.rounds, leader.Seconds+time.Since(began).Seconds()
	}
}

func (s schedule) warm(row results.Row, way string, leader results.WarmUp, r round) (results.WarmUp, error) {
	warmed, began := results.WarmUp{Way: way}, time.Now()
	for gained := began; ; {
		value, err := r(way)
		if err != nil {
			return warmed, err
		}
		if warmed.Rounds++; warmed.Rounds == 1 || row.Lead(value, warmed.Best) > gain {
			warmed.Best, gained = value, time.Now()
		}
		spent := time.Since(began)
		warmed.Seconds, warmed.Level = spent.Seconds(), time.Since(gained) >= s.patience
		behind := leader.Rounds > 0 && spent >= s.patience && row.Lead(leader.Best, warmed.Best) > hopeless
		if warmed.Level || behind || spent >= s.limit {
			return warmed, nil
		}
	}
}

func collect(rounds int, round func() (float64, error)) (values []float64, err error) {
	values = make([]float64, rounds)
	for i := range values {
		if values[i], err = round(); err != nil {
			return nil, err
		}
	}
	return values, nil
}
