package bus

import (
	"runtime"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/codec"
)

// A Topic is a kind of one-way message. Those that are sent to an address at about the same time
// travel as one NATS message, so many concurrent callers cost little more than one.
type Topic[T any] string

const scratchSize = 4 << 10

var scratches = sync.Pool{New: func() any { return new([scratchSize]byte) }}

type route struct{ address, topic string }

// An outbox exists while its goroutine sends. What it holds is bounded by its senders' own limits:
// a credit, or a wait for the answer.
type outbox struct {
	bundles [][]byte // of encoded messages, back to back
}

// Send queues a message without blocking. It fails only for one that cannot be encoded.
func (t Topic[T]) Send(b *Bus, address string, message *T) error {
	c, err := codec.For[T]()
	if err != nil {
		return err
	}
	scratch := scratches.Get().(*[scratchSize]byte)
	defer scratches.Put(scratch)
	data, err := c.Append(scratch[:0], message)
	if err == nil {
		b.enqueue(route{address, string(t)}, data)
	}
	return err
}

func (b *Bus) enqueue(to route, data []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx.Err() != nil {
		return
	}
	box := b.outboxes[to]
	if box == nil {
		box = &outbox{}
		b.outboxes[to] = box
		b.handlers.Go(func() { b.empty(to, box) })
	}
	if last := len(box.bundles) - 1; last >= 0 && len(box.bundles[last])+len(data) <= MaxDirect {
		box.bundles[last] = append(box.bundles[last], data...)
	} else if len(data) <= scratchSize {
		box.bundles = append(box.bundles, append(make([]byte, 0, 4*len(data)), data...))
	} else {
		box.bundles = append(box.bundles, data)
	}
}

func (b *Bus) empty(to route, box *outbox) {
	for {
		runtime.Gosched() // lets the senders that are ready add theirs
		b.mu.Lock()
		bundles := box.bundles
		if box.bundles = nil; bundles == nil {
			delete(b.outboxes, to)
		}
		b.mu.Unlock()
		if bundles == nil {
			return
		}
		for _, bundle := range bundles {
			if err := b.post(b.ctx, &nats.Msg{Subject: subject(to.address, to.topic)}, bundle); err != nil && b.ctx.Err() == nil {
				b.log.Warn("could not send", "topic", to.topic, "err", err)
			}
		}
	}
}

// Listen hands the messages for an address to handle, which should not block.
// Large messages from different senders may be handled concurrently.
func (t Topic[T]) Listen(b *Bus, address string, handle func(*T)) error {
	c, err := codec.For[T]()
	if err != nil {
		return err
	}
	receive := func(msg *nats.Msg) {
		defer b.acknowledge(msg)
		data, err := b.unpack(b.ctx, msg)
		for len(data) > 0 && err == nil {
			message := new(T)
			if data, err = c.Decode(data, message); err == nil {
				handle(message)
			}
		}
		if err != nil {
			b.log.Warn("dropped a message", "subject", msg.Subject, "err", err)
		}
	}
	return b.subscribe(subject(address, string(t)), "", func(msg *nats.Msg) {
		if isParcel(msg) {
			b.Go(func() { receive(msg) })
		} else {
			receive(msg)
		}
	})
}
