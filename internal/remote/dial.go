package remote

import (
	"errors"
	"fmt"
	"net"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/token"
)

// A dialer makes the first connection and every later one.
type dialer struct {
	secure bool     // TLS is required
	home   home.Dir // if set, dial whichever node has this folder now

	// revive, if set, starts a background node in place of one that has died.
	revive func()
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	if d.home != "" {
		contact, ok := d.home.Contact()
		if !ok {
			if d.revive != nil && !d.home.InUse() {
				d.revive()
			}
			return nil, errors.New("no node is running on " + string(d.home))
		}
		address = contact.Address
	}
	// Nodes tell a client about each other, and one of them may be off this machine.
	if host, _, _ := net.SplitHostPort(address); !d.secure && !token.Loopback(host) {
		return nil, fmt.Errorf("will not reach %s without TLS", address)
	}
	return net.DialTimeout(network, address, dialTimeout)
}
