package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// proofKey is written to prove a read. Its content means nothing.
const proofKey = "proof"

// A reader returns a document's entry.
type reader func(ctx context.Context, key string) (data []byte, revision uint64, err error)

func (s *Store) readUnproven(ctx context.Context, key string) ([]byte, uint64, error) {
	return s.readLeader(ctx, docStream, docPrefix+key)
}

func (s *Store) readProven(ctx context.Context, key string) ([]byte, uint64, error) {
	return s.prove(ctx, docStream, docPrefix+key, docPrefix+proofKey)
}

// prove returns a subject's message as it was at some moment during the call.
//
// A leader that was frozen or cut off goes on answering with its past. So the answer counts only
// once a write that is conditional on it has been committed, to the stream's subject for proofs.
func (s *Store) prove(ctx context.Context, stream, subject, proof string) (data []byte, sequence uint64, err error) {
	if s.Standalone() {
		return s.readLeader(ctx, stream, subject)
	}
	err = retry(ctx, func(ctx context.Context) (missing error) {
		if data, sequence, missing = s.askLeader(ctx, stream, subject); missing != nil && !errors.Is(missing, ErrNotFound) {
			return missing
		}
		_, err := s.js.PublishMsg(ctx, expecting(nats.NewMsg(proof), subject, sequence))
		if isConflict(err) {
			return errNoLeader
		}
		return cmp.Or(err, missing)
	})
	return data, sequence, err
}

// position returns a sequence that the documents' stream reached during the call, or on a single server zero.
func (s *Store) position(ctx context.Context) (sequence uint64, err error) {
	if s.Standalone() {
		return 0, nil
	}
	err = retry(ctx, func(ctx context.Context) error {
		ack, err := s.js.PublishMsg(ctx, entryMessage(proofKey, nil, nil))
		if err == nil {
			sequence = ack.Sequence
		}
		return err
	})
	return sequence, err
}

// readLeader asks the stream's leader for a subject's message. nats.go would ask any replica.
func (s *Store) readLeader(ctx context.Context, stream, subject string) (data []byte, sequence uint64, err error) {
	err = retry(ctx, func(ctx context.Context) (err error) {
		data, sequence, err = s.askLeader(ctx, stream, subject)
		return err
	})
	return data, sequence, err
}

func (s *Store) askLeader(ctx context.Context, stream, subject string) (data []byte, sequence uint64, err error) {
	var reply struct {
		Message struct {
			Sequence uint64 `json:"seq"`
			Data     []byte `json:"data"`
		} `json:"message"`
	}
	err = command(ctx, insistent{s.nc}, "$JS.API.STREAM.MSG.GET."+stream, map[string]any{"last_by_subj": subject}, &reply)
	if hasCode(err, jetstream.JSErrCodeMessageNotFound) {
		err = ErrNotFound
	}
	return reply.Message.Data, reply.Message.Sequence, err
}
