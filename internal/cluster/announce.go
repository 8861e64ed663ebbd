package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/bus"
)

// Join makes this process a member, and beats with its current condition until leave is called.
func (r *Roster) Join(self Member, condition func() Condition) (leave func(), err error) {
	self.Condition = condition()
	r.hear(&beat{Member: self})
	err = errors.Join(
		ping.Serve(r.bus, self.ID, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil }),
		hello.Serve(r.bus, bus.All, func(context.Context, struct{}) ([]Member, error) {
			members, _ := r.Members()
			return members, nil
		}),
	)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.announce(ctx, self, condition)
	}()
	return func() { cancel(); <-done }, nil
}

// Hasten sends the next beat now, as when the load has just fallen.
func (r *Roster) Hasten() {
	select {
	case r.urgent <- struct{}{}:
	default:
	}
}

func (r *Roster) announce(ctx context.Context, self Member, condition func() Condition) {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for leaving := false; !leaving; {
		select {
		case <-ctx.Done():
			leaving = true
		case <-ticker.C:
		case <-r.urgent:
		}
		self.Condition = condition()
		_ = beats.Send(r.bus, bus.All, &beat{Member: self, Leaving: leaving}) // a lost beat is followed by the next
	}
}
