// Kmeans moves some centres to the middle of the points that are nearest to each, in twenty rounds.
// Each round reads the points where they live, and only its sums travel.
//
//	gridctl cache load points points.csv --key id
//	gridctl submit ./examples/kmeans kmeans --input cache:points --arg '[{"x":0,"y":0},{"x":5,"y":5}]'
package main

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var (
	Round  = task.MapReduce("round", assign, middle).Combine(Sum.plus).With(centres)
	KMeans = task.Flow("kmeans", kmeans)
)

var Tasks = task.Set{Round, KMeans}

func main() { Tasks.Serve() }

const rounds = 20

func kmeans(ctx context.Context, centres []Point) ([]Point, error) {
	for range rounds {
		moved, err := task.RunRows(ctx, Round, task.Input, task.Arg(centres))
		if err != nil {
			return nil, err
		}
		for centre, err := range moved.All(ctx) {
			if err != nil {
				return nil, err
			}
			centres[centre.Key] = centre.Value
		}
	}
	return centres, nil
}

type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

type Sum struct{ X, Y, N float64 }

func (s Sum) plus(t Sum) Sum { return Sum{s.X + t.X, s.Y + t.Y, s.N + t.N} }

var centres = task.Setup(func(_ context.Context, centres []Point) ([]Point, error) {
	if len(centres) == 0 {
		return nil, job.Fail("usage", errors.New("give the first centres as --arg"))
	}
	return centres, nil
})

func assign(ctx context.Context, p Point, emit func(int, Sum)) error {
	nearest, least := 0, math.Inf(1)
	for i, c := range centres.Get(ctx) {
		if d := (p.X-c.X)*(p.X-c.X) + (p.Y-c.Y)*(p.Y-c.Y); d < least {
			nearest, least = i, d
		}
	}
	emit(nearest, Sum{p.X, p.Y, 1})
	return nil
}

func middle(_ context.Context, _ int, sums iter.Seq[Sum]) (Point, error) {
	var all Sum
	for s := range sums {
		all = all.plus(s)
	}
	return Point{all.X / all.N, all.Y / all.N}, nil
}
