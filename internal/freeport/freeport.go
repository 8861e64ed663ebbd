// Package freeport picks loopback addresses for processes that must know each other's before they start.
package freeport

import (
	"fmt"
	"math/rand/v2"
	"net"
)

const tries = 100

// Pick returns an address for each port: with that port, unless it is zero or taken. Others come from
// below the range that the system gives out, so that no outgoing connection takes one meanwhile.
func Pick(ports ...int) (addresses []string, err error) {
	for _, port := range ports {
		l, err := hold(port)
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer l.Close() //nolint:errcheck // never used
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

func hold(port int) (l net.Listener, err error) {
	for try := 0; l == nil && try < tries; try++ {
		if port == 0 || try > 0 {
			port = 12000 + rand.IntN(20000)
		}
		l, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	}
	return l, err
}
