package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/ident"
)

// A blob is immutable bytes, named SHARD.OWNER.ID and stored as messages on blobPrefix+name.CHUNK.
// An owner is whatever the blobs are dropped with, such as a dataset.
const (
	blobPrefix = "grid.blob."
	chunkSize  = 512 << 10

	chunksInFlight = 6
)

// ErrGone means that bulk data was removed while it was being read.
var ErrGone = errors.New("the stored data is gone; was its dataset removed or replaced, or is its flow over?")

func blobStream(shard int) string { return "GRID_BLOBS_" + strconv.Itoa(shard) }

func blobName(shard int, owner string) string { return fmt.Sprint(shard, ".", owner, ".", ident.New()) }

func chunkSubject(blob string, chunk int64) string { return fmt.Sprint(blobPrefix, blob, ".", chunk) }

// Shard returns the index of the stream that holds a blob.
func Shard(blob string) int {
	prefix, _, _ := strings.Cut(blob, ".")
	shard, _ := strconv.Atoi(prefix) // blobName put it there
	return shard
}

// Holders returns, by shard, the names of the nodes that have a replica. It is advice for
// placement, so it does not wait for a shard that is electing a leader, and leaves that one empty.
func (s *Store) Holders(ctx context.Context) [][]string {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	holders := make([][]string, s.shards)
	var wg sync.WaitGroup
	for shard := range holders {
		wg.Go(func() {
			if r, _ := s.inspect(ctx, blobStream(shard)); r.Leader != "" {
				holders[shard] = r.Holders
			}
		})
	}
	wg.Wait()
	return holders
}

// fetch hands over a range of a blob in pieces, concurrently and in any order,
// each with its position in the range.
func (s *Store) fetch(ctx context.Context, blob string, offset, size int64, take func(at int64, piece []byte) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(chunksInFlight)
	for from, end := offset, offset+size; from < end; from += chunkSize - from%chunkSize {
		g.Go(func() error {
			chunk, err := s.readChunk(ctx, blob, from/chunkSize)
			if err != nil {
				return err
			}
			lo := from % chunkSize
			hi := min(chunkSize, lo+end-from)
			if int64(len(chunk)) < hi {
				return fmt.Errorf("blob %s is damaged: chunk %d is short", blob, from/chunkSize)
			}
			return take(from-offset, chunk[lo:hi])
		})
	}
	return g.Wait()
}

func (s *Store) readBlob(ctx context.Context, blob string, offset, size int64) ([]byte, error) {
	data := make([]byte, size)
	return data, s.fetch(ctx, blob, offset, size, copyTo(data))
}

func copyTo(data []byte) func(at int64, piece []byte) error {
	return func(at int64, piece []byte) error {
		copy(data[at:], piece)
		return nil
	}
}

func (s *Store) readChunk(ctx context.Context, blob string, chunk int64) ([]byte, error) {
	stream, subject := blobStream(Shard(blob)), chunkSubject(blob, chunk)
	local, cancel := context.WithTimeout(ctx, firstTry)
	defer cancel()
	reply, err := s.nc.RequestWithContext(local, directGet+stream+"."+subject, nil)
	if err == nil && reply.Header.Get("Status") == "" {
		return reply.Data, nil
	}
	// This node has no replica, or one that is behind.
	data, _, err := s.readLeader(ctx, stream, subject)
	if errors.Is(err, ErrNotFound) { // a chunk never changes, so only its absence needs proof
		data, _, err = s.prove(ctx, stream, subject, fmt.Sprint(blobPrefix, Shard(blob), ".", proofKey))
	}
	if errors.Is(err, ErrNotFound) {
		return nil, ErrGone
	}
	return data, err
}

// DropBlobs removes all blobs of an owner.
func (s *Store) DropBlobs(ctx context.Context, owner string) error {
	var g errgroup.Group
	for shard := range s.shards {
		g.Go(func() error {
			// Looking costs far less than a purge, which every replica syncs, and most shards have nothing.
			filter := fmt.Sprint(blobPrefix, shard, ".", owner, ".>")
			if _, _, err := s.readLeader(ctx, blobStream(shard), filter); errors.Is(err, ErrNotFound) {
				return nil
			}
			return s.purge(ctx, blobStream(shard), filter)
		})
	}
	return g.Wait()
}

func (s *Store) dropOwners(ctx context.Context, owners []string) error {
	for _, owner := range owners {
		if err := s.DropBlobs(ctx, owner); err != nil {
			return err
		}
	}
	return nil
}

// owners lists everything that has a blob.
func (s *Store) owners(ctx context.Context) (map[string]bool, error) {
	owners := map[string]bool{}
	for shard := range s.shards {
		firstChunks, err := s.subjects(ctx, blobStream(shard), blobPrefix+"*.*.*.0")
		if err != nil {
			return nil, err
		}
		for _, subject := range firstChunks {
			owners[strings.Split(strings.TrimPrefix(subject, blobPrefix), ".")[1]] = true
		}
	}
	return owners, nil
}
