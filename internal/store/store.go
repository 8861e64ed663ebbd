// Package store keeps Grid's durable state in JetStream: documents in a KV bucket, bulk data in
// blob streams, and plugin files in an object store. Every name and stored format is spelled here.
//
// Documents are read from the stream's leader, which a write then proves to be one. Chunks of blobs never
// change, so they are read from a replica on the connected node where there is one. Every operation
// waits out an election, and is safe to repeat.
package store

import (
	"context"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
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

	// clusterShards is how many streams hold a cluster's blobs. JetStream places each on its own,
	// which spreads the data over a cluster of more nodes than replicas.
	clusterShards = 8
)

// ClusterReplicas is how many replicas a cluster's data has unless its namespace says otherwise.
const ClusterReplicas = 3

// Headroom is what a message needs beside its record, for headers.
const Headroom = 16 << 10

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
	// Room is asked before bulk data is written, which its error refuses. Set it before use.
	Room func() error

	nc       *nats.Conn
	js       jetstream.JetStream
	replicas int
	shards   int
}

// Open returns the store whose own streams have that many replicas. It does no I/O.
func Open(nc *nats.Conn, replicas int) (*Store, error) {
	js, err := jetstream.New(nc)
	s := &Store{nc: nc, js: js, replicas: replicas, shards: 1, Room: func() error { return nil }}
	if replicas > 1 {
		s.shards = clusterShards
	}
	return s, err
}

// Find returns the store on servers that are not this process's, with as many replicas as it has or
// they allow. It makes one try.
func Find(ctx context.Context, nc *nats.Conn) (*Store, error) {
	s, err := Open(nc, 1)
	if err != nil {
		return nil, err
	}
	if _, err := s.js.AccountInfo(ctx); err != nil {
		return nil, err
	}
	switch stream, err := s.js.Stream(ctx, docStream); {
	case err == nil:
		return Open(nc, stream.CachedInfo().Config.Replicas)
	case !errors.Is(err, jetstream.ErrStreamNotFound):
		return nil, err
	case nc.ConnectedClusterName() != "":
		return Open(nc, ClusterReplicas)
	}
	return s, nil
}

// Replicas returns how many the store's own streams have, and a namespace by default.
func (s *Store) Replicas() int { return s.replicas }

// Standalone reports whether the store is on a single server.
func (s *Store) Standalone() bool { return s.replicas == 1 }

// MaxRecord returns the size of the largest record that the servers take.
func (s *Store) MaxRecord() int { return int(s.nc.MaxPayload()) - Headroom }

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
func (s *Store) subjects(ctx context.Context, stream, filter string) ([]string, error) {
	return s.subjectsAt(ctx, stream, filter, 0)
}

// subjectsAt takes the list only from a server that has reached the sequence.
func (s *Store) subjectsAt(ctx context.Context, stream, filter string, sequence uint64) (subjects []string, err error) {
	err = retry(ctx, func(ctx context.Context) error {
		handle, err := s.js.Stream(ctx, stream)
		if err != nil {
			return err
		}
		info, err := handle.Info(ctx, jetstream.WithSubjectFilter(filter))
		if err != nil {
			return err
		}
		if (info.Cluster != nil && info.Cluster.Leader == "") || info.State.LastSeq < sequence {
			return errNoLeader // the answer is a replica's, or a former leader's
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
