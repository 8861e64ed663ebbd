package node

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

// namesakeTimeout outlasts the leases of a namesake that does not answer.
const namesakeTimeout = 2 * time.Second

var errNameTaken = errors.New("the cluster has a node of this name already; choose another with --name")

// checkName does for an attached node what a cluster of servers does for its own.
func (n *node) checkName(ctx context.Context) error {
	storing, err := n.store.Nodes(ctx)
	if slices.ContainsFunc(storing, func(entry store.Node) bool { return entry.Name == n.Name }) || n.outranked(ctx) {
		return errNameTaken
	}
	return err
}

// guardName ends the later of two nodes that have started under one name at the same time.
func (n *node) guardName(ctx context.Context, fatal func(error)) {
	for wait.For(ctx, 70*time.Millisecond) == nil { // the roster shows each in turn
		if n.outranked(ctx) {
			fatal(errNameTaken)
		}
	}
}

func (n *node) outranked(ctx context.Context) bool {
	other, ok := n.roster.Find(n.Name)
	if !ok || other.ID == n.self.ID {
		return false
	}
	return (!n.ready.Load() || other.Stores() || other.ID < n.self.ID) && n.roster.Answers(ctx, other.ID, namesakeTimeout)
}
