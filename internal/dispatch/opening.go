package dispatch

import (
	"context"
	"time"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/scheduler"
)

// Most calls are one job, which soon succeeds on the obvious node. Setting up a scheduler would take
// much of such a call's time in the client, so the session makes the opening move by itself.
// At any other news, the scheduler is led to make the same move, and takes over.

// firstBatch is the id that a new scheduler gives first.
const firstBatch scheduler.BatchID = 1

// open reports whether the session is over without a scheduler. If not, it has one.
func (s *session) open(ctx context.Context) (finished bool, err error) {
	members, changed := s.roster.Members()
	node := s.obviousNode(members)
	if node == nil || ctx.Err() != nil {
		s.setUp()
		s.refreshNodes()
		return false, s.begin()
	}
	s.sendBatch(ctx, s.plan.only, scheduler.Batch{ID: firstBatch, Node: node.ID, Jobs: []scheduler.Attempt{{Number: 1}}})
	timer := time.NewTimer(tickEvery)
	defer timer.Stop()
	var news event
	select {
	case news = <-s.inbox:
		if result, ok := plainSuccess(news.update); ok {
			return true, s.plan.only.Accept(node.ID, result)
		}
	case <-ctx.Done():
	case <-changed:
	case <-timer.C:
	}

	s.setUp()
	s.scheduler.SetNodes([]scheduler.Node{{ID: node.ID, Name: node.Name, Slots: node.Slots}})
	if err := s.begin(); err != nil {
		return false, err
	}
	s.scheduler.Decide(time.Now())
	s.out[firstBatch], s.nodes[node.ID] = node.ID, true
	return false, s.handle(news)
}

// obviousNode returns nil unless the plan is a call of one job, and a scheduler would have nothing to weigh.
func (s *session) obviousNode(members []cluster.Member) (node *cluster.Member) {
	only := s.plan.only
	if only == nil || s.plan.Work.Lane != protocol.LaneCall || len(only.Jobs.Args) != 1 || len(members) == 0 {
		return nil
	}
	if places := only.Jobs.Placements; len(places) == 0 {
		node = &members[s.serial%uint64(len(members))]
	} else if places[0].InOrder && len(places[0].Nodes) > 0 {
		node, _ = s.roster.Find(places[0].Nodes[0])
	}
	if node == nil || node.Draining || !s.plan.Nodes.Allows(*node) {
		return nil
	}
	return node
}

func plainSuccess(u *protocol.Update) (protocol.Result, bool) {
	if u == nil || len(u.Log) > 0 || u.Report == nil || u.Report.Phase != protocol.Finished || len(u.Report.Results) != 1 {
		return protocol.Result{}, false
	}
	return u.Report.Results[0], u.Report.Results[0].Err == nil
}
