// Package store keeps Grid's durable state in JetStream: documents in a KV bucket, bulk data in
// blob streams, and plugin files in an object store. Every name and stored format is spelled here.
//
// Documents are read from the stream's leader, since a replica may be behind. Chunks of blobs never
// change, so they are read from a replica on the connected node where there is one. Every operation
// waits out an election, and is safe to repeat.
package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/wait"
)

const (
	formatKey     = "grid.format"
	formatVersion = "1"

	docBucket    = "GRID"
	docStream    = "KV_" + docBucket
	docPrefix    = "$KV." + docBucket + "."
	directGet    = "$JS.API.DIRECT.GET."
	pluginBucket = "GRID_PLUGINS"
	pluginStream = "OBJ_" + pluginBucket

	clusterReplicas = 3

	// clusterShards is how many streams hold a cluster's blobs. JetStream places each on its own,
	// which spreads the data over a cluster of more nodes than replicas.
	clusterShards = 8
)

// LocalReads returns the subjects that routes between nodes must not carry. NATS would otherwise
// send a read of a blob to any replica, not the one at hand. Each must cover a replica's whole
// subscription, or it is still advertised, and requests are then lost on the way to it.
func LocalReads() (subjects []string) {
	for shard := range clusterShards {
		subjects = append(subjects, directGet+blobStream(shard)+".>")
	}
	return subjects
}

// ErrNotFound means that nothing is stored under a name.
var ErrNotFound = errors.New("not found")

// A Store is a handle on the state of one cluster.
type Store struct {
	nc       *nats.Conn
	js       jetstream.JetStream
	replicas int
	shards   int
}

// Open returns the store of a lone node or of a cluster. It does no I/O.
func Open(nc *nats.Conn, lone bool) (*Store, error) {
	js, err := jetstream.New(nc)
	if lone {
		return &Store{nc: nc, js: js, replicas: 1, shards: 1}, err
	}
	return &Store{nc: nc, js: js, replicas: clusterReplicas, shards: clusterShards}, err
}

// ErrFormat means that the store was written by a release that this one cannot read.
var ErrFormat = errors.New("the stored data has a format that this gridctl does not know")

// Ensure makes one attempt to create what is missing, with all of its replicas.
func (s *Store) Ensure(ctx context.Context) error {
	metadata := map[string]string{formatKey: formatVersion}
	var g errgroup.Group
	ensure := func(stream string, create func() error) {
		g.Go(func() error {
			existing, err := s.js.Stream(ctx, stream)
			switch {
			case errors.Is(err, jetstream.ErrStreamNotFound):
				return create()
			case err == nil && existing.CachedInfo().Config.Metadata[formatKey] != formatVersion:
				return ErrFormat
			}
			return err
		})
	}
	ensure(docStream, func() error {
		_, err := s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: docBucket, Replicas: s.replicas, Metadata: metadata})
		return err
	})
	ensure(pluginStream, func() error {
		_, err := s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: pluginBucket, Replicas: s.replicas, Metadata: metadata})
		return err
	})
	for shard := range s.shards {
		ensure(blobStream(shard), func() error {
			_, err := s.js.CreateStream(ctx, jetstream.StreamConfig{
				Name:              blobStream(shard),
				Subjects:          []string{blobPrefix + strconv.Itoa(shard) + ".>"},
				MaxMsgsPerSubject: 1,
				Replicas:          s.replicas,
				AllowDirect:       true,
				Metadata:          metadata,
			})
			return err
		})
	}
	return g.Wait()
}

// subjects lists a stream's subjects that match the filter.
func (s *Store) subjects(ctx context.Context, stream, filter string) (subjects []string, err error) {
	err = retry(ctx, func(ctx context.Context) error {
		handle, err := s.js.Stream(ctx, stream)
		if err != nil {
			return err
		}
		info, err := handle.Info(ctx, jetstream.WithSubjectFilter(filter))
		if err != nil {
			return err
		}
		if info.Cluster != nil && info.Cluster.Leader == "" {
			return errNoLeader // the answer is a replica's
		}
		for subject := range info.State.Subjects {
			subjects = append(subjects, subject)
		}
		return nil
	})
	return subjects, err
}

func (s *Store) purge(ctx context.Context, stream, filter string) error {
	return retry(ctx, func(ctx context.Context) error {
		handle, err := s.js.Stream(ctx, stream)
		if err != nil {
			return err
		}
		return handle.Purge(ctx, jetstream.WithPurgeSubject(filter))
	})
}

const (
	firstTry   = time.Second // a request to a leader that has just died gets no answer at all
	longestTry = 8 * time.Second
	patience   = 45 * time.Second
	retryPause = 50 * time.Millisecond
)

var errNoLeader = errors.New("the stream has no leader")

// retry repeats an operation for as long as it fails in a way that an election explains.
func retry(ctx context.Context, op func(context.Context) error) error {
	return retryFrom(ctx, firstTry, op)
}

func retryFrom(ctx context.Context, timeout time.Duration, op func(context.Context) error) error {
	for giveUp := time.Now().Add(patience); ; {
		try, cancel := context.WithTimeout(ctx, timeout)
		err := op(try)
		if try.Err() != nil {
			timeout = max(timeout, min(2*timeout, longestTry))
		}
		cancel()
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil || !transient(err):
			return err
		case time.Now().After(giveUp):
			return fmt.Errorf("the store did not answer for %v; are most nodes up, with disk space? (%w)", patience, err)
		}
		if err := wait.For(ctx, retryPause); err != nil {
			return err
		}
	}
}

func transient(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.Code == 503 && api.ErrorCode != errCodeNoResources || api.Code == 429 ||
			api.ErrorCode == errCodeOffline || api.ErrorCode == errCodeWriteInFlight
	}
	for _, known := range []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrReconnectBufExceeded,
		nats.ErrDisconnected, jetstream.ErrNoStreamResponse, errNoLeader, errNotYet,
	} {
		if errors.Is(err, known) {
			return true
		}
	}
	return false
}

// Codes of the server that nats.go has no names for.
const (
	errCodeNoResources   jetstream.ErrorCode = 10023
	errCodeOffline       jetstream.ErrorCode = 10118
	errCodeWriteInFlight jetstream.ErrorCode = 10164
)
