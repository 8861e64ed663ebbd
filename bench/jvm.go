package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/grid/grid/internal/testbed"
)

// A jvm is a process of a peer, which Driver.java runs. It answers each line with "ok", the
// nanoseconds that it took and the answer, or with "error" and a message, between tabs. Its first
// answer, unasked, is its version.
type jvm struct {
	cmd      *exec.Cmd
	requests io.Writer
	replies  *bufio.Reader
	log      string
	version  string
}

// startJVM returns once the process is ready.
func startJVM(ctx context.Context, cmd *exec.Cmd, logPath string) (*jvm, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // the process writes to its own descriptor
	cmd.Stderr, cmd.SysProcAttr = log, testbed.DieWithParent()
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	j := &jvm{cmd: cmd, requests: requests, replies: bufio.NewReader(replies), log: logPath}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ready, err := j.await(ctx)
	if err != nil {
		j.kill()
		return nil, err
	}
	j.version = ready.answer
	return j, nil
}

func (j *jvm) do(ctx context.Context, r request) (reply, error) {
	if _, err := io.WriteString(j.requests, r.line()); err != nil {
		return reply{}, fmt.Errorf("the JVM has gone; see %s", j.log)
	}
	return j.await(ctx)
}

// await kills the process if the context ends first.
func (j *jvm) await(ctx context.Context) (reply, error) {
	defer context.AfterFunc(ctx, func() { _ = j.cmd.Process.Kill() })() // it may have exited
	for {
		line, err := j.replies.ReadString('\n')
		if ctx.Err() != nil {
			return reply{}, fmt.Errorf("no answer: %w; see %s", ctx.Err(), j.log)
		} else if err != nil {
			return reply{}, fmt.Errorf("the JVM has exited; see %s", j.log)
		}
		switch kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); kind {
		case "ok":
			number, answer, _ := strings.Cut(rest, "\t")
			nanos, err := strconv.ParseInt(number, 10, 64)
			return reply{time.Duration(nanos), answer}, err
		case "error":
			return reply{}, fmt.Errorf("%.400s; see %s", rest, j.log)
		default:
			fmt.Fprint(os.Stderr, line) // a warning of the JVM itself
		}
	}
}

func (j *jvm) kill() {
	_ = j.cmd.Process.Kill() // it may have exited
	_ = j.cmd.Wait()         // it was killed
}
