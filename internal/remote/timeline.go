package remote

import (
	"context"

	"github.com/grid/grid/internal/protocol"
)

// Timeline returns a run's timeline from its coordinator, or else as it was last stored.
func (c *Conn) Timeline(ctx context.Context, id string) (protocol.Timeline, error) {
	record, err := c.Store.Run(ctx, id)
	if err != nil {
		return protocol.Timeline{}, err
	}
	if record.Holder != "" {
		if t, err := request(ctx, c, record.Holder, protocol.Trace, id, watchTimeout); err == nil {
			return t, nil
		}
		if record, err = c.Store.Run(ctx, id); err != nil { // it may have ended just now
			return protocol.Timeline{}, err
		}
	}
	return c.Store.Timeline(ctx, record)
}
