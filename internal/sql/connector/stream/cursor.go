package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/wait"
)

const (
	heartbeat  = 500 * time.Millisecond // a consumer that misses two is given up
	batchWait  = 3 * heartbeat
	batchBytes = 8 << 20

	pullMessages = 4096
	pullBytes    = 16 << 20
	abandonAfter = 30 * time.Second
)

// A delivery is a message as it came.
type delivery struct {
	position uint64
	time     time.Time
	subject  string
	data     []byte
}

// A cursor reads a table's messages in order, each once, through as many consumers as that takes.
type cursor struct {
	table    *Table
	stream   *jetstream.StreamInfo // as it was last seen
	position uint64                // no message up to here is still to come

	consumer  jetstream.Consumer // nil if there is none
	messages  jetstream.MessagesContext
	delivered uint64 // by this consumer
	batch     []delivery
}

func (t *Table) cursor(ctx context.Context, after uint64) (*cursor, error) {
	info, err := t.info(ctx)
	if err != nil {
		return nil, err
	}
	if info.Config.Retention != jetstream.LimitsPolicy {
		return nil, errors.New("reading it would remove its messages; only a stream with limits retention can be read")
	}
	return &cursor{table: t, stream: info, position: after}, nil
}

// next returns up to so many messages, which are valid until the next call. It returns none if it
// has waited a while in vain, and has then refreshed c.stream.
func (c *cursor) next(ctx context.Context, most int) ([]delivery, error) {
	if c.consumer == nil {
		if err := c.attach(ctx); err != nil {
			return nil, err
		}
	}
	if !c.fill(ctx, most) {
		c.detach()
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(c.batch) > 0:
		return c.batch, nil
	}
	if err := c.catchUp(ctx); err != nil {
		return nil, err
	}
	return nil, c.refresh(ctx)
}

// fill takes the messages that are at hand, and reports whether the consumer is still sound.
func (c *cursor) fill(ctx context.Context, most int) (sound bool) {
	ctx, cancel := context.WithTimeout(ctx, batchWait)
	defer cancel()
	within := jetstream.NextContext(ctx)
	c.batch = c.batch[:0]
	for size, drained := 0, false; len(c.batch) < most && size < batchBytes && !drained; {
		msg, err := c.messages.Next(within)
		if err != nil {
			return ctx.Err() != nil
		}
		meta, err := msg.Metadata()
		if c.delivered++; err != nil || meta.Sequence.Consumer != c.delivered {
			return false // one was lost on the way
		}
		if meta.Sequence.Stream > c.position { // a replica that lags may start early
			c.position, drained, size = meta.Sequence.Stream, meta.NumPending == 0, size+len(msg.Data())
			c.batch = append(c.batch, delivery{c.position, meta.Timestamp, msg.Subject(), msg.Data()})
		}
	}
	return true
}

// catchUp moves an idle cursor past what is deleted or of other subjects, up to where the stream
// was last seen to end. If instead a message is waiting, the consumer has lost it or is stuck.
func (c *cursor) catchUp(ctx context.Context) error {
	waiting, err := c.table.firstAfter(ctx, c.position)
	switch {
	case err != nil:
		return cmp.Or(c.refresh(ctx), err) // which knows better if the stream is gone
	case waiting == nowhere:
		c.position = max(c.position, c.stream.State.LastSeq)
		return nil
	}
	c.detach()
	return wait.For(ctx, retryPause)
}

// refresh looks at the stream again, and fails if it is not the same one.
func (c *cursor) refresh(ctx context.Context) error {
	info, err := c.table.info(ctx)
	if err != nil {
		return err
	}
	if !info.Created.Equal(c.stream.Created) {
		return errors.New("it was deleted and made again while it was being read")
	}
	c.stream = info
	return nil
}

func (c *cursor) attach(ctx context.Context) error {
	err := c.table.server.retry(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		consumer, err := js.CreateConsumer(ctx, c.table.name, jetstream.ConsumerConfig{
			FilterSubject: c.table.subject, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: c.position + 1,
			AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: abandonAfter,
		})
		if err != nil {
			return err
		}
		limit := max(pullBytes, 2*int(js.Conn().MaxPayload()))
		c.messages, err = consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(pullMessages, limit),
			jetstream.PullHeartbeat(heartbeat), jetstream.PullExpiry(2*heartbeat))
		if err == nil {
			c.consumer, c.delivered = consumer, 0
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot make a consumer: %w", err)
	}
	return c.refresh(ctx)
}

// detach gives up the consumer. It waits for no answer, since that one's server may be dead.
func (c *cursor) detach() {
	if c.consumer == nil {
		return
	}
	c.messages.Stop()
	if js := c.table.server.connected(); js != nil {
		subject := jetstream.DefaultAPIPrefix + "CONSUMER.DELETE." + c.table.name + "." + c.consumer.CachedInfo().Name
		_ = js.Conn().PublishRequest(subject, nats.NewInbox(), nil) // failing that, it expires
	}
	c.consumer = nil
}
