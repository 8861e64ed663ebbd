// Package link connects to a cluster's NATS servers from outside: to Grid nodes with their token,
// or to somebody else's servers with NATS's usual credentials. A connection keeps itself up.
package link

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/token"
)

const (
	dialTimeout = 3 * time.Second
	redialPause = 100 * time.Millisecond
)

// ErrWrongToken means that the nodes have another token.
var ErrWrongToken = errors.New("the token is wrong")

// ErrAbsent means that nothing listens at the addresses.
var ErrAbsent = errors.New("connection refused")

func keepUp(o *nats.Options) error {
	o.Timeout = dialTimeout
	o.MaxReconnect, o.ReconnectWait, o.ReconnectJitterTLS = -1, redialPause, redialPause/2
	o.PingInterval, o.MaxPingsOut = time.Second, 2                  // leaves a frozen server
	o.AsyncErrorCB = func(*nats.Conn, *nats.Subscription, error) {} // what is dropped is asked for again
	return nil
}

// Nodes is how to reach Grid nodes.
type Nodes struct {
	Servers []string // host:port
	Token   token.Token
	TLS     bool // it is used off loopback anyway, and if the nodes ask for it

	// Redirect, if set, returns the address to dial each time, in place of the servers'.
	Redirect func() (string, error)
}

// Connect returns a connection to one of the nodes.
func (n Nodes) Connect() (nc *nats.Conn, err error) {
	for _, address := range n.Servers {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, fmt.Errorf("server %q: want HOST:PORT", address)
		}
		n.TLS = n.TLS || !token.Loopback(host)
	}
	opts := nats.GetDefaultOptions()
	opts.Servers, opts.CustomDialer, opts.NoRandomize, opts.SkipHostLookup = n.Servers, n, true, true
	opts.User, opts.Password = token.ClientUser, n.Token.Password(token.ClientUser)
	if n.TLS {
		authority, err := n.Token.Authority()
		if err != nil {
			return nil, err
		}
		opts.TLSConfig = authority.PeerTLS()
	}
	if err := keepUp(&opts); err != nil {
		return nil, err
	}
	if nc, err = opts.Connect(); errors.Is(err, nats.ErrTLS) && !n.TLS {
		n.TLS = true // the node listens on other addresses too
		return n.Connect()
	} else if err != nil {
		return nil, n.explain(err)
	}
	return nc, nil
}

func (n Nodes) explain(err error) error {
	where := strings.Join(n.Servers, ", ")
	if _, foreign := errors.AsType[*tls.CertificateVerificationError](err); foreign || errors.Is(err, nats.ErrAuthorization) {
		return fmt.Errorf("%s: %w; give the cluster's in GRID_TOKEN or --token-file", where, ErrWrongToken)
	}
	if errors.Is(err, nats.ErrNoServers) {
		err = ErrAbsent
	}
	return fmt.Errorf("cannot reach a node at %s: %w; check the address, and that gridctl node runs there", where, err)
}

// Dial implements [nats.CustomDialer].
func (n Nodes) Dial(network, address string) (conn net.Conn, err error) {
	if n.Redirect != nil {
		if address, err = n.Redirect(); err != nil {
			return nil, err
		}
	}
	// Nodes tell a client about each other, and one of them may be off this machine.
	if host, _, _ := net.SplitHostPort(address); !n.TLS && !token.Loopback(host) {
		return nil, fmt.Errorf("will not reach %s without TLS", address)
	}
	return net.DialTimeout(network, address, dialTimeout)
}

// SplitServers reads a list of addresses as users write it.
func SplitServers(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}
