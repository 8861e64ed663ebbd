package store

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/block"
)

// blobSize is where a writer goes on to a new blob, in the next shard.
const blobSize = 32 << 20

var chunkBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Writer stores blocks in blobs. Nothing is sure to be stored until Close has succeeded.
type Writer struct {
	store *Store
	owner string
	ctx   context.Context
	sends *errgroup.Group

	shard  int
	blob   string
	offset int64
	chunk  *[chunkSize]byte

	spans []block.Span
}

// NewWriter returns a writer of blobs that belong to the owner, which must be an id.
func (s *Store) NewWriter(ctx context.Context, owner string) *Writer {
	w := &Writer{store: s, owner: owner, shard: rand.IntN(s.shards)}
	w.sends, w.ctx = errgroup.WithContext(ctx)
	w.sends.SetLimit(chunksInFlight)
	w.nextBlob()
	return w
}

// Add appends a block of the source that like describes. Call Take at the end of each source.
func (w *Writer) Add(like *block.Span, b block.Block, data []byte) error {
	if w.offset >= blobSize {
		w.nextBlob()
	}
	last := len(w.spans) - 1
	if last < 0 || w.spans[last].Blob != w.blob {
		w.spans = append(w.spans, block.Span{Source: like.Source, Layout: like.Layout, Blob: w.blob})
		last++
	}
	b.Offset = w.offset
	w.spans[last].Blocks = append(w.spans[last].Blocks, b)
	w.write(data)
	return context.Cause(w.ctx)
}

// Take returns the spans added since it was last called.
func (w *Writer) Take() []block.Span {
	spans := w.spans
	w.spans = nil
	return spans
}

// Close waits until everything is stored.
func (w *Writer) Close() error {
	w.flush()
	return w.sends.Wait()
}

func (w *Writer) nextBlob() {
	w.flush()
	w.shard = (w.shard + 1) % w.store.shards
	w.blob, w.offset = blobName(w.shard, w.owner), 0
}

func (w *Writer) write(data []byte) {
	for len(data) > 0 {
		if w.chunk == nil {
			w.chunk = chunkBuffers.Get().(*[chunkSize]byte)
		}
		n := copy(w.chunk[w.offset%chunkSize:], data)
		data, w.offset = data[n:], w.offset+int64(n)
		if w.offset%chunkSize == 0 {
			w.flush()
		}
	}
}

// flush sends the chunk that ends at the offset.
func (w *Writer) flush() {
	if w.chunk == nil {
		return
	}
	chunk, subject, size := w.chunk, chunkSubject(w.blob, (w.offset-1)/chunkSize), (w.offset-1)%chunkSize+1
	w.chunk = nil
	w.sends.Go(func() error {
		defer chunkBuffers.Put(chunk)
		if err := w.store.Room(); err != nil {
			return err
		}
		return retry(w.ctx, func(ctx context.Context) error {
			_, err := w.store.js.Publish(ctx, subject, chunk[:size])
			return err
		})
	})
}

func (s *Store) putBlob(ctx context.Context, owner string, data []byte) (blob string, err error) {
	w := s.NewWriter(ctx, owner)
	w.write(data)
	return w.blob, w.Close()
}

// Copy stores the blocks of spans, from files or from other blobs, in blobs of the owner.
func (s *Store) Copy(ctx context.Context, owner string, spans []block.Span) (copies []block.Span, err error) {
	if len(spans) == 0 {
		return nil, nil
	}
	w := s.NewWriter(ctx, owner)
	for i := 0; i < len(spans) && err == nil; i++ {
		err = w.copy(spans[i])
		copies = append(copies, w.Take()...)
	}
	return copies, cmp.Or(err, w.Close())
}

func (w *Writer) copy(span block.Span) error {
	if span.Path != "" {
		return span.Each(func(b block.Block, data []byte) error { return w.Add(&span, b, data) })
	}
	left := span.Blocks
	for data, err := range w.store.Blocks(w.ctx, []block.Span{span}) {
		if err == nil {
			err = w.Add(&span, left[0], data)
		}
		if left = left[1:]; err != nil {
			return err
		}
	}
	return nil
}
