package main

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/task/tasktest"
)

// The coordinates are whole, so their sums do not depend on the order of adding.
func TestKMeans(t *testing.T) {
	ctx, caches, random := t.Context(), tasktest.NewCaches(), rand.New(rand.NewPCG(1, 2))
	created := caches.Create(ctx, "points", cache.Config{})
	stored, err := cache.OpenIn[Point](ctx, caches, "points")
	points := make([]Point, 500)
	for i := 0; i < len(points) && err == nil; i++ {
		points[i] = Point{float64(random.IntN(1000)), float64(random.IntN(1000))}
		_, err = stored.Put(ctx, i, points[i])
	}
	if err := errors.Join(created, err); err != nil {
		t.Fatal(err)
	}

	want := slices.Clone(points[:5])
	for range rounds {
		sums := make([]Sum, len(want))
		for _, p := range points {
			nearest := slices.MinFunc(want, func(a, b Point) int { return cmp.Compare(math.Hypot(p.X-a.X, p.Y-a.Y), math.Hypot(p.X-b.X, p.Y-b.Y)) })
			s := &sums[slices.Index(want, nearest)]
			s.X, s.Y, s.N = s.X+p.X, s.Y+p.Y, s.N+1
		}
		for i, s := range sums {
			want[i] = Point{s.X / s.N, s.Y / s.N}
		}
	}

	got, err := tasktest.Run(t, KMeans, points[:5], tasktest.Steps(Tasks), tasktest.Caches(caches), tasktest.FlowInput(tasktest.Cache("points")))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
