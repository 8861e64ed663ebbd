package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/wait"
)

// TombstoneLife is how long a bucket remembers a delete. A view that is further behind must be rebuilt.
const TombstoneLife = 2 * time.Minute

const (
	expiresHeader   = "Grid-Expires" // Unix milliseconds. The server's own expiry would lose writes.
	operationHeader = "KV-Operation"

	// A bucket's tenure is its entry "grid.owner". No cache has this content.
	tenureContent = "grid"
	tenureEntry   = "owner"

	// A leader that steps down drops what it has not committed, without a word. So a commit waits
	// commitTimeout, and as long again for each commitBytes.
	commitTimeout = time.Second
	commitBytes   = 256 << 10
)

// A Bucket is the KV bucket of one partition. An entry's key is its cache's content, a dot, and
// [cacheop.Address.Entry]; its value is the record, and its revision the record's generation.
type Bucket struct {
	store  *Store
	ns     *Namespace
	index  int
	stream string
	prefix string
}

// BucketName returns the name under which any NATS client finds a bucket.
func BucketName(ns *Namespace, index int) string { return fmt.Sprint("GRID_", ns.ID, "_", index) }

// Bucket returns a handle on one of a namespace's buckets.
func (s *Store) Bucket(ns *Namespace, index int) *Bucket {
	name := BucketName(ns, index)
	return &Bucket{store: s, ns: ns, index: index, stream: "KV_" + name, prefix: "$KV." + name + "."}
}

// Create makes the bucket unless it exists, and returns the nodes with a replica.
// It is made as a stream, because the KV API cannot turn on atomic batches.
func (b *Bucket) Create(ctx context.Context) (holders []string, err error) {
	config := jetstream.StreamConfig{
		Name:               b.stream,
		Subjects:           []string{b.prefix + ">"},
		MaxMsgsPerSubject:  1,
		Replicas:           b.ns.Replicas,
		Discard:            jetstream.DiscardNew,
		DenyDelete:         true,
		AllowRollup:        true,
		AllowDirect:        true,
		AllowMsgTTL:        true,
		AllowAtomicPublish: true,
		Metadata:           map[string]string{formatKey: formatVersion},
	}
	if b.ns.Memory {
		config.Storage = jetstream.MemoryStorage
	}
	if spread := b.ns.Spread; len(spread) > 0 {
		config.Placement = &jetstream.Placement{Tags: []string{NodeTag(spread[b.index%len(spread)])}}
	}
	err = retry(ctx, func(ctx context.Context) error {
		if _, err := b.store.js.CreateStream(ctx, config); err != nil || b.store.Standalone() {
			return err
		}
		r, err := b.store.inspect(ctx, b.stream)
		if holders = r.Holders; unlessMissing(err) == nil && (r.Leader == "" || len(holders) != b.ns.Replicas) {
			return errNoLeader // or it is still being made
		}
		return err
	})
	return holders, err
}

// NodeTag returns the tag by which JetStream knows a node. Tags ignore letter case, and names do not.
func NodeTag(name string) string { return fmt.Sprintf("grid-%x", name) }

func (b *Bucket) destroy(ctx context.Context) error {
	return unlessMissing(retry(ctx, func(ctx context.Context) error { return b.store.js.DeleteStream(ctx, b.stream) }))
}

func (b *Bucket) purge(ctx context.Context, content string) error {
	return unlessMissing(b.store.purge(ctx, b.stream, b.prefix+content+".>"))
}

func unlessMissing(err error) error {
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}

// Last returns the bucket's last sequence. It proves nothing: a leader that was frozen answers with its past.
func (b *Bucket) Last(ctx context.Context) (uint64, error) {
	r, err := b.store.inspect(ctx, b.stream)
	if err == nil && r.Leader == "" {
		err = errNoLeader
	}
	return r.last, err
}

// Steer has the bucket's leader hand over to a node that has caught up with it, and waits for that:
// a request made in between would go unanswered. It reports whether there is no more to do.
func (b *Bucket) Steer(ctx context.Context, node string) bool {
	r, err := b.store.inspect(ctx, b.stream)
	if err != nil || r.Leader == "" || r.Moving || r.Leader == node || !slices.Contains(r.Current, node) {
		return err == nil && r.Leader == node
	}
	request := map[string]any{"placement": map[string]string{"preferred": node}}
	err = command(ctx, b.store.nc, "$JS.API.STREAM.LEADER.STEPDOWN."+b.stream, request, nil)
	for err == nil && r.Leader != node {
		if err = wait.For(ctx, 5*time.Millisecond); err == nil {
			brief, cancel := context.WithTimeout(ctx, 25*time.Millisecond)
			r, _ = b.store.inspect(brief, b.stream)
			cancel()
		}
	}
	return err == nil
}

// ErrRefused means that a commit has certainly not taken effect.
var ErrRefused = errors.New("the bucket refused the write")

// Commit makes one try at appending changes atomically, directly after the given sequence.
// After any error but [ErrRefused], they may have been appended or may yet be.
func (b *Bucket) Commit(ctx context.Context, after uint64, changes []cacheop.Change) error {
	bytes := commitBytes
	for i := range changes {
		bytes += len(changes[i].Value) + 512
	}
	ctx, cancel := context.WithTimeout(ctx, commitTimeout*time.Duration(bytes)/commitBytes)
	defer cancel()
	var batch string
	if len(changes) > 1 {
		batch = ident.New()
	}
	var msg *nats.Msg
	for i, change := range changes {
		if msg = b.message(change); i == 0 {
			msg.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(after, 10))
		}
		if batch == "" {
			break
		}
		msg.Header.Set("Nats-Batch-Id", batch)
		msg.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
		if i == len(changes)-1 {
			msg.Header.Set("Nats-Batch-Commit", "1")
		} else if err := b.store.nc.PublishMsg(msg); err != nil {
			return fmt.Errorf("%w: %w", ErrRefused, err)
		}
	}
	ack, err := b.store.js.PublishMsg(ctx, msg, jetstream.WithRetryAttempts(0))
	if want := after + uint64(len(changes)); err == nil && ack.Sequence != want { // views and leases rest on this
		return fmt.Errorf("the bucket stored a write at sequence %d, and not at %d", ack.Sequence, want)
	}
	// With several replicas, a refusal may be a former leader's while the present one commits.
	if api, ok := errors.AsType[*jetstream.APIError](err); (ok && api.Code < 500 && b.ns.Replicas == 1) || errors.Is(err, jetstream.ErrNoStreamResponse) {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}

func (b *Bucket) message(c cacheop.Change) *nats.Msg {
	msg := &nats.Msg{Subject: b.prefix + c.Content + "." + c.Key, Data: c.Value, Header: nats.Header{}}
	if c.Value == nil {
		msg.Header.Set(operationHeader, "DEL")
		msg.Header.Set(jetstream.MsgTTLHeader, TombstoneLife.String())
	} else if c.Expires != 0 {
		msg.Header.Set(expiresHeader, strconv.FormatInt(c.Expires, 10))
	}
	return msg
}
