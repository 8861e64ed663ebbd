package bus

import (
	"github.com/nats-io/nats.go"
)

// Address returns an address that is this bus's alone, for replies.
func (b *Bus) Address() string { return b.address }

// OnEachLine has setUp listen at the address of this bus, and of every shortcut that it gets.
// Call it before the first shortcut is added.
func (b *Bus) OnEachLine(setUp func(line *Bus) error) error {
	b.mu.Lock()
	b.setUps = append(b.setUps, setUp)
	b.mu.Unlock()
	return setUp(b)
}

// Toward returns the best line to an address: a shortcut if there is one, and otherwise this bus.
// Messages on different lines can overtake each other.
func (b *Bus) Toward(address string) *Bus {
	if line, ok := b.shortcuts.Load(address); ok {
		return line.(*Bus)
	}
	if b.Detours != nil {
		b.Detours()
	}
	return b
}

// AddShortcut uses a connection for an address, because it leads straight to the process there and
// so saves a hop each way. The returned function undoes that; the connection stays the caller's.
func (b *Bus) AddShortcut(address string, nc *nats.Conn) (remove func(), err error) {
	line := New(nc, b.log)
	b.mu.Lock()
	setUps := b.setUps
	b.mu.Unlock()
	for _, setUp := range setUps {
		if err := setUp(line); err != nil {
			line.Close()
			return nil, err
		}
	}
	b.shortcuts.Store(address, line)
	return func() {
		b.shortcuts.Delete(address)
		line.Close()
	}, nil
}
