package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/plugins"
)

// budget is the memory that a job gets for sorting and merging.
const budget = 96 << 20

// A desk gives jobs what a node would.
type desk struct {
	Request
	conn    *remote.Conn
	recipe  protocol.Recipe
	dir     string
	batches uint64
}

func (d *desk) replay(ctx context.Context, v *plugins.Visitor, c choice) (Result, error) {
	switch {
	case c.stage == mapStage:
		output, err := read[protocol.MapOutput](ctx, d, v, protocol.StepMap, c)
		return Result{Rejects: output.Rejects, Pairs: output.Sorted.Records}, err
	case c.stage == reduceStage:
		return rows(d.reduce(ctx, v, c))
	case d.recipe.Kind == protocol.KindTransform:
		return rows(read[protocol.Part](ctx, d, v, protocol.StepTransform, c))
	}
	value, err := run[codec.Raw](ctx, d, v, protocol.StepJob, c, d.recipe.Jobs[c.index])
	return Result{Single: true, Rows: codec.Blocks(value)}, err
}

func rows(part protocol.Part, err error) (Result, error) {
	return Result{Rejects: part.Rejects, Rows: block.Files(part.Spans)}, err
}

func (d *desk) reduce(ctx context.Context, v *plugins.Visitor, c choice) (part protocol.Part, err error) {
	j := protocol.ReduceJob{Range: d.recipe.Ranges[c.index]}
	for _, m := range protocol.Mappers(c.index, len(d.recipe.Jobs), d.recipe.Paired) {
		output, err := read[protocol.MapOutput](ctx, d, v, protocol.StepMap, choice{mapStage, m})
		if err != nil {
			return part, err
		}
		extents, err := output.MapFile().Locate(j.Range)
		if err != nil {
			return part, err
		}
		j.Extents = append(j.Extents, extents...)
	}
	if j.Desk, err = d.clear(); err != nil {
		return part, err
	}
	return run[protocol.Part](ctx, d, v, protocol.StepReduce, c, j)
}

// clear returns a fresh place for a job's files.
func (d *desk) clear() (protocol.Desk, error) {
	temp, err := os.MkdirTemp(d.dir, "job")
	return protocol.Desk{Output: temp + ".out", Temp: temp, Budget: budget}, err
}

// read runs a job that reads records.
func read[Out any](ctx context.Context, d *desk, v *plugins.Visitor, s protocol.Step, c choice) (out Out, _ error) {
	j, err := codec.Unmarshal[protocol.ReadJob](d.recipe.Jobs[c.index])
	if err == nil {
		j.Desk, err = d.clear()
	}
	if err != nil {
		return out, err
	}
	defer os.RemoveAll(j.Desk.Temp) //nolint:errcheck // it goes with the desk otherwise
	if err := d.conn.Store.Localize(ctx, j.Spans, filepath.Join(j.Desk.Temp, "input")); errors.Is(err, store.ErrGone) {
		return out, fmt.Errorf("%w (files that were sent stay a day, for the last %d runs that did not succeed)", err, store.HeldRuns)
	} else if err != nil {
		return out, err
	}
	return run[Out](ctx, d, v, s, c, j)
}

func run[Out, In any](ctx context.Context, d *desk, v *plugins.Visitor, s protocol.Step, c choice, in In) (out Out, _ error) {
	arg, err := codec.Marshal(in)
	if err != nil {
		return out, err
	}
	d.batches++
	batch := &protocol.Batch{ID: d.batches, Work: d.recipe.Work, Step: s, Jobs: []protocol.Job{{Index: c.index, Attempt: 1, Arg: arg}}}
	batch.Work.JobTimeout = 0 // a person may take longer
	result, err := v.Run(ctx, batch, link{d})
	if err != nil {
		return out, err
	}
	if result.Err != nil {
		result.Err.Job = c.String()
		return out, result.Err
	}
	return codec.Unmarshal[Out](result.Value)
}

// A link is the [step.Link] of a job that is replayed.
type link struct{ *desk }

func (l link) Log(line protocol.LogLine) {
	line.Node = plugins.ReplayNode.Name
	l.Request.Log(line)
}

func (l link) Ask(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	switch {
	case q.Cache == nil: // a checkpoint is for a next attempt, and there is none
		return protocol.Answer{Nodes: cluster.Nodes(l.conn.Members())}, nil
	case q.Cache.Writes() && !l.AllowWrites:
		return protocol.Answer{}, errors.New("a replay writes to no cache unless it is given --allow-writes")
	}
	reply, err := l.conn.Router.Call(ctx, q.Cache)
	reply.Failure = cacheop.AsFailure(err, cacheop.Invalid)
	return protocol.Answer{Cache: &reply}, nil
}
