package coordinator

import (
	"context"
	"slices"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/store"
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

// runKeyed maps, then reduces ranges of keys. Map output is sorted but not partitioned, so the
// ranges can be chosen afterwards, to be even; and the reducers' rows, joined, are in key order.
func (r *run) runKeyed(ctx context.Context) (protocol.Outcome, error) {
	book := &r.shuffle
	if book.reads == nil {
		reads, err := r.planReads(ctx)
		if err != nil {
			return protocol.Outcome{}, err
		}
		book.note(store.JournalEntry{Jobs: &reads})
	}
	err := r.Dispatcher.Run(ctx, r.jobPlan(r.mapStage, r.reduceStage))
	for _, result := range slices.Concat(book.mapped, book.reduced) { // until now, any could be replaced
		r.count(result.Counters)
	}
	if err != nil {
		return protocol.Outcome{}, err
	}
	return r.joinParts(len(book.reduced), func(i int) (codec.Raw, error) { return book.reduced[i].Value, nil })
}

func (r *run) mapStage() (dispatch.Stage, error) {
	book := &r.shuffle
	stage := dispatch.Stage{Name: "mapper", Step: protocol.StepMap, Jobs: *book.reads, Done: finished(book.mapped), Local: true}
	for _, j := range stage.Done {
		stage.Holders = append(stage.Holders, book.holders[j])
	}
	stage.Accept = func(node string, result protocol.Result) error {
		book.note(store.JournalEntry{Results: []protocol.Result{result}, Holders: []string{node}})
		return nil
	}
	return stage, nil
}

func (r *run) reduceStage() (dispatch.Stage, error) {
	book := &r.shuffle
	files, sorted, err := book.mapOutput()
	if err != nil {
		return dispatch.Stage{}, err
	}
	if book.ranges == nil && len(sorted) > 0 {
		book.note(store.JournalEntry{Ranges: r.ranges(sorted)})
	}
	stage := dispatch.Stage{Name: "reducer", Step: protocol.StepReduce, Done: finished(book.reduced)}
	stage.Accept = func(_ string, result protocol.Result) error {
		book.note(store.JournalEntry{Results: []protocol.Result{result}})
		return nil
	}
	for _, keys := range book.ranges {
		arg, err := codec.Marshal(protocol.ReduceJob{Range: keys, Files: files})
		if err != nil {
			return stage, err
		}
		stage.Jobs.Args = append(stage.Jobs.Args, arg)
	}
	return stage, nil
}

// mapOutput returns the files that are not empty, by the id of their node, and what is in them.
func (s *shuffleState) mapOutput() (files map[string][]protocol.MapFile, sorted []shuffle.Output, err error) {
	files = map[string][]protocol.MapFile{}
	for j, result := range s.mapped {
		output, err := codec.Unmarshal[protocol.MapOutput](result.Value)
		if err != nil {
			return nil, nil, err
		}
		if node := s.holders[j]; output.Sorted.Records > 0 {
			files[node] = append(files[node], protocol.MapFile{File: output.File, Runs: output.Sorted.Runs})
			sorted = append(sorted, output.Sorted)
		}
	}
	return files, sorted, nil
}

func (r *run) ranges(sorted []shuffle.Output) (ranges []shuffle.Range) {
	var bytes int64
	for _, output := range sorted {
		bytes += output.Bytes
	}
	members, _ := r.Roster.Eligible(jobNodes(r.spec)) // with none, the scheduler waits for one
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
