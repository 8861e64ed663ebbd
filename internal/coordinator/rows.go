package coordinator

import (
	"cmp"
	"context"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
)

func (r *run) runTransform(ctx context.Context) (protocol.Outcome, error) {
	if !r.ledger.listed() {
		jobs, err := r.planReads(ctx)
		if err != nil {
			return protocol.Outcome{}, err
		}
		r.ledger.list(jobs, nil)
	}
	if err := r.runListed(ctx, "job", protocol.StepTransform); err != nil {
		return protocol.Outcome{}, err
	}
	jobs, _ := r.ledger.state()
	return r.gatherRows(ctx, len(jobs.Args), r.ledger.result)
}

// gatherRows returns the rows of all jobs or, for a task that wants no more, the best of them.
func (r *run) gatherRows(ctx context.Context, parts int, value func(int) (codec.Raw, error)) (protocol.Outcome, error) {
	all, err := r.joinParts(parts, value)
	if err != nil || !r.spec.Task.Top || len(all.Spans) < 2 {
		return all, err
	}
	arg, err := codec.Marshal(protocol.ReadJob{Spans: all.Spans})
	if err != nil {
		return all, err
	}
	plan := r.jobPlan()
	plan.Progress = nil // it is too short to be a stage
	result, err := r.Dispatcher.One(ctx, plan, "top", protocol.StepTop, arg)
	if err != nil {
		return all, err
	}
	best, err := r.joinParts(1, func(int) (codec.Raw, error) { return result.Value, nil })
	best.Rejects = all.Rejects
	return best, err
}

// joinParts puts the jobs' rows one after the other, and numbers them through.
func (r *run) joinParts(parts int, value func(int) (codec.Raw, error)) (outcome protocol.Outcome, err error) {
	var rows int64
	for i := range parts {
		raw, err := value(i)
		if err != nil {
			return outcome, err
		}
		part, err := codec.Unmarshal[protocol.Part](raw)
		if err != nil {
			return outcome, err
		}
		for _, span := range part.Spans {
			span.Source = r.outputName()
			for b := range span.Blocks {
				span.Blocks[b].Line += rows
			}
			outcome.Spans = append(outcome.Spans, span)
		}
		rows += part.Rows
		outcome.Rejects.Add(part.Rejects)
	}
	return outcome, outcome.Rejects.Within(r.spec.Policy.MaxBad)
}

// checkRejects ends a run early, once its jobs have passed over too many records between them.
func (r *run) checkRejects(count int64, latest protocol.Result) error {
	if count <= r.spec.Policy.MaxBad || latest.Counters[protocol.BadRecords] == 0 {
		return nil
	}
	value, err := codec.Unmarshal[struct {
		Rejects protocol.Rejects `json:"rejects"`
	}](latest.Value)
	value.Rejects.Count = count
	return cmp.Or(err, value.Rejects.Within(r.spec.Policy.MaxBad))
}
