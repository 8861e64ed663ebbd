package node

import (
	"context"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/grid/grid/internal/home"
)

// unready returns why clients had better use another node, if they had. Anybody may ask, so it names
// nothing that is stored and no other node. The context is the node's life.
func (n *node) unready(life context.Context) string {
	switch awaited := n.awaited.Load(); {
	case life.Err() != nil:
		return "stopping"
	case awaited != nil:
		return "waiting for " + *awaited
	case !n.ready.Load():
		return "starting"
	case !n.nc.IsConnected():
		return "waiting for the servers"
	case n.kind() == home.Member && n.server.NumRemotes() == 0:
		return "waiting for the other nodes: it reaches none"
	case n.drained.Load():
		return "draining"
	case n.disk.full.Load():
		return "the disk is full"
	}
	return ""
}

// notify tells systemd, if that has started the node, of a change and what to show as its status.
func (n *node) notify(change, status string) {
	if n.Background {
		return // the socket is that of whichever service ran the command
	}
	if _, err := daemon.SdNotify(false, "STATUS="+status+"\n"+change); err != nil {
		n.Log.Warn("could not tell systemd", "status", status, "err", err)
	}
}
