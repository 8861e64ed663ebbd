// Package bus carries typed messages of any size over core NATS.
//
// Delivery is at most once. Messages to one address of a [Topic] are handled in the order in which
// they were sent, whatever their size. A message that exceeds what NATS takes travels as a parcel, which the
// receiver pulls piece by piece, so nobody is flooded.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/job"
)

// All is the address that every listener for broadcasts shares.
const All = "all"

const errorHeader = "Grid-Error"

// ErrNobody means that nothing serves the address: the process behind it is gone.
var ErrNobody = nats.ErrNoResponders

// ErrClosed means that the bus was closed under an operation.
var ErrClosed = nats.ErrConnectionClosed

// A Bus owns the subscriptions made through it and the goroutines that handle their messages.
type Bus struct {
	// Detours, if set before the bus is used, is called for each message that has no shortcut.
	Detours func()

	nc        *nats.Conn
	log       *slog.Logger
	address   string
	shortcuts sync.Map // address → *Bus

	ctx    context.Context
	cancel context.CancelFunc

	mu       sync.Mutex
	subs     []*nats.Subscription
	setUps   []func(*Bus) error
	handlers sync.WaitGroup
	outboxes map[route]*outbox // those with something to send
	broken   chan struct{}
}

// New returns a bus on the connection, which stays the caller's to close.
func New(nc *nats.Conn, log *slog.Logger) *Bus {
	ctx, cancel := context.WithCancel(context.Background())
	b := &Bus{nc: nc, log: log, address: ident.New(), ctx: ctx, cancel: cancel, outboxes: map[route]*outbox{}, broken: make(chan struct{})}
	breaks := nc.StatusChanged(nats.RECONNECTING)
	b.Go(func() { b.watch(breaks) })
	return b
}

// Close stops listening, sends the small messages that are left, cancels the requests being served
// and waits for them.
func (b *Bus) Close() {
	b.mu.Lock()
	b.cancel()
	for _, sub := range b.subs {
		_ = sub.Unsubscribe() // fails only if the connection is closed, which ends it too
	}
	b.mu.Unlock()
	b.handlers.Wait()
}

// Closed is closed with the bus.
func (b *Bus) Closed() <-chan struct{} { return b.ctx.Done() }

func (b *Bus) subscribe(subject, queue string, handle nats.MsgHandler) error {
	sub, err := b.nc.QueueSubscribe(subject, queue, handle)
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subs = append(b.subs, sub)
	return nil
}

// Go runs f, which must end when the bus is closed, in a goroutine that Close waits for.
func (b *Bus) Go(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx.Err() == nil {
		b.handlers.Go(f)
	}
}

// subject spells every subject on the bus. Addresses are ids of our own making, never users' text.
func subject(address, name string) string { return "grid.to." + address + "." + name }

// A Method is a kind of request.
type Method[Req, Resp any] string

// Call makes a request. An error from the handler comes back as a *[job.Error]; any other error
// leaves open whether the request was served. The context must have a deadline.
func (m Method[Req, Resp]) Call(ctx context.Context, b *Bus, address string, req Req) (resp Resp, err error) {
	data, err := codec.Marshal(req)
	if err != nil {
		return resp, err
	}
	msg := nats.NewMsg(subject(address, string(m)))
	p, err := b.pack(msg, data)
	if err != nil {
		return resp, err
	}
	defer p.close()
	reply, err := b.nc.RequestMsgWithContext(ctx, msg)
	if err != nil {
		return resp, err
	}
	defer b.acknowledge(reply)
	if reply.Header.Get(errorHeader) == "" {
		return open[Resp](ctx, b, reply)
	}
	refusal, err := open[job.Error](ctx, b, reply)
	if err != nil {
		return resp, err
	}
	return resp, &refusal
}

// Serve answers the requests for an address, each in its own goroutine.
// Where several processes serve one address, one of them gets each request.
func (m Method[Req, Resp]) Serve(b *Bus, address string, handle func(context.Context, Req) (Resp, error)) error {
	answer := func(msg *nats.Msg) ([]byte, error) {
		req, err := open[Req](b.ctx, b, msg)
		if err != nil {
			return nil, err
		}
		resp, err := handle(b.ctx, req)
		if err != nil {
			return nil, err
		}
		return codec.Marshal(resp)
	}
	return b.subscribe(subject(address, string(m)), "grid", func(msg *nats.Msg) {
		b.Go(func() {
			data, err := answer(msg)
			if err := b.reply(msg, data, err); err != nil && b.ctx.Err() == nil {
				b.log.Warn("could not reply", "subject", msg.Subject, "err", err)
			}
		})
	})
}

func (b *Bus) reply(request *nats.Msg, data []byte, failure error) (err error) {
	reply := nats.NewMsg(request.Reply)
	if failure != nil {
		if b.ctx.Err() != nil {
			return nil // shutting down is no verdict on the request
		}
		reply.Header.Set(errorHeader, "1")
		if data, err = codec.Marshal(AsError(failure)); err != nil {
			return err
		}
	}
	return b.post(b.ctx, reply, data)
}

// AsError returns err in the form that can travel.
func AsError(err error) *job.Error {
	if e, ok := errors.AsType[*job.Error](err); ok {
		return e
	}
	return &job.Error{Kind: job.Failed, Message: err.Error()}
}

// Refused reports whether err is a handler's answer rather than a failure to reach it.
func Refused(err error) bool {
	_, ok := errors.AsType[*job.Error](err)
	return ok
}

func open[T any](ctx context.Context, b *Bus, msg *nats.Msg) (value T, err error) {
	data, err := b.unpack(ctx, msg)
	if err != nil {
		return value, err
	}
	return codec.Unmarshal[T](data)
}
