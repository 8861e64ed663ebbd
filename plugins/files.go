package plugins

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"github.com/grid/grid/internal/jobfile"
)

// Requests for files have a socket of their own, because descriptors cannot pass through a buffered
// reader. A request is a frame. Its reply is one byte, an error number, with the descriptors attached.
type fileConn = conn[jobfile.Request, jobfile.Request]

// ServeFiles answers the process's requests for files until it dies. The files that do returns are
// closed here once the process has them.
func (p *Process) ServeFiles(do func(jobfile.Request) ([]*os.File, error)) {
	for {
		request, err := p.files.receive()
		if err != nil {
			return
		}
		files, failure := do(request)
		_, _, err = p.files.socket.WriteMsgUnix([]byte{errorNumber(failure)}, rights(files), nil)
		jobfile.Close(files)
		if err != nil {
			p.Kill() // it would wait for ever
		}
	}
}

func errorNumber(err error) byte {
	if errno, ok := errors.AsType[syscall.Errno](err); ok || err == nil {
		return byte(errno)
	}
	return byte(syscall.EINVAL)
}

func rights(files []*os.File) []byte {
	if len(files) == 0 {
		return nil
	}
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	return syscall.UnixRights(fds...)
}

// A fileAsker is the task process's end of the socket.
type fileAsker struct {
	mu   sync.Mutex // one request at a time
	conn *fileConn
}

// ask is [jobfile.Request.Do], done by the node.
func (a *fileAsker) ask(r jobfile.Request) (files []*os.File, _ error) {
	errno, fds, err := a.exchange(&r)
	for i, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), r.Paths[i]))
	}
	if err == nil && errno == 0 {
		return files, nil
	}
	if err == nil {
		err = errno
	}
	return files, &fs.PathError{Op: string(r.Verb), Path: r.Paths[len(files)], Err: err}
}

func (a *fileAsker) exchange(r *jobfile.Request) (errno syscall.Errno, fds []int, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.conn.send(r); err != nil {
		return 0, nil, fmt.Errorf("ask the node: %w", err)
	}
	reply, control := make([]byte, 1), make([]byte, syscall.CmsgSpace(4*jobfile.MaxOpen))
	_, n, flags, _, err := a.conn.socket.ReadMsgUnix(reply, control)
	if err != nil {
		return 0, nil, fmt.Errorf("ask the node: %w", err)
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if len(messages) > 0 {
		fds, err = syscall.ParseUnixRights(&messages[0])
	}
	if flags&syscall.MSG_CTRUNC != 0 {
		return syscall.EMFILE, fds, err // the system has dropped those that did not fit
	}
	return syscall.Errno(reply[0]), fds, err
}
