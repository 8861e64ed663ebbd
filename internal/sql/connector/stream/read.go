package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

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
	return slices.DeleteFunc(fields, func(f object.Field) bool { return !inBody(f) }), t.blame(err)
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
	for last := c.stream.State.LastSeq; c.position < last; {
		if waiting, err := t.firstAfter(ctx, c.position); err != nil || waiting > last {
			return err
		}
		batch, err := c.next(ctx, pullMessages)
		for i := 0; i < len(batch) && batch[i].position <= last && err == nil; i++ {
			err = do(&batch[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nowhere is later than any position.
const nowhere uint64 = math.MaxUint64

// firstAfter returns the position of the table's next message, or nowhere. It asks the leader, as
// a consumer may be on a replica that lags, and package jetstream may ask one.
func (t *Table) firstAfter(ctx context.Context, after uint64) (position uint64, err error) {
	request, _ := json.Marshal(map[string]any{"seq": after + 1, "next_by_subj": cmp.Or(t.subject, ">")}) // such a map always has JSON
	err = t.server.retry(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		var answer struct {
			Error   *jetstream.APIError
			Message struct{ Seq uint64 }
		}
		reply, err := js.Conn().RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+t.name, request)
		if err == nil {
			err = json.Unmarshal(reply.Data, &answer)
		}
		if position = answer.Message.Seq; answer.Error != nil {
			return answer.Error
		}
		return err
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nowhere, nil
	}
	return position, err
}
