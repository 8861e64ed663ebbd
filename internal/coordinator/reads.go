package coordinator

import (
	"context"
	"slices"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

const (
	// jobBytes is the most input that a job should get. Larger jobs combine better; smaller ones
	// lose less to a failure and leave less of a tail.
	jobBytes = 64 << 20

	minRounds = 2
)

// planReads divides the run's input into jobs, each placed where its blocks are.
func (r *run) planReads(ctx context.Context) (protocol.JobList, error) {
	members, _ := r.Roster.Eligible(jobNodes(r.spec)) // with none, the scheduler waits for one
	var holders [][]string
	if !r.Self.Lone && len(r.spec.Input) > 0 {
		holders = r.Store.Holders(ctx)
	}
	place := func(span block.Span) []string {
		if span.Blob == "" || holders == nil {
			return nil
		}
		return restriction(holders[store.Shard(span.Blob)], members)
	}

	for i := range r.spec.Input {
		r.spec.Input[i].Ordinal = i
	}
	var list protocol.JobList
	for _, share := range divide(r.spec.Input, jobCount(block.Size(r.spec.Input), slots(members), minRounds), place) {
		arg, err := codec.Marshal(protocol.ReadJob{Spans: share.spans})
		if err != nil {
			return list, err
		}
		list.Args, list.Placements = append(list.Args, arg), append(list.Placements, job.Placement{Nodes: share.nodes})
	}
	for _, name := range r.spec.Caches {
		if err := r.planScans(ctx, name, &list); err != nil {
			return list, err
		}
	}
	return list, nil
}

// planScans adds a job for each partition of a cache.
func (r *run) planScans(ctx context.Context, name string, list *protocol.JobList) error {
	prefer := r.spec.Policy.Prefer
	reply, err := r.Router.Call(ctx, &cacheop.Call{Locate: &cacheop.Locate{Cache: cacheop.Ref{Name: name}, Prefer: prefer}})
	if err != nil {
		return err
	}
	for _, at := range reply.Locations {
		arg, err := codec.Marshal(protocol.ReadJob{Cache: &cacheop.Scan{Cache: reply.Caches[0].Pinned(), Partition: at.Partition}})
		if err != nil {
			return err
		}
		placement, err := r.Router.Place(ctx, job.OnPartition(name, at.Partition, arg).Placement, prefer)
		if err != nil {
			return err
		}
		list.Args, list.Placements = append(list.Args, arg), append(list.Placements, placement)
	}
	return nil
}

// restriction returns the holders, or nil if every member is one.
func restriction(holders []string, members []cluster.Member) []string {
	if !slices.ContainsFunc(members, func(m cluster.Member) bool { return !slices.Contains(holders, m.Name) }) {
		return nil
	}
	return slices.Sorted(slices.Values(holders))
}

func slots(members []cluster.Member) (n int) {
	for _, m := range members {
		n += m.Slots
	}
	return max(n, 1)
}

// jobCount is a whole number of rounds over the slots, so that none idles through the last.
func jobCount(bytes int64, slots, leastRounds int) int {
	perRound := int64(slots) * jobBytes
	return slots * max(leastRounds, int((bytes+perRound-1)/perRound))
}

// A share is the input of one job.
type share struct {
	spans []block.Span
	nodes []string
}

// divide cuts the input into about n shares of equal size, keeping its order.
// A share ends early where the next span lies on other nodes.
func divide(input []block.Span, n int, place func(block.Span) []string) []share {
	var shares []share
	total, passed, slice := block.Size(input), int64(0), int64(-1)
	for _, span := range input {
		nodes, open := place(span), false
		for i, b := range span.Blocks {
			at := (passed + int64(b.Size)/2) * int64(n) / max(total, 1)
			if passed += int64(b.Size); at != slice || !slices.Equal(nodes, shares[len(shares)-1].nodes) {
				shares, slice, open = append(shares, share{nodes: nodes}), at, false
			}
			last := &shares[len(shares)-1]
			if !open {
				part := span
				part.Blocks, open = span.Blocks[i:i], true
				last.spans = append(last.spans, part)
			}
			blocks := &last.spans[len(last.spans)-1].Blocks
			*blocks = (*blocks)[:len(*blocks)+1]
		}
	}
	return shares
}
