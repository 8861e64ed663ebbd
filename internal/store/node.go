package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

const nodePrefix = "node."

// A Node is the entry of a node that stores data, whether or not it is running.
type Node struct {
	Name    string `json:"name"`
	Peer    string `json:"peer"`              // what JetStream calls it
	Drained bool   `json:"drained,omitempty"` // its replicas belong elsewhere
	Removed bool   `json:"removed,omitempty"` // it is gone for good, and its name is spent
}

// Nodes returns the entries of all nodes by name.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	all, err := getAll[Node](ctx, s, nodePrefix)
	slices.SortFunc(all, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

// ChangeNode makes or changes a node's entry, and returns it. change may be called again.
func (s *Store) ChangeNode(ctx context.Context, name string, change func(*Node)) (Node, error) {
	key, err := nameKey(nodePrefix, name)
	for err == nil || errors.Is(err, errConflict) {
		before, revision, readErr := get[Node](ctx, s, key)
		if readErr != nil && !errors.Is(readErr, ErrNotFound) {
			return before, readErr
		}
		after := before
		after.Name = name
		if change(&after); after == before {
			return after, nil
		}
		if _, err = put(ctx, s, key, after, "", &guard{key, revision}); err == nil {
			return after, nil
		}
	}
	return Node{}, err
}
