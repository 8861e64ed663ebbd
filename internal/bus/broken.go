package bus

import "github.com/nats-io/nats.go"

// Broken returns a channel that is closed when the connection next breaks. Answers that were on
// their way are then lost, and need not be waited for.
func (b *Bus) Broken() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.broken
}

func (b *Bus) watch(breaks chan nats.Status) {
	defer b.nc.RemoveStatusListener(breaks)
	for {
		select {
		case <-b.ctx.Done():
			return
		case _, open := <-breaks:
			if !open {
				return
			}
		}
		b.mu.Lock()
		close(b.broken)
		b.broken = make(chan struct{})
		b.mu.Unlock()
	}
}
