package steward

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

// electionTimeout is how long a stream may be without a leader before most of it is taken to be down.
const electionTimeout = 20 * time.Second

// Remove takes a node that is gone for good out of the cluster, and waits until its replicas have
// been made again, as far as there are nodes for them. With loseData, it does so even for buckets
// that had no other replica, which are then empty.
func (c Cluster) Remove(ctx context.Context, name string, loseData bool) error {
	s, err := c.surveyLed(ctx, name)
	if err != nil {
		return err
	}
	if err := c.abandon(ctx, &s, name, loseData); err != nil {
		return err
	}
	if _, err := c.Store.ChangeNode(ctx, name, func(n *store.Node) { n.Removed = true }); err != nil {
		return err
	}
	for err = protocol.Nudge.Send(c.Bus, bus.All, &struct{}{}); err == nil; err = wait.For(ctx, pollEvery) {
		if s, err := c.survey(ctx); err == nil && s.healed(name) {
			return nil
		}
	}
	return fmt.Errorf("%w; node %s is removed, and its replicas go on being made again", err, name)
}

// surveyLed returns a survey in which the node can be removed without a loss that it does not show.
func (c Cluster) surveyLed(ctx context.Context, name string) (survey, error) {
	for giveUp := time.Now().Add(electionTimeout); ; {
		s, err := c.survey(ctx)
		_, known := s.node(name)
		_, alive := s.member(name)
		switch {
		case err != nil:
			return s, err
		case alive:
			return s, fmt.Errorf("node %s is running; run gridctl node drain %[1]s, and stop it first", name)
		case !known:
			return s, fmt.Errorf("no node %q stores data; gridctl status shows the ones there are, and others need no removing", name)
		case s.led():
			return s, nil
		case time.Now().After(giveUp):
			return s, errors.New("some data has lost most of its replicas, and removing a node would make that final; start the nodes that are down, or restore a backup")
		}
		if err := wait.For(ctx, pollEvery); err != nil {
			return s, err
		}
	}
}

// abandon makes empty buckets in place of those that only the node had.
func (c Cluster) abandon(ctx context.Context, s *survey, name string, loseData bool) error {
	takers := s.takers()
	for _, g := range s.groups {
		for i := range g.Streams {
			if !s.hangsOnOne(g, i) || !slices.Equal(g.Namespace.Owners[i], []string{name}) {
				continue
			}
			if !loseData || len(takers) == 0 {
				return fmt.Errorf("node %s has the only replica of partitions of %s; start and drain it, or give --lose-data to go on without their records", name, describe(g))
			}
			if err := c.Store.Bucket(g.Namespace, i).Remake(ctx, takers[i%len(takers)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// healed reports whether nothing is left of a removed node, and each stream has as many replicas as it can.
func (s *survey) healed(name string) bool {
	for r := range s.streams() {
		behind := slices.ContainsFunc(r.Holders, func(holder string) bool { return !s.down(holder) && !slices.Contains(r.Current, holder) })
		if behind || len(r.Holders) < min(r.Want, len(s.takers())) && r.Leader != "" {
			return false
		}
	}
	return s.led() && s.held(name) == 0 && !slices.ContainsFunc(s.groups, s.misowned)
}
