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

// A read is a job that reads input, and where it should run.
type read struct {
	protocol.ReadJob
	placement job.Placement
}

// planReads divides the run's input into jobs, each placed where its records are.
func (r *run) planReads(ctx context.Context) (list protocol.JobList, err error) {
	left, right := r.spec.Input, r.spec.Right
	for i := range left.Spans {
		left.Spans[i].Ordinal = i
	}
	for i := range right.Spans {
		right.Spans[i].Ordinal = len(left.Spans) + i
	}
	lefts, leftPartitions, err := r.planSource(ctx, left)
	if err != nil {
		return list, err
	}
	rights, rightPartitions, err := r.planSource(ctx, right)
	if err != nil {
		return list, err
	}
	for i, read := range slices.Concat(lefts, rights) {
		if read.Right, read.MaxBad = i >= len(lefts), r.spec.Policy.MaxBad; leftPartitions == rightPartitions {
			read.Partitions = leftPartitions
		}
		arg, err := codec.Marshal(read.ReadJob)
		if err != nil {
			return list, err
		}
		list.Args, list.Placements = append(list.Args, arg), append(list.Placements, read.placement)
	}
	return list, nil
}

// planSource also returns how many partitions the source has, if it is one cache alone.
func (r *run) planSource(ctx context.Context, source protocol.Source) (reads []read, partitions int, _ error) {
	reads = r.planSpans(ctx, source.Spans)
	for _, name := range source.Caches {
		scans, info, err := r.planScans(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		if reads = append(reads, scans...); len(source.Spans) == 0 && len(source.Caches) == 1 {
			partitions = info.Partitions()
		}
	}
	return reads, partitions, nil
}

func (r *run) planSpans(ctx context.Context, spans []block.Span) (reads []read) {
	members, _ := r.Roster.Eligible(jobNodes(r.spec)) // with none, the scheduler waits for one
	var holders [][]string
	if !r.Self.Lone && len(spans) > 0 {
		holders = r.Store.Holders(ctx)
	}
	place := func(span block.Span) []string {
		if span.Blob == "" || holders == nil {
			return nil
		}
		return restriction(holders[store.Shard(span.Blob)], members)
	}
	for _, share := range divide(spans, jobCount(block.Size(spans), slots(members), minRounds), place) {
		reads = append(reads, read{protocol.ReadJob{Spans: share.spans}, job.Placement{Nodes: share.nodes}})
	}
	return reads
}

// planScans returns a job for each partition of a cache, in their order.
func (r *run) planScans(ctx context.Context, name string) (reads []read, _ *cacheop.Info, _ error) {
	prefer := r.spec.Policy.Prefer
	reply, err := r.Router.Call(ctx, &cacheop.Call{Locate: &cacheop.Locate{Cache: cacheop.Ref{Name: name}, Prefer: prefer}})
	if err != nil {
		return nil, nil, err
	}
	info := &reply.Caches[0]
	for _, at := range reply.Locations {
		placement, err := r.Router.Place(ctx, job.Placement{Near: &job.Data{Cache: name, Partition: at.Partition}}, prefer)
		if err != nil {
			return nil, nil, err
		}
		reads = append(reads, read{protocol.ReadJob{Cache: &cacheop.Scan{Cache: info.Pinned(), Partition: at.Partition}}, placement})
	}
	return reads, info, nil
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
