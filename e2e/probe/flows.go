package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// A Plan is rounds of orders. Those of a round are steps that run side by side.
type Plan [][]Order

// The flows.
var (
	Rounds = task.Flow("rounds", rounds)
	Nested = task.Flow("nested", func(ctx context.Context, p Plan) ([]Seen, error) { return task.Run(ctx, Rounds, p) })

	// Endless is within itself.
	Endless = task.Flow("endless", func(ctx context.Context, _ struct{}) (int, error) {
		return task.Run(ctx, endless{}, struct{}{})
	})

	// Fickle's first attempt gives up on its step as soon as that has begun.
	Fickle = task.Flow("fickle", func(ctx context.Context, o Order) (Seen, error) {
		if job.Attempt(ctx) > 1 {
			return task.Run(ctx, Do, o)
		}
		ctx, cancel := context.WithCancel(ctx)
		go func() { _ = await(ctx, o.Dir, "job-*"); cancel() }()
		return task.Run(ctx, Do, o)
	})

	// Accrue reads what it overwrites, and from two goroutines in the same way.
	Accrue = task.Flow("accrue", accrue)

	// Twice counts words, and gives those that occur more than once. It also stores the counts.
	Twice = task.FlowRows("twice", func(ctx context.Context, h Hold) (task.Dataset[string], error) {
		counts, err := task.RunRows(ctx, Count, task.Input, task.ToDataset("counts"))
		if err == nil {
			counts, err = task.RunRows(ctx, Recount, task.Sides(counts, task.Input), task.Arg(h))
		}
		if err != nil {
			return task.Dataset[string]{}, err
		}
		return task.RunRows(ctx, Frequent, counts)
	})
)

type endless struct{}

func (endless) Name() string                  { return "endless" }
func (endless) Types() (in struct{}, out int) { return in, out }

func rounds(ctx context.Context, plan Plan) (all []Seen, _ error) {
	for _, orders := range plan {
		g, ctx := errgroup.WithContext(ctx)
		seen := make([]Seen, len(orders))
		for i, o := range orders {
			g.Go(func() (err error) {
				seen[i], err = task.Run(ctx, Do, o)
				return err
			})
		}
		if err := g.Wait(); err != nil {
			return nil, err
		}
		all = append(all, seen...)
	}
	return all, nil
}

// Copy gives each line.
var Copy = task.Transform("copy", func(_ context.Context, line string, emit func(string)) error { emit(line); return nil })

// accrue adds its input to the dataset "tally" three times, and then carries out an order. It gives the
// dataset's sizes: as each round wrote it, as read before the second round, and as read after the last.
func accrue(ctx context.Context, o Order) (sizes []int, _ error) {
	size := func(opts ...task.StepOption) int {
		rows, err := task.RunRows(ctx, Copy, opts...)
		lines, unread := rows.Collect(ctx)
		if err != nil || unread != nil {
			return -1
		}
		return len(lines)
	}
	stored, sink := task.From("dataset:tally"), task.ToDataset("tally")
	if size(stored, task.ToDataset("former")) < 0 {
		sizes = append(sizes, size(task.Input, sink))
	}
	// The first attempt reads before the other rounds. The next is slow to ask, and they are done at once.
	again, _ := filepath.Glob(filepath.Join(o.Dir, "again"))
	early := make(chan int, 1)
	if again == nil {
		early <- size(stored)
	} else {
		time.AfterFunc(300*time.Millisecond, func() { early <- size(stored) })
	}
	sizes = append(sizes, size(stored, task.Input, sink), size(stored, task.Input, sink))
	late := size(stored)
	sizes = append(sizes, <-early, late)
	_, err := task.Run(ctx, Do, o)
	return sizes, err
}

// Recount joins the output of Count with its input, and fails unless they agree.
var Recount = task.Join("recount", task.By(func(e task.Entry[string, int]) string { return e.Key }), emitWords,
	func(ctx context.Context, word string, counted iter.Seq[task.Entry[string, int]], ones iter.Seq[int], emit func(task.Entry[string, int])) error {
		n, err := sumWords(ctx, word, ones)
		if want := slices.Collect(counted); err == nil && (len(want) != 1 || want[0].Value != n) {
			return fmt.Errorf("%d, but the count is %v", n, want)
		}
		emit(task.Entry[string, int]{Key: word, Value: n})
		return err
	}).With(hold)

// Fussy is a word count whose reducer cannot bear the word "reduce".
var Fussy = task.MapReduce("fussy", emitWords, func(ctx context.Context, word string, counts iter.Seq[int]) (int, error) {
	if word == "reduce" && os.Getenv("CALM") == "" {
		panic("anything but that")
	}
	return task.Sum(ctx, counts)
}).With(hold)

// Scribble counts its first record in the cache "tally", and then fails.
var Scribble = task.Transform("scribble", func(ctx context.Context, _ struct{}, _ func(int)) error {
	tally, err := cache.Open[Counter](ctx, "tally")
	if err == nil {
		_, err = tally.Operate(ctx, "n", []cache.Op{cache.Add("n", 1)})
	}
	return cmp.Or(err, errors.New("enough"))
})

var flowTasks = task.Set{Rounds, Nested, Endless, Fickle, Accrue, Copy, Twice, Recount, Fussy, Scribble}
