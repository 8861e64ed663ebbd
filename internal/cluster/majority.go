package cluster

import (
	"time"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/wait"
)

// seekEvery gives a connection time to hear every node's beat.
const seekEvery = time.Second

// SeekMajority has a connection to a cluster of nodes try the other addresses that it knows, when it
// has lost half of the nodes or more. Its own node may be the one that is cut off.
func (r *Roster) SeekMajority(nc *nats.Conn) {
	r.wg.Go(func() {
		most, tried := len(r.Keepers()), 0
		for wait.For(r.ctx, seekEvery) == nil {
			switch live := len(r.Keepers()); {
			case 2*live > most:
				most, tried = max(most, live), 0
			case !nc.IsConnected():
			case tried < len(nc.Servers())-1:
				tried++
				_ = nc.ForceReconnect() // it fails only if the connection is closed
			default:
				most = live // it is the same everywhere
			}
		}
	})
}
