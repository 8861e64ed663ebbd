package coordinator

import (
	"context"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
)

// maxReduceRounds bounds the reducers, each of which must look into every map output.
const maxReduceRounds = 32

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
	return r.joinParts(len(jobs.Args), r.ledger.result)
}

// A keyedRun holds the latest result of each mapper and reducer. Either may be replaced until the
// run ends, so counters are added up only then.
type keyedRun struct {
	*run
	mapped  []mapped
	reduced []protocol.Result
}

type mapped struct {
	node     string
	output   protocol.MapOutput
	counters map[string]int64
}

// runKeyed maps, then reduces ranges of keys. Map output is sorted but not partitioned, so the
// ranges can be chosen afterwards, to be even; and the reducers' rows, joined, are in key order.
func (r *run) runKeyed(ctx context.Context) (protocol.Outcome, error) {
	reads, err := r.planReads(ctx)
	if err != nil {
		return protocol.Outcome{}, err
	}
	k := &keyedRun{run: r, mapped: make([]mapped, len(reads.Args))}
	mapStage := func() (dispatch.Stage, error) {
		return dispatch.Stage{Name: "mapper", Step: protocol.StepMap, Jobs: reads, Local: true, Accept: k.acceptMapped}, nil
	}
	err = r.Dispatcher.Run(ctx, r.jobPlan(mapStage, k.reduceStage))
	for _, m := range k.mapped {
		r.count(m.counters)
	}
	for _, result := range k.reduced {
		r.count(result.Counters)
	}
	if err != nil {
		return protocol.Outcome{}, err
	}
	return r.joinParts(len(k.reduced), func(i int) (codec.Raw, error) { return k.reduced[i].Value, nil })
}

func (k *keyedRun) acceptMapped(node string, result protocol.Result) error {
	output, err := codec.Unmarshal[protocol.MapOutput](result.Value)
	k.mapped[result.Index] = mapped{node, output, result.Counters}
	return err
}

func (k *keyedRun) reduceStage() (dispatch.Stage, error) {
	files := map[string][]protocol.MapFile{}
	var sorted []shuffle.Output
	for _, m := range k.mapped {
		if m.output.Sorted.Records > 0 {
			files[m.node] = append(files[m.node], protocol.MapFile{File: m.output.File, Runs: m.output.Sorted.Runs})
			sorted = append(sorted, m.output.Sorted)
		}
	}
	stage := dispatch.Stage{Name: "reducer", Step: protocol.StepReduce, Accept: func(_ string, result protocol.Result) error {
		k.reduced[result.Index] = result
		return nil
	}}
	for _, keys := range k.ranges(sorted) {
		arg, err := codec.Marshal(protocol.ReduceJob{Range: keys, Files: files})
		if err != nil {
			return stage, err
		}
		stage.Jobs.Args = append(stage.Jobs.Args, arg)
	}
	k.reduced = make([]protocol.Result, len(stage.Jobs.Args))
	return stage, nil
}

func (k *keyedRun) ranges(sorted []shuffle.Output) (ranges []shuffle.Range) {
	if len(sorted) == 0 {
		return nil
	}
	var bytes int64
	for _, output := range sorted {
		bytes += output.Bytes
	}
	members, _ := k.Roster.Eligible(jobNodes(k.spec)) // with none, the scheduler waits for one
	reducers := min(jobCount(bytes, slots(members), 1), slots(members)*maxReduceRounds)
	var lo []byte
	for _, hi := range append(shuffle.Splitters(sorted, reducers), nil) {
		ranges, lo = append(ranges, shuffle.Range{Lo: lo, Hi: hi}), hi
	}
	return ranges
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
	}
	return outcome, nil
}
