package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"
)

const (
	// MaxDirect is the size of the largest message that travels in one piece.
	// It leaves room for headers under NATS's default limit of 1 MiB.
	MaxDirect = 960 << 10

	maxParcel = 4 << 30

	parcelHeader = "Grid-Parcel" // where to ask for the piece at an offset; an empty request ends the transfer
	sizeHeader   = "Grid-Size"

	piecesInFlight = 4
	parcelPatience = 10 * time.Second
)

// A parcel serves the pieces of a large message. A nil parcel stands for a message that needs none.
type parcel struct {
	sub    *nats.Subscription
	pulled chan struct{} // signals each piece
	done   chan struct{}
}

func isParcel(msg *nats.Msg) bool { return msg.Header.Get(parcelHeader) != "" }

// pack puts data into msg, or else directions to it.
func (b *Bus) pack(msg *nats.Msg, data []byte) (*parcel, error) {
	if len(data) <= MaxDirect {
		msg.Data = data
		return nil, nil
	}
	p := &parcel{pulled: make(chan struct{}, 1), done: make(chan struct{})}
	finish := sync.OnceFunc(func() { close(p.done) })
	var err error
	p.sub, err = b.nc.Subscribe(b.nc.NewInbox(), func(pull *nats.Msg) {
		offset, err := strconv.Atoi(string(pull.Data))
		if err != nil || offset < 0 || offset >= len(data) {
			finish()
			return
		}
		_ = pull.Respond(data[offset:min(offset+MaxDirect, len(data))]) // the puller times out
		select {
		case p.pulled <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return nil, err
	}
	if msg.Header == nil {
		msg.Header = nats.Header{}
	}
	msg.Header.Set(parcelHeader, p.sub.Subject)
	msg.Header.Set(sizeHeader, strconv.Itoa(len(data)))
	return p, nil
}

func (p *parcel) close() {
	if p != nil {
		_ = p.sub.Unsubscribe() // fails only if the connection is closed, which ends it too
	}
}

// post publishes data, and serves its parcel until the receiver is done with it.
func (b *Bus) post(ctx context.Context, msg *nats.Msg, data []byte) error {
	p, err := b.pack(msg, data)
	if err != nil {
		return err
	}
	defer p.close()
	if err := b.nc.PublishMsg(msg); err != nil || p == nil {
		return err
	}
	for {
		select {
		case <-p.done:
			return nil
		case <-p.pulled:
		case <-time.After(parcelPatience):
			return errors.New("the receiver stopped fetching a large message")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// unpack returns a message's data, fetching it if need be.
func (b *Bus) unpack(ctx context.Context, msg *nats.Msg) ([]byte, error) {
	if !isParcel(msg) {
		return msg.Data, nil
	}
	size, err := strconv.Atoi(msg.Header.Get(sizeHeader))
	if err != nil || size < 0 || size > maxParcel {
		return nil, fmt.Errorf("a message of size %q is too large", msg.Header.Get(sizeHeader))
	}
	data := make([]byte, size)
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(piecesInFlight)
	for offset := 0; offset < size && ctx.Err() == nil; offset += MaxDirect {
		g.Go(func() error {
			return b.pull(ctx, msg.Header.Get(parcelHeader), offset, data[offset:min(offset+MaxDirect, size)])
		})
	}
	cut := ctx.Err() // the loop may have ended early with every started piece whole
	if err := g.Wait(); err != nil || cut != nil {
		return nil, fmt.Errorf("fetch a message of %d bytes: %w", size, errors.Join(err, cut))
	}
	return data, nil
}

func (b *Bus) pull(ctx context.Context, from string, offset int, piece []byte) error {
	ctx, cancel := context.WithTimeout(ctx, parcelPatience)
	defer cancel()
	reply, err := b.nc.RequestWithContext(ctx, from, strconv.AppendInt(nil, int64(offset), 10))
	if err != nil {
		return err
	}
	if copy(piece, reply.Data) != len(piece) {
		return errors.New("a piece is short")
	}
	return nil
}

// acknowledge lets the sender of a parcel go on.
func (b *Bus) acknowledge(msg *nats.Msg) {
	if isParcel(msg) {
		_ = b.nc.Publish(msg.Header.Get(parcelHeader), nil) // the sender times out
	}
}
