package coordinator

import (
	"cmp"
	"context"
	"slices"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

// maxReduceRounds bounds the reducers, each of which must look into every map output.
const maxReduceRounds = 32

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
	outcome, err := r.gatherRows(ctx, len(book.reduced), func(i int) (codec.Raw, error) { return book.reduced[i].Value, nil })
	if err != nil {
		return outcome, err
	}
	outputs, err := book.outputs()
	outcome.Rejects = rejectsOf(outputs)
	return outcome, err
}

func (r *run) mapStage() (dispatch.Stage, error) {
	book := &r.shuffle
	stage := dispatch.Stage{Name: "mapper", Step: protocol.StepMap, Jobs: *book.reads, Done: finished(book.mapped), Local: true}
	for _, j := range stage.Done {
		stage.Holders = append(stage.Holders, book.holders[j])
	}
	stage.Accept = func(node string, result protocol.Result) error {
		book.note(store.JournalEntry{Results: []protocol.Result{result}, Holders: []string{node}})
		return r.checkRejects(book.badRecords(), result)
	}
	return stage, nil
}

func (r *run) reduceStage() (dispatch.Stage, error) {
	book := &r.shuffle
	outputs, err := book.outputs()
	rejects := rejectsOf(outputs)
	if err := cmp.Or(err, rejects.Within(r.spec.Policy.MaxBad)); err != nil {
		return dispatch.Stage{}, err
	}
	if book.ranges == nil {
		if ranges := r.ranges(outputs); len(ranges) > 0 {
			book.note(store.JournalEntry{Ranges: ranges})
		}
	}
	stage := dispatch.Stage{Name: "reducer", Step: protocol.StepReduce, Done: finished(book.reduced)}
	stage.Accept = func(_ string, result protocol.Result) error {
		book.note(store.JournalEntry{Results: []protocol.Result{result}})
		return nil
	}
	stage.Jobs, err = r.reducers(outputs)
	return stage, err
}

func (r *run) reducers(outputs []protocol.MapOutput) (jobs protocol.JobList, err error) {
	book, inPairs := &r.shuffle, paired(outputs)
	for i, keys := range book.ranges {
		j := protocol.ReduceJob{Range: keys, Files: map[string][]protocol.MapFile{}}
		mappers := protocol.Mappers(i, len(outputs), inPairs)
		for _, m := range mappers {
			if node := book.holders[m]; outputs[m].Sorted.Records > 0 {
				j.Files[node] = append(j.Files[node], outputs[m].MapFile())
			}
		}
		arg, err := codec.Marshal(j)
		if err != nil {
			return jobs, err
		}
		if jobs.Args = append(jobs.Args, arg); inPairs {
			larger := slices.MaxFunc(mappers, func(a, b int) int { return cmp.Compare(outputs[a].Sorted.Bytes, outputs[b].Sorted.Bytes) })
			jobs.Placements = append(jobs.Placements, r.placeOn(book.holders[larger]))
		}
	}
	return jobs, nil
}

func (r *run) placeOn(id string) job.Placement {
	members, _ := r.Roster.Members()
	if i := slices.IndexFunc(members, func(m cluster.Member) bool { return m.ID == id }); i >= 0 {
		return job.Placement{Nodes: []string{members[i].Name}}
	}
	return job.Placement{}
}

// paired reports whether the mappers have read two caches that are collocated on the join's key.
// Each partition is then joined by itself, where its map output is.
func paired(outputs []protocol.MapOutput) bool {
	return len(outputs) > 0 && !slices.ContainsFunc(outputs, func(o protocol.MapOutput) bool { return !o.Confined })
}

func rejectsOf(outputs []protocol.MapOutput) (all protocol.Rejects) {
	for _, output := range outputs {
		all.Add(output.Rejects)
	}
	return all
}

// ranges returns the keys of each reducer.
func (r *run) ranges(outputs []protocol.MapOutput) (ranges []shuffle.Range) {
	if paired(outputs) {
		return make([]shuffle.Range, len(outputs)/2)
	}
	var sorted []shuffle.Output
	var bytes int64
	for _, output := range outputs {
		if output.Sorted.Records > 0 {
			sorted, bytes = append(sorted, output.Sorted), bytes+output.Sorted.Bytes
		}
	}
	if len(sorted) == 0 {
		return nil
	}
	members, _ := r.Roster.Eligible(jobNodes(r.spec)) // with none, the scheduler waits for one
	reducers := min(jobCount(bytes, slots(members), 1), slots(members)*maxReduceRounds)
	var lo []byte
	for _, hi := range append(shuffle.Splitters(sorted, reducers), nil) {
		ranges, lo = append(ranges, shuffle.Range{Lo: lo, Hi: hi}), hi
	}
	return ranges
}
