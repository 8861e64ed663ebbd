package store

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/wait"
)

const (
	// Account is the NATS account of a cluster's data, where the nodes are its servers.
	Account = "GRID"

	surveyTimeout = time.Second // a stream that is electing a leader may not answer
	surveysAtOnce = 64

	nearLag = 64 // entries by which a sound replica may be behind
)

// Replicas says where one stream is. All but Want is empty if no server answers for it.
type Replicas struct {
	Want    int
	Leader  string   // empty during an election, or if most replicas are gone
	Holders []string // the servers that have it, or are getting it
	Current []string // those that are up and have caught up
	Moving  bool

	stream  string
	last    uint64
	lagging bool // a replica is up, but not current
}

// Stream returns the name that the servers know it by.
func (r Replicas) Stream() string { return r.stream }

// Whole reports whether all replicas are there, and staying.
func (r Replicas) Whole() bool {
	return r.Leader != "" && !r.Moving && len(r.Current) == r.Want && len(r.Holders) == r.Want
}

// A Group is streams that should be spread evenly: a namespace's buckets, or the store's own.
type Group struct {
	Namespace *Namespace // nil for the store's own
	Streams   []Replicas
}

// Survey finds out where every stream is. The entries name the nodes that no server has heard from.
func (s *Store) Survey(ctx context.Context, nodes []Node) ([]Group, error) {
	namespaces, err := s.Namespaces(ctx)
	if err != nil {
		return nil, err
	}
	own := Group{Streams: []Replicas{{Want: s.replicas, stream: docStream}, {Want: s.replicas, stream: pluginStream}}}
	for shard := range s.shards {
		own.Streams = append(own.Streams, Replicas{Want: s.replicas, stream: blobStream(shard)})
	}
	groups := []Group{own}
	for _, ns := range namespaces {
		group := Group{Namespace: ns}
		for index := range ns.Partitions + 1 {
			group.Streams = append(group.Streams, Replicas{Want: ns.Replicas, stream: s.Bucket(ns, index).stream})
		}
		groups = append(groups, group)
	}

	var g errgroup.Group
	g.SetLimit(surveysAtOnce)
	for _, group := range groups {
		for i, wanted := range group.Streams {
			g.Go(func() error {
				group.Streams[i] = s.examine(ctx, wanted.stream, nodes)
				group.Streams[i].Want = wanted.Want
				return context.Cause(ctx)
			})
		}
	}
	return groups, g.Wait()
}

// examine gives a replica that is up a moment to catch up, since a busy one often lags.
// Silence is a finding.
func (s *Store) examine(ctx context.Context, stream string, nodes []Node) Replicas {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	r, _ := s.inspect(ctx, stream, nodes...)
	for r.lagging && !r.Moving && wait.For(ctx, 100*time.Millisecond) == nil {
		if again, err := s.inspect(ctx, stream, nodes...); err == nil {
			r = again
		}
	}
	return r
}

// inspect makes one try at asking a stream about itself.
func (s *Store) inspect(ctx context.Context, stream string, nodes ...Node) (Replicas, error) {
	var info struct {
		State struct {
			Last uint64 `json:"last_seq"`
		} `json:"state"`
		Cluster *struct {
			Leader   string `json:"leader"`
			Replicas []struct {
				Name, Peer       string
				Current, Offline bool
				Active           time.Duration
				Lag              uint64
			} `json:"replicas"`
			Desired *struct{} `json:"desired"`
		} `json:"cluster"`
	}
	r := Replicas{stream: stream}
	if err := command(ctx, insistent{s.nc}, "$JS.API.STREAM.INFO."+stream, map[string]any{}, &info); err != nil {
		return r, err
	}
	r.last, r.Leader = info.State.Last, s.nc.ConnectedServerName()
	if info.Cluster != nil {
		r.Leader, r.Moving = info.Cluster.Leader, info.Cluster.Desired != nil
		for _, replica := range info.Cluster.Replicas {
			if i := slices.IndexFunc(nodes, func(n Node) bool { return n.Peer == replica.Peer }); i >= 0 {
				replica.Name = nodes[i].Name
			}
			near := replica.Current || (replica.Active > 0 && replica.Active < time.Second && replica.Lag < nearLag)
			if r.Holders = append(r.Holders, replica.Name); near && !replica.Offline {
				r.Current = append(r.Current, replica.Name)
			}
			r.lagging = r.lagging || (!near && !replica.Offline)
		}
	}
	if slices.Contains(r.Holders, r.Leader) {
		return Replicas{stream: stream}, errNoLeader // a follower of a new stream has answered, and left itself out
	} else if r.Leader != "" {
		r.Holders, r.Current = append(r.Holders, r.Leader), append(r.Current, r.Leader)
	}
	return r, nil
}

// Move begins to take a stream's replica from one node to another. system is a connection to the
// servers' system account. The old replica goes once the new one has caught up.
func (s *Store) Move(ctx context.Context, system *nats.Conn, r Replicas, from, to string) error {
	if r.Want > 1 {
		request := map[string]any{"server": from, "tags": []string{NodeTag(to)}}
		return command(ctx, system, "$JS.API.ACCOUNT.STREAM.MOVE."+Account+"."+r.stream, request, nil)
	}
	stream, err := s.js.Stream(ctx, r.stream)
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config // it is tied to its node by a tag
	config.Placement = &jetstream.Placement{Tags: []string{NodeTag(to)}}
	_, err = s.js.UpdateStream(ctx, config)
	return err
}

// Remake puts an empty bucket on a node, in place of one whose only replica is gone for good.
func (b *Bucket) Remake(ctx context.Context, node string) error {
	ns := *b.ns
	ns.Spread = []string{node}
	err := b.destroy(ctx)
	if err == nil {
		_, err = b.store.Bucket(&ns, b.index).Create(ctx)
	}
	return err
}

// Expel has JetStream forget a node, if it knows it, and make its replicas again on the others.
func Expel(ctx context.Context, system *nats.Conn, node Node) error {
	err := command(ctx, system, "$JS.API.SERVER.REMOVE", map[string]any{"peer": node.Name, "peer_id": node.Peer}, nil)
	if hasCode(err, errCodeNotMember) {
		return nil
	}
	return err
}
