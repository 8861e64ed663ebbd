package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/cacheop"
)

const (
	readMessages = 4000
	readBytes    = 1 << 20
	readTimeout  = time.Second // between messages; the replica that was asked may be frozen
)

// Read returns some of the entries after a sequence, in order, from any replica. None means that
// this replica has no more yet. Entries that have been overwritten since are silently absent.
func (b *Bucket) Read(ctx context.Context, after uint64) (changes []cacheop.Change, err error) {
	sub, err := b.store.nc.SubscribeSync(b.store.nc.NewInbox())
	if err != nil {
		return nil, err
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only if the connection is closed
	request := fmt.Appendf(nil, `{"seq":%d,"batch":%d,"max_bytes":%d}`, after+1, readMessages, readBytes)
	if err := b.store.nc.PublishRequest(directGet+b.stream, sub.Subject, request); err != nil {
		return nil, err
	}
	for previous := "0"; ; {
		msg, err := sub.NextMsg(readTimeout)
		if err == nil {
			err = context.Cause(ctx)
		}
		// Each message names the one before it, so one that was dropped cannot pass for overwritten.
		if err != nil || msg.Header.Get("Status") != "" || msg.Header.Get(jetstream.LastSequenceHeader) != previous {
			if len(changes) > 0 {
				err = nil
			}
			return changes, err
		}
		previous = msg.Header.Get(jetstream.SequenceHeader)
		sequence, err := strconv.ParseUint(previous, 10, 64)
		if err != nil {
			return nil, err
		}
		changes = append(changes, b.change(msg.Header.Get(jetstream.SubjectHeader), sequence, msg.Header, msg.Data))
	}
}

func (b *Bucket) change(subject string, sequence uint64, header nats.Header, data []byte) (c cacheop.Change) {
	c.Content, c.Key, _ = strings.Cut(strings.TrimPrefix(subject, b.prefix), ".")
	if c.Generation = sequence; header.Get(operationHeader) == "" && len(data) > 0 {
		c.Value = data
		c.Expires, _ = strconv.ParseInt(header.Get(expiresHeader), 10, 64) // none is never
	}
	return c
}

// Follow hands over the later changes to one cache's entries, in order, until the context ends.
// It returns once it is listening. take may block; a change that is overwritten meanwhile is skipped.
func (b *Bucket) Follow(ctx context.Context, content string, take func(cacheop.Change, error)) error {
	var messages jetstream.MessagesContext
	err := retry(ctx, func(try context.Context) error {
		last, err := b.Last(try)
		if err != nil {
			return err
		}
		consumer, err := b.store.js.OrderedConsumer(try, b.stream, jetstream.OrderedConsumerConfig{
			FilterSubjects:    []string{b.prefix + content + ".>"},
			DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
			OptStartSeq:       last + 1,
			InactiveThreshold: 30 * time.Second,
		})
		if err == nil {
			messages, err = consumer.Messages(jetstream.PullMaxMessages(64), jetstream.PullHeartbeat(time.Second))
		}
		return err
	})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, messages.Stop)
	go b.follow(messages, take) // Stop ends it
	return nil
}

func (b *Bucket) follow(messages jetstream.MessagesContext, take func(cacheop.Change, error)) {
	for {
		msg, err := messages.Next()
		var meta *jetstream.MsgMetadata
		if err == nil {
			meta, err = msg.Metadata()
		}
		if errors.Is(err, jetstream.ErrMsgIteratorClosed) {
			err = errors.New("the watch has ended")
		}
		if err != nil {
			take(cacheop.Change{}, err)
			return
		}
		take(b.change(msg.Subject(), meta.Sequence.Stream, msg.Headers(), msg.Data()), nil)
	}
}
