package stream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/connector/source"
)

const (
	windowMessages = 1024
	windowBytes    = 8 << 20
	ackTimeout     = 10 * time.Second
)

// Write publishes a message for each row. Messages have no keys, so none is overwritten.
// If it fails once a message may have been stored, the error is [cacheop.Unknown].
func (t *Table) Write(ctx context.Context, columns []int, rows source.Pages, _ bool) (int64, error) {
	info, err := t.info(ctx)
	if err != nil {
		return 0, t.blame(err)
	}
	p, err := t.publisher()
	if err != nil {
		return 0, t.blame(err)
	}
	defer p.js.CleanupPublisher()
	e := &encoder{table: t, fields: source.Pick(t.mapping, columns), subjects: info.Config.Subjects}
	err = source.EachRow(rows, len(columns), func(cells []codec.Raw) error {
		msg, err := e.message(cells)
		if err == nil {
			err = p.add(ctx, msg)
		}
		return t.blame(err)
	})
	if err == nil {
		err = t.blame(p.flush(ctx))
	}
	if err != nil && (p.stored > 0 || p.inDoubt) {
		err = cacheop.Failf(cacheop.Unknown, "%v; at least %d of the rows were published, and stay in the stream", err, p.stored)
	}
	return p.stored, err
}

// A publisher sends messages a window at a time, so that a small write with a bad row sends nothing.
type publisher struct {
	js     jetstream.JetStream
	stream string
	room   func() error
	window []*nats.Msg
	size   int

	stored  int64
	inDoubt bool // a message got no answer
}

func (t *Table) publisher() (*publisher, error) {
	js, err := t.server.connect()
	if err == nil {
		js, err = jetstream.New(js.Conn(), jetstream.WithPublishAsyncTimeout(ackTimeout))
	}
	return &publisher{js: js, stream: t.name, room: t.server.room}, err
}

func (p *publisher) add(ctx context.Context, msg *nats.Msg) error {
	if p.window, p.size = append(p.window, msg), p.size+len(msg.Data); len(p.window) < windowMessages && p.size < windowBytes {
		return nil
	}
	return p.flush(ctx)
}

func (p *publisher) flush(ctx context.Context) (err error) {
	if len(p.window) == 0 {
		return nil
	}
	if err := p.room(); err != nil {
		return err
	}
	var acks []jetstream.PubAckFuture
	for _, msg := range p.window {
		var ack jetstream.PubAckFuture
		// A retry would put the message after later ones.
		if ack, err = p.js.PublishMsgAsync(msg, jetstream.WithExpectStream(p.stream), jetstream.WithRetryAttempts(0)); err != nil {
			break
		}
		acks = append(acks, ack)
	}
	p.window, p.size = p.window[:0], 0
	for _, ack := range acks {
		err = cmp.Or(err, p.await(ctx, ack))
	}
	return classify(err)
}

func (p *publisher) await(ctx context.Context, ack jetstream.PubAckFuture) error {
	select {
	case <-ack.Ok():
		p.stored++
		return nil
	case err := <-ack.Err():
		_, refused := errors.AsType[*jetstream.APIError](err)
		p.inDoubt = p.inDoubt || !refused && !errors.Is(err, jetstream.ErrNoStreamResponse)
		return err
	case <-ctx.Done():
		p.inDoubt = true
		return context.Cause(ctx)
	}
}
