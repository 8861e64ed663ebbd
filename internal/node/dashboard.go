package node

import (
	"net/http"

	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/web"
)

// dashboard returns the pages of a node that has joined.
func (n *node) dashboard() (http.Handler, error) {
	conn := n.conn
	if conn == nil { // the node only computes
		own, end, err := remote.Within(n.nc, n.roster, n.store, n.Log)
		if n.onStop(end); err != nil {
			return nil, err
		}
		conn = own
	}
	return web.New(web.Config{Conn: conn, Token: n.Token, Log: n.Log}), nil
}
