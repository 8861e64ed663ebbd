package plugins

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

const (
	maxLine      = 16 << 10
	tailLines    = 10
	maxTrace     = 60 // lines of a crash that are kept
	pipeCapacity = 64 << 10
)

// output reads what a process prints, and remembers enough to explain its death.
type output struct {
	pipe  *os.File
	raw   syscall.RawConn
	print func(line string)
	done  chan struct{}
	stale atomic.Bool // the tail is another run's

	mu      sync.Mutex
	buf     []byte
	partial []byte
	tail    []string
	crashed bool // tail begins with the runtime's report of a crash
}

func readOutput(pipe *os.File, print func(string)) *output {
	raw, _ := pipe.SyscallConn() // fails only for a nil file
	o := &output{pipe: pipe, raw: raw, print: print, done: make(chan struct{}), buf: make([]byte, pipeCapacity)}
	go func() {
		defer close(o.done)
		for ended := false; !ended; {
			err := raw.Read(func(fd uintptr) bool {
				n, err := o.read(fd)
				ended = n == 0
				return err != syscall.EAGAIN
			})
			ended = ended || err != nil
		}
	}()
	return o
}

// read takes what is in the pipe now.
func (o *output) read(fd uintptr) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, err := syscall.Read(int(fd), o.buf)
	for data := o.buf[:max(n, 0)]; len(data) > 0; {
		line, rest, whole := bytes.Cut(data, []byte("\n"))
		o.partial, data = append(o.partial, line[:min(len(line), maxLine-len(o.partial))]...), rest
		if whole {
			o.endLine()
		}
	}
	return n, err
}

func (o *output) endLine() {
	line := string(o.partial)
	o.partial = o.partial[:0]
	o.print(line)
	o.dropStale()
	switch {
	case strings.HasPrefix(line, "panic: "), strings.HasPrefix(line, "fatal error: "):
		o.tail, o.crashed = []string{line}, true
	case o.crashed && len(o.tail) >= maxTrace:
	case !o.crashed && len(o.tail) >= tailLines:
		o.tail = append(o.tail[1:], line)
	default:
		o.tail = append(o.tail, line)
	}
}

func (o *output) dropStale() {
	if o.stale.Swap(false) {
		o.tail, o.crashed = nil, false
	}
}

func (o *output) flush(unfinished bool) {
	_ = o.raw.Control(func(fd uintptr) { _, _ = o.read(fd) }) // a closed pipe has been flushed
	o.mu.Lock()
	defer o.mu.Unlock()
	if unfinished && len(o.partial) > 0 {
		o.endLine()
	}
}

func (o *output) close() {
	o.flush(true)
	_ = o.pipe.Close()
	<-o.done
}

// lastWords returns the runtime's one-line reason for a crash, if it gave one, and the last output.
// Call it after close.
func (o *output) lastWords() (cause, tail string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dropStale()
	if o.crashed {
		return o.tail[0], strings.TrimSpace(strings.Join(o.tail[1:], "\n"))
	}
	return "", strings.Join(o.tail, "\n")
}
