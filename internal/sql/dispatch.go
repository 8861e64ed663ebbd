package sql

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/router"
	"github.com/grid/grid/job"
)

// fragments are the jobs of one stage.
type fragments struct {
	list  []*fragment
	nodes [][]string // for each: its node, and those that should stand in for it
}

// share has give add a cache's partitions to the fragments of the nodes that should read them.
// With no partitions, the local node is given none.
func (fs *fragments) share(r *router.Router, cache *catalog.Cache, partitions []int, prefer string, give func(*fragment, []int)) error {
	shares := map[int][]int{}
	if len(partitions) == 0 {
		shares[fs.on([]string{r.Local()})] = nil
	}
	for _, partition := range partitions {
		nodes, err := r.Readers(cache, partition, prefer)
		if err != nil {
			return err
		}
		at := fs.on(nodes)
		shares[at] = append(shares[at], partition)
	}
	for at, own := range shares {
		give(fs.list[at], own)
	}
	return nil
}

// on returns the fragment of the first of some nodes.
func (fs *fragments) on(nodes []string) int {
	at := slices.IndexFunc(fs.nodes, func(others []string) bool { return others[0] == nodes[0] })
	if at < 0 {
		at, fs.list, fs.nodes = len(fs.list), append(fs.list, &fragment{}), append(fs.nodes, nodes)
	}
	return at
}

// dispatch runs fragments, and hands over one outcome for each. Those of other nodes are jobs.
// This node's own needs no failover, since the query would not outlive it.
func (s *Service) dispatch(ctx context.Context, jobs *fragments, pinned bool, accept func(*outcome) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var mu sync.Mutex
	take := func(o *outcome) error {
		if o.Failure != nil {
			return o.Failure
		}
		mu.Lock()
		defer mu.Unlock()
		return accept(o)
	}
	stage, own, err := s.stageOf(jobs, pinned)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	runOwn := func() {
		err := take(s.runFragment(ctx, own))
		if done <- err; err != nil {
			cancel(err)
		}
	}
	if own == nil {
		done <- nil
	} else if !s.crew.Go(runOwn) {
		return errStopping
	}
	if err = s.runStage(ctx, stage, take); err != nil {
		cancel(err)
	}
	return cmp.Or(err, <-done)
}

func (s *Service) stageOf(jobs *fragments, pinned bool) (stage dispatch.Stage, own *fragment, err error) {
	stage = dispatch.Stage{Name: "fragment", Step: protocol.StepSQL}
	for i, f := range jobs.list {
		if jobs.nodes[i][0] == s.Self.Name {
			own = f
			continue
		}
		arg, err := codec.Marshal(f)
		if err != nil {
			return stage, nil, err
		}
		stage.Jobs.Args = append(stage.Jobs.Args, arg)
		stage.Jobs.Placements = append(stage.Jobs.Placements, job.Placement{Nodes: jobs.nodes[i], InOrder: true, Pinned: pinned})
	}
	return stage, own, nil
}

func (s *Service) runStage(ctx context.Context, stage dispatch.Stage, take func(*outcome) error) error {
	if len(stage.Jobs.Args) == 0 {
		return nil
	}
	stage.Accept = func(_ string, result protocol.Result) error {
		o, err := codec.Unmarshal[outcome](result.Value)
		if err != nil {
			return err
		}
		return take(&o)
	}
	work := protocol.Work{Call: ident.New(), Lane: protocol.LaneCall}
	return s.Dispatcher.RunStage(ctx, dispatch.Plan{Work: work, Nodes: cluster.Filter{Keepers: true}, Retries: protocol.DefaultRetries}, stage)
}
