package stream

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

const sampleSize = 1000

var errSampled = errors.New("the sample is complete")

// Infer returns the columns of the first messages that can be decoded.
func (t *Table) Infer(ctx context.Context) ([]object.Field, error) {
	var inference source.Inference
	sampled := 0
	err := t.scan(ctx, func(d *delivery) error {
		if record, err := t.format.decode(d.data); err == nil {
			inference.Add(record)
		}
		if sampled++; sampled == sampleSize {
			return errSampled
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSampled) {
		return nil, t.blame(err)
	}
	fields, err := inference.Columns()
	return fields, t.blame(err)
}

// Read yields the rows of the messages that the stream has when the reading begins.
func (t *Table) Read(ctx context.Context, request source.Request) source.Pages {
	return source.Paginate(func(emit func([]byte) error) error {
		decoder := newDecoder(t.format, source.Pick(t.mapping, request.Columns))
		var row []byte
		return t.blame(t.scan(ctx, func(d *delivery) (err error) {
			if row, err = decoder.appendRow(row[:0], d); err != nil {
				return fmt.Errorf("message %d: %w", d.position, err)
			}
			return emit(row)
		}))
	})
}

// scan calls do with each message that the stream has now.
func (t *Table) scan(ctx context.Context, do func(*delivery) error) error {
	c, err := t.cursor(ctx, 0)
	if err != nil {
		return err
	}
	defer c.detach()
	last, err := t.last(ctx, c.stream)
	for err == nil && c.position < last {
		var batch []delivery
		batch, err = c.next(ctx, pullMessages)
		for i := 0; i < len(batch) && batch[i].position <= last && err == nil; i++ {
			err = do(&batch[i])
		}
	}
	return err
}

// last returns the position of the table's last message, or 0. A consumer cannot tell that it has
// had the last, as it may be on a replica that lags.
func (t *Table) last(ctx context.Context, info *jetstream.StreamInfo) (position uint64, err error) {
	switch {
	case info.State.Msgs == 0:
		return 0, nil
	case t.subject == "":
		return info.State.LastSeq, nil
	}
	err = t.server.retry(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		old, err := js.Conn().JetStream() // package jetstream would ask any replica
		if err != nil {
			return err
		}
		msg, err := old.GetLastMsg(t.name, t.subject, nats.Context(ctx))
		if err == nil {
			position = msg.Sequence
		}
		return err
	})
	if errors.Is(err, nats.ErrMsgNotFound) {
		return 0, nil
	}
	return position, err
}
