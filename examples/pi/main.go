// Pi estimates π from the share of random points in a square that fall inside its circle.
// The argument is the number of points. Each job has its own seed, so the result is repeatable.
//
//	gridctl submit ./examples/pi --arg 1e9
package main

import (
	"cmp"
	"context"
	"iter"
	"math/rand/v2"

	"github.com/grid/grid/task"
)

const (
	defaultPoints = 100_000_000
	pointsPerJob  = 1_000_000
)

var Pi = task.Split("pi", split, throw, estimate)

var Tasks = task.Set{Pi}

func main() { Tasks.Serve() }

type Round struct{ Seed, Points uint64 }

type Score struct{ Inside, Points uint64 }

func split(_ context.Context, points uint64) ([]Round, error) {
	points = cmp.Or(points, defaultPoints)
	each := max(pointsPerJob, points/100_000)
	var rounds []Round
	for left := points; left > 0; left -= min(left, each) {
		rounds = append(rounds, Round{Seed: left, Points: min(left, each)})
	}
	return rounds, nil
}

func throw(_ context.Context, round Round) (Score, error) {
	random := rand.New(rand.NewPCG(round.Seed, 0))
	score := Score{Points: round.Points}
	for range round.Points {
		if x, y := random.Float64(), random.Float64(); x*x+y*y < 1 {
			score.Inside++
		}
	}
	return score, nil
}

func estimate(_ context.Context, scores iter.Seq[Score]) (float64, error) {
	var total Score
	for score := range scores {
		total.Inside += score.Inside
		total.Points += score.Points
	}
	return 4 * float64(total.Inside) / float64(total.Points), nil
}
