package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/codec"
)

// An envelope is a KV entry: a document, or the blob that holds one too large for an entry.
type envelope struct {
	Doc  codec.Raw `json:"doc,omitempty"`
	Blob string    `json:"blob,omitempty"`
	Size int64     `json:"size,omitempty"`
}

// A guard lets a write through only while a key is at a revision. Zero means absent.
type guard struct {
	key      string
	revision uint64
}

var errConflict = errors.New("the entry has changed")

// ErrMoved means that a schedule or a SQL job has changed since it was read, or that its name is taken.
var ErrMoved = errConflict

// put writes a document. If it is large, it goes into a blob of the owner.
func put[T any](ctx context.Context, s *Store, key string, doc T, owner string, g *guard) (revision uint64, err error) {
	data, err := codec.Marshal(doc)
	if err != nil {
		return 0, err
	}
	entry := envelope{Doc: data}
	if len(data) > chunkSize {
		entry = envelope{Size: int64(len(data))}
		if entry.Blob, err = s.putBlob(ctx, owner, data); err != nil {
			return 0, err
		}
	}
	if data, err = codec.Marshal(entry); err != nil {
		return 0, err
	}
	return s.putEntry(ctx, key, data, g)
}

func entryMessage(key string, data []byte, g *guard) *nats.Msg {
	msg := nats.NewMsg(docPrefix + key)
	msg.Data = data
	if g != nil {
		return expecting(msg, docPrefix+g.key, g.revision)
	}
	return msg
}

// expecting makes a message conditional on the last sequence of a subject in its stream.
func expecting(msg *nats.Msg, subject string, sequence uint64) *nats.Msg {
	msg.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(sequence, 10))
	msg.Header.Set(jetstream.ExpectedLastSubjSeqSubjHeader, subject)
	return msg
}

func (s *Store) putEntry(ctx context.Context, key string, data []byte, g *guard) (revision uint64, err error) {
	msg := entryMessage(key, data, g)
	err = retry(ctx, func(ctx context.Context) error {
		ack, err := s.js.PublishMsg(ctx, msg)
		if err == nil {
			revision = ack.Sequence
		}
		return err
	})
	if !isConflict(err) {
		return revision, err
	}
	// The conflict may be with our own earlier try, whose acknowledgement was lost.
	stored, revision, err := s.readProven(ctx, key)
	if errors.Is(err, ErrNotFound) || (err == nil && !bytes.Equal(stored, data)) {
		return 0, errConflict
	}
	return revision, err
}

// get returns a document as it is now.
func get[T any](ctx context.Context, s *Store, key string) (doc T, revision uint64, err error) {
	return readWith[T](ctx, s, s.readProven, key)
}

// glance is get without the proof for a document that exists, which may so have been replaced in the last seconds.
func glance[T any](ctx context.Context, s *Store, key string) (doc T, err error) {
	if doc, _, err = readWith[T](ctx, s, s.readUnproven, key); errors.Is(err, ErrNotFound) && !s.Standalone() {
		doc, _, err = get[T](ctx, s, key)
	}
	return doc, err
}

func readWith[T any](ctx context.Context, s *Store, read reader, key string) (doc T, revision uint64, err error) {
	data, revision, err := read(ctx, key)
	if err == nil {
		doc, err = decode[T](ctx, s, key, data)
	}
	return doc, revision, err
}

func decode[T any](ctx context.Context, s *Store, key string, data []byte) (doc T, err error) {
	entry, err := codec.Unmarshal[envelope](data)
	if err == nil && entry.Blob != "" {
		entry.Doc, err = s.readBlob(ctx, entry.Blob, 0, entry.Size)
	}
	if err == nil {
		doc, err = codec.Unmarshal[T](entry.Doc)
	}
	if err != nil {
		return doc, fmt.Errorf("read %s: %w", key, err)
	}
	return doc, nil
}

// names lists, in order, the last tokens of the keys one level under a prefix that ends in a dot.
func (s *Store) names(ctx context.Context, prefix string) ([]string, error) {
	position, err := s.position(ctx)
	if err != nil {
		return nil, err
	}
	names, err := s.subjectsAt(ctx, docStream, docPrefix+prefix+"*", position)
	for i, subject := range names {
		names[i] = strings.TrimPrefix(subject, docPrefix+prefix)
	}
	slices.Sort(names)
	return names, err
}

// getEach reads the named documents under a prefix, leaving out those removed meanwhile.
func getEach[T any](ctx context.Context, s *Store, prefix string, names []string) ([]T, error) {
	docs := make([]T, 0, len(names))
	for _, name := range names {
		switch doc, err := glance[T](ctx, s, prefix+name); {
		case err == nil:
			docs = append(docs, doc)
		case !errors.Is(err, ErrNotFound):
			return nil, err
		}
	}
	return docs, nil
}

func getAll[T any](ctx context.Context, s *Store, prefix string) ([]T, error) {
	names, err := s.names(ctx, prefix)
	if err != nil {
		return nil, err
	}
	return getEach[T](ctx, s, prefix, names)
}

// remove purges keys. Nothing follows the bucket, so no tombstone is needed.
func (s *Store) remove(ctx context.Context, pattern string) error {
	return s.purge(ctx, docStream, docPrefix+pattern)
}

func ignoreMissing(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
