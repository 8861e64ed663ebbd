// Package plugins is the boundary between a node and a task process.
//
// hashicorp/go-plugin shakes hands and checks the protocol version. Jobs then travel as frames on
// an inherited socketpair, which is several times faster than its RPC. Task authors use package
// task and need nothing from here.
//
// A task process leads its own process group. The group is killed when the process ends, and the
// process kills it when the node does, so neither outlives the node.
package plugins

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
)

// A Command is a frame from the node. One field is set.
type Command struct {
	Run    *protocol.Batch `json:"run,omitempty"`    // its id is unique in the process
	Cancel uint64          `json:"cancel,omitempty"` // a batch
	Reply  *Reply          `json:"reply,omitempty"`
}

// An Event is a frame from the task process. One field is set.
type Event struct {
	Report  *protocol.Report  `json:"report,omitempty"`
	Log     *protocol.LogLine `json:"log,omitempty"`
	Request *Request          `json:"request,omitempty"`
}

// A Request is a job's question, which gets exactly one [Reply].
type Request struct {
	ID       uint64            `json:"id"`
	Question protocol.Question `json:"question"`
}

// A Reply answers the [Request] with the same id.
type Reply struct {
	ID     uint64          `json:"id"`
	Answer protocol.Answer `json:"answer"`
	Err    string          `json:"err,omitempty"`
}

const (
	headerSize = 4
	maxFrame   = 3 * limit.Value // an argument for the job, one for the run, and room to spare
	keptBuffer = 1 << 20
)

// A conn sends and receives frames: a length, then msgpack.
// Any goroutine may send; only one may receive.
type conn[Out, In any] struct {
	socket *net.UnixConn
	reader *bufio.Reader
	out    *codec.Codec[Out]

	mu      sync.Mutex
	drained sync.Cond
	pending []byte
	spare   []byte
	writing bool
	err     error
}

// newConn takes over the file.
func newConn[Out, In any](file *os.File) (*conn[Out, In], error) {
	defer file.Close() //nolint:errcheck // the connection has its own descriptor
	socket, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return adopt[Out, In](socket.(*net.UnixConn))
}

// adopt takes over the socket.
func adopt[Out, In any](socket *net.UnixConn) (*conn[Out, In], error) {
	out, err := codec.For[Out]()
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	c := &conn[Out, In]{socket: socket, reader: bufio.NewReaderSize(socket, 64<<10), out: out}
	c.drained.L = &c.mu
	return c, nil
}

// send writes a frame, or leaves it to a sender that is about to write. It blocks while the other end
// does not read.
func (c *conn[Out, In]) send(frame *Out) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.writing && len(c.pending) > keptBuffer {
		c.drained.Wait()
	}
	start := len(c.pending)
	buf, err := c.out.Append(append(c.pending, 0, 0, 0, 0), frame)
	if err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(buf[start:], uint32(len(buf)-start-headerSize))
	if c.pending = buf; !c.writing {
		c.flush()
	}
	return c.err
}

func (c *conn[Out, In]) flush() {
	c.writing = true
	c.mu.Unlock()
	runtime.Gosched() // lets the senders that are ready share the system call
	c.mu.Lock()
	for len(c.pending) > 0 {
		buf := c.pending
		c.pending, c.spare = c.spare[:0], nil
		c.drained.Broadcast()
		c.mu.Unlock()
		_, err := c.socket.Write(buf)
		c.mu.Lock()
		if c.err = err; cap(buf) <= keptBuffer {
			c.spare = buf
		}
	}
	c.writing = false
}

func (c *conn[Out, In]) receive() (frame In, err error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(c.reader, header[:]); err != nil {
		return frame, err
	}
	size := binary.LittleEndian.Uint32(header[:])
	if size > maxFrame {
		return frame, fmt.Errorf("a frame of %d bytes is too large", size)
	}
	body := make([]byte, size) // never reused: the decoded frame aliases it
	if _, err := io.ReadFull(c.reader, body); err != nil {
		return frame, err
	}
	return codec.Unmarshal[In](body)
}
