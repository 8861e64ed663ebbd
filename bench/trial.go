package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/grid/grid/bench/results"
)

// A contest is a workload that Grid and some peers all go through.
type contest struct {
	name  string
	setup setup
	peers []string
	rows  []results.Row
	run   func(context.Context, *trial) error
}

func (c contest) admits(s system) bool {
	return s.name == results.Grid || slices.Contains(c.peers, s.name)
}

// A trial is workloads on one started system.
type trial struct {
	*lab
	driver
	system string
}

// hold runs the contests setup by setup, and each setup on one system after the other, so that a
// figure's rounds on the systems lie minutes apart at most. Failures go into the results.
func (l *lab) hold(ctx context.Context, contests []contest, systems []system) {
	for _, c := range contests {
		for _, s := range systems {
			if c.admits(s) {
				l.enter(c, s, nil)
			}
		}
	}
	for _, shared := range []setup{cold, idle, files, inMemory, onDisk} {
		for _, s := range systems {
			left := slices.DeleteFunc(slices.Clone(contests), func(c contest) bool { return c.setup != shared || !c.admits(s) })
			for len(left) > 0 && ctx.Err() == nil {
				left = l.share(ctx, s, left)
			}
		}
	}
}

// share runs contests on one start of a system until one fails, and returns those after it.
func (l *lab) share(ctx context.Context, s system, contests []contest) (left []contest) {
	done := 0
	err := l.try(ctx, s, contests[0].setup, func(t *trial) error {
		for ; done < len(contests); done++ {
			if err := contests[done].run(ctx, t); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil || ctx.Err() != nil {
		return nil
	}
	l.fail(fmt.Errorf("%s on %s: %w", contests[done].name, s.name, err))
	l.enter(contests[done], s, err)
	return contests[done+1:]
}

// enter lists a system under a contest's rows, and gives any error as the reason for those that have no outcome.
func (l *lab) enter(c contest, s system, err error) {
	for _, row := range c.rows {
		if series := l.results.Series(row, s.name); err != nil && series.Error == "" && len(series.Values) == 0 {
			series.Error = err.Error()
		}
	}
	l.save()
}

// try starts a system for the duration of use.
func (l *lab) try(ctx context.Context, s system, setup setup, use func(*trial) error) error {
	d, err := s.start(ctx, setup)
	if err != nil {
		return err
	}
	defer d.stop()
	return use(&trial{l, d, s.name})
}

func (t *trial) do(ctx context.Context, r request) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return t.driver.do(ctx, r)
}

// ask makes a request whose answer is known.
func (t *trial) ask(ctx context.Context, r request, want any) (seconds float64, err error) {
	reply, err := t.do(ctx, r)
	return reply.took.Seconds(), expect(reply.answer, fmt.Sprint(want), err)
}

// tell makes a request that has no answer.
func (t *trial) tell(ctx context.Context, r request) error {
	_, err := t.do(ctx, r)
	return err
}

// measure warms the system in each way that it has for an op, and takes the rounds in the fastest.
func (t *trial) measure(ctx context.Context, row results.Row, o op, r round) error {
	var taken results.Series
	ways, err := t.do(ctx, request{op: opWays, text: string(o)})
	if err == nil {
		taken, err = schedule{3 * t.span, t.warm, t.rounds}.run(row, strings.Split(ways.answer, ","), r)
	}
	return t.conclude(ctx, row, taken, err)
}

// take takes the rounds with no warm-up.
func (t *trial) take(ctx context.Context, row results.Row, round func() (float64, error)) error {
	values, err := collect(t.rounds, round)
	return t.conclude(ctx, row, results.Series{Values: values}, err)
}

// conclude saves a row's outcome. One that was interrupted has none.
func (t *trial) conclude(ctx context.Context, row results.Row, taken results.Series, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if taken.System = t.system; err != nil {
		taken.Error = err.Error()
	}
	*t.results.Series(row, t.system) = taken
	t.save()
	fmt.Fprintf(os.Stderr, "%-10s %s, %s: %s\n", t.system, row.Name, row.Unit, &taken)
	return err
}

var errWrong = errors.New("wrong answer")

func expect[T comparable](got, want T, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("%w: got %v, want %v", errWrong, got, want)
	}
	return err
}
