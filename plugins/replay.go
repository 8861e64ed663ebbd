package plugins

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"sync"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/job"
)

// replayEnv names a socket on which a task process finds its node. There is no handshake and nothing
// is inherited, so a debugger can start the process.
const replayEnv = "GRID_REPLAY"

// ReplayNode is what a job that is replayed takes for its node.
var ReplayNode = job.Node{Name: "replay", Slots: 1}

// serveReplay runs jobs until the other end hangs up.
func serveReplay(socket string, tasks []step.Task) error {
	c, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	frames, err := adopt[Event, Command](c)
	if err == nil {
		newGuest(frames, nil, ReplayNode, tasks).serve()
	}
	return err
}

// A Stand is where a task process that somebody else starts can find a node.
type Stand struct{ listener *net.UnixListener }

// NewStand listens in a folder, which only its user may enter.
func NewStand(dir string) (*Stand, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "node")})
	return &Stand{listener}, err
}

// Env returns the variable that the process must be started with.
func (s *Stand) Env() string { return replayEnv + "=" + s.listener.Addr().String() }

// Close ends any wait for a process.
func (s *Stand) Close() error { return s.listener.Close() }

// Accept waits for a process.
func (s *Stand) Accept() (*Visitor, error) {
	c, err := s.listener.AcceptUnix()
	if err != nil {
		return nil, err
	}
	frames, err := adopt[Command, Event](c)
	return &Visitor{frames}, err
}

// A Visitor is a task process that has come to a [Stand].
type Visitor struct{ frames *conn[Command, Event] }

// ErrLeft means that a visitor ended in the middle of a job.
var ErrLeft = errors.New("the task process ended before its job did")

// Run has the process run a batch of one job, whose log and questions go to the link.
func (v *Visitor) Run(ctx context.Context, batch *protocol.Batch, link step.Link) (protocol.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	var answering sync.WaitGroup
	defer answering.Wait()
	defer cancel()
	_ = v.frames.send(&Command{Run: batch}) // if the process has gone, receive says so
	for {
		switch event, err := v.frames.receive(); {
		case err != nil:
			return protocol.Result{}, ErrLeft
		case event.Log != nil:
			link.Log(*event.Log)
		case event.Request != nil:
			answering.Go(func() { v.answer(ctx, event.Request, link) })
		case len(event.Report.Results) > 0:
			return event.Report.Results[0], nil
		}
	}
}

func (v *Visitor) answer(ctx context.Context, request *Request, link step.Link) {
	answer, err := link.Ask(ctx, request.Question)
	reply := Reply{ID: request.ID, Answer: answer}
	if err != nil {
		reply.Err = err.Error()
	}
	_ = v.frames.send(&Command{Reply: &reply}) // a dead process needs no answer
}

// Close has the process exit.
func (v *Visitor) Close() error { return v.frames.socket.Close() }
