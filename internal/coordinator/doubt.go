package coordinator

import (
	"errors"
	"slices"
	"time"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/job"
)

// longestElection is the longest that the store is away while most of its nodes are in touch.
const longestElection = 12 * time.Second

// doubts reports whether a run may have failed only because this node was out of touch with the
// store or with other nodes. Such a run goes on from its journal, under a fresh claim.
func (r *run) doubts(failure error) bool {
	e, fromJob := errors.AsType[*job.Error](failure)
	if fromJob && (e.Kind == job.Canceled || e.Kind == job.Permanent) {
		return false
	}
	failed := time.Now()
	known, _ := r.Roster.Members()
	if store.Unreachable(failure) || r.claim.Confirm(r.Coordinator.ctx) != nil || r.claim.LongestSilence() > longestElection {
		return true
	}
	return fromJob && e.Kind == job.Lost && r.overlooked(known, failed)
}

// overlooked waits to hear from all nodes, and reports whether one that was alive at a time is not
// among those that were known then.
func (r *run) overlooked(known []cluster.Member, then time.Time) bool {
	if r.Self.Lone {
		return false
	}
	// A node that has just missed the others learns only from the store whether it is the one cut off.
	if wait.For(r.Coordinator.ctx, store.ClaimLease) != nil || r.claim.Confirm(r.Coordinator.ctx) != nil ||
		wait.For(r.Coordinator.ctx, settleTime) != nil {
		return true
	}
	members, _ := r.Roster.Members()
	return slices.ContainsFunc(members, func(m cluster.Member) bool {
		return m.Started.Before(then) && !slices.ContainsFunc(known, func(k cluster.Member) bool { return k.ID == m.ID })
	})
}
