package store

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
)

// A Tenure says which node writes to a bucket.
type Tenure struct {
	Node   string `json:"node"` // its name
	NodeID string `json:"node_id"`
	Term   uint64 `json:"term"` // the same for as long as no other node has had the bucket

	Contested bool `json:"contested,omitempty"` // an earlier owner's lease has yet to be waited out
	Released  bool `json:"released,omitempty"`  // this owner has given up its own

	// Incarnation tells a bucket from its own past: one in memory starts over at sequence 1.
	Incarnation string `json:"incarnation"`
}

func (t Tenure) passTo(node, nodeID string) Tenure {
	if t.NodeID == nodeID && !t.Released {
		return t
	}
	// A node's name is its own again only after a restart, which ends its lease.
	contested := t.Contested || (!t.Released && t.Node != node)
	return Tenure{Node: node, NodeID: nodeID, Term: t.Term + 1, Contested: contested, Incarnation: t.Incarnation}
}

// Claim makes a node the bucket's owner, and returns its tenure and that entry's sequence.
// Whatever any owner has sent before is below that sequence, or never takes effect.
func (b *Bucket) Claim(ctx context.Context, node, nodeID string) (tenure Tenure, sequence uint64, err error) {
	err = retry(ctx, func(ctx context.Context) error {
		before, revision, err := b.tenure(ctx)
		if errors.Is(err, ErrNotFound) {
			before = Tenure{Released: true, Incarnation: ident.New()}
		} else if err != nil {
			return err
		}
		tenure = before.passTo(node, nodeID)
		ack, err := b.store.js.PublishMsg(ctx, b.message(tenure.Marker()), jetstream.WithExpectLastSequencePerSubject(revision))
		if isConflict(err) {
			return errNoLeader // the entry was read from a leader that is behind, or has just been renewed
		} else if err == nil {
			sequence = ack.Sequence
		}
		return err
	})
	return tenure, sequence, err
}

func (b *Bucket) tenure(ctx context.Context) (tenure Tenure, revision uint64, err error) {
	data, revision, err := b.store.askLeader(ctx, b.stream, b.prefix+tenureContent+"."+tenureEntry)
	if err == nil {
		tenure, err = codec.Unmarshal[Tenure](data)
	}
	return tenure, revision, err
}

// Incarnation makes one try at reading the bucket's. It has none until its first owner.
func (b *Bucket) Incarnation(ctx context.Context) (string, error) {
	tenure, _, err := b.tenure(ctx)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return tenure.Incarnation, unlessMissing(err)
}

// Marker returns the change that renews or releases a tenure.
func (t Tenure) Marker() cacheop.Change {
	value, _ := codec.Marshal(t) // its type always encodes
	return cacheop.Change{Content: tenureContent, State: cacheop.State{Key: tenureEntry, Value: value}}
}

// IsMarker reports whether a change is a tenure's rather than a record's.
func IsMarker(c *cacheop.Change) bool { return c.Content == tenureContent }
