package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/wait"
)

type requester interface {
	RequestWithContext(ctx context.Context, subject string, data []byte) (*nats.Msg, error)
}

// insistent repeats a request that changes nothing until one copy is answered. A request to a leader
// that has yet to be elected is never answered, and a slow answer should not be given up on.
type insistent struct{ nc *nats.Conn }

const insistEvery = 250 * time.Millisecond

func (i insistent) RequestWithContext(ctx context.Context, subject string, data []byte) (*nats.Msg, error) {
	return wait.Insist(ctx, func() time.Duration { return insistEvery }, func(ctx context.Context) (*nats.Msg, error) {
		return i.nc.RequestWithContext(ctx, subject, data)
	})
}

// command makes one try at a request of JetStream's that nats.go has no call for, or not all fields of.
// reply may be nil.
func command(ctx context.Context, nc requester, subject string, request map[string]any, reply any) error {
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	msg, err := nc.RequestWithContext(ctx, subject, data)
	if err != nil {
		return err
	}
	if bytes.Contains(msg.Data, []byte(`"error":`)) {
		var refusal struct {
			Error *jetstream.APIError `json:"error"`
		}
		if err := json.Unmarshal(msg.Data, &refusal); err == nil && refusal.Error != nil {
			return refusal.Error
		}
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(msg.Data, reply)
}

func hasCode(err error, code jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == code
}

func isConflict(err error) bool { return hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) }

// Codes of the server that nats.go has no names for.
const (
	errCodeNoResources   jetstream.ErrorCode = 10023
	errCodeNotMember     jetstream.ErrorCode = 10044
	errCodeOffline       jetstream.ErrorCode = 10118
	errCodeWriteInFlight jetstream.ErrorCode = 10164
)
