// Package replay runs one job of a run again, on the user's machine and with the job's own input.
//
// It stands in for a node: the task process is the plugin as it is, on the frames that a node would
// use. Map output is not kept, so a reducer's is made again first. Nothing on the cluster changes
// unless the user allows writes.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
	"github.com/grid/grid/plugins"
)

// A Request says which job to replay, and how.
type Request struct {
	Run string

	// Stage and Job are by default those of the job that failed the run.
	Stage string
	Job   *int

	Plugin      string   // a file or package folder, in place of the run's own
	Wrapper     []string // a command, such as a debugger's, that takes the plugin's as further arguments
	AllowWrites bool     // to caches
	Log         func(protocol.LogLine)
}

// A Result is what the job gave.
type Result struct {
	Job     string
	Rejects protocol.Rejects // without their spans

	Rows   iter.Seq2[[]byte, error] // nil for a mapper
	Single bool                     // the rows are one value
	Pairs  int64                    // that a mapper left, after combining
}

// Run replays a job, and hands its result to use. If the job fails, the error is a *[job.Error].
func Run(ctx context.Context, conn *remote.Conn, r Request, use func(Result) error) error {
	recipe, chosen, err := choose(ctx, conn, r)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "grid-replay")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // temporary

	d := &desk{Request: r, conn: conn, recipe: recipe, dir: dir}
	var result Result
	err = d.withPlugin(ctx, func(argv []string) error {
		return d.host(ctx, argv, func(ctx context.Context, v *plugins.Visitor) (err error) {
			result, err = d.replay(ctx, v, chosen)
			return err
		})
	})
	if err != nil {
		return err
	}
	result.Job = chosen.String()
	return use(result)
}

// The names of stages.
const (
	jobStage    = "job"
	mapStage    = "mapper"
	reduceStage = "reducer"
)

// A choice is one job of a run.
type choice struct {
	stage string
	index int
}

func (c choice) String() string { return fmt.Sprint(c.stage, " ", c.index) }

func choose(ctx context.Context, conn *remote.Conn, r Request) (recipe protocol.Recipe, c choice, err error) {
	record, err := conn.Store.Run(ctx, r.Run)
	if err != nil {
		return recipe, c, err
	}
	if recipe, err = conn.Store.Recipe(ctx, r.Run); errors.Is(err, store.ErrNotFound) {
		err = noJobs(record.Run)
	}
	if err != nil {
		return recipe, c, err
	}
	sizes, first := map[string]int{jobStage: len(recipe.Jobs)}, jobStage
	if recipe.Kind == protocol.KindKeyed {
		sizes, first = map[string]int{mapStage: len(recipe.Jobs), reduceStage: len(recipe.Ranges)}, mapStage
	}
	failed, blamed := culprit(record.Error)
	if _, known := sizes[failed.stage]; !known {
		failed, blamed = choice{stage: first}, false
	}
	c = choice{cmp.Or(r.Stage, failed.stage), *cmp.Or(r.Job, &failed.index)}
	switch n, known := sizes[c.stage]; {
	case !known:
		err = fmt.Errorf("run %s has no stage %q; name one of: %s", r.Run, c.stage, strings.Join(slices.Sorted(maps.Keys(sizes)), ", "))
	case n == 0:
		err = fmt.Errorf("run %s ended before it had a %s", r.Run, c.stage)
	case r.Job == nil && n > 1 && (!blamed || c.stage != failed.stage), c.index < 0, c.index >= n:
		err = fmt.Errorf("choose a %s of run %s with --job, from 0 to %d", c.stage, r.Run, n-1)
	}
	return recipe, c, err
}

// culprit returns the job that an error names. The only one of its stage has no number.
func culprit(failure *job.Error) (c choice, ok bool) {
	if failure == nil {
		return c, false
	}
	stage, number, _ := strings.Cut(failure.Job, " ")
	index, err := strconv.Atoi(cmp.Or(number, "0"))
	return choice{stage, index}, err == nil
}

func noJobs(run job.Run) error {
	switch {
	case !run.State.Over():
		return fmt.Errorf("run %s is not over; cancel it to replay its jobs", run.ID)
	case run.State == job.RunSucceeded:
		return fmt.Errorf("run %s succeeded, and only runs that failed or were cancelled keep their jobs", run.ID)
	}
	return fmt.Errorf("run %s had no jobs of its own; for a flow, replay one of the steps that gridctl run list --flow shows (%w)", run.ID, run.Error)
}
