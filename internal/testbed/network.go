package testbed

import (
	"net"
	"sync"
)

// A network is a proxy for each direction between each two nodes.
type network struct {
	mu        sync.Mutex
	listeners []net.Listener
	cut       map[[2]*Node]chan struct{} // closed when the link is mended
}

// Cut silences the links between a node and some others, as a failed switch does: nothing is
// refused, and what was sent arrives late if at all.
func (c *Cluster) Cut(n *Node, others ...*Node) {
	w := c.network
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cut = map[[2]*Node]chan struct{}{}
	for _, other := range others {
		w.cut[[2]*Node{n, other}], w.cut[[2]*Node{other, n}] = make(chan struct{}), make(chan struct{})
	}
}

// Mend undoes Cut.
func (c *Cluster) Mend() { c.network.mend() }

func (w *network) mend() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, mended := range w.cut {
		close(mended)
	}
	w.cut = nil
}

// route returns the address at which one node reaches another. A nil network has no proxies.
func (w *network) route(from, to *Node) (string, error) {
	if w == nil || from == to || to.Route == "" {
		return to.Route, nil
	}
	link := [2]*Node{from, to}
	return w.listen(func(near net.Conn) {
		w.pass(link)
		far, err := net.Dial("tcp", to.Route)
		if err != nil {
			_ = near.Close()
			return
		}
		go w.copy(link, far, near)
		w.copy(link, near, far)
	})
}

func (w *network) listen(serve func(net.Conn)) (address string, err error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listeners = append(w.listeners, l)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go serve(conn) // it ends with its nodes
		}
	}()
	return l.Addr().String(), nil
}

// pass waits while a link is cut.
func (w *network) pass(link [2]*Node) {
	w.mu.Lock()
	mended := w.cut[link]
	w.mu.Unlock()
	if mended != nil {
		<-mended
	}
}

func (w *network) copy(link [2]*Node, to, from net.Conn) {
	defer to.Close() //nolint:errcheck // the other direction may have closed it
	for buffer := make([]byte, 64<<10); ; {
		n, readErr := from.Read(buffer)
		w.pass(link)
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

func (w *network) close() {
	w.mend()
	for _, l := range w.listeners {
		_ = l.Close() // nothing else does
	}
}
