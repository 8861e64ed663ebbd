package step

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// A Link is a job's line to its node.
type Link interface {
	Ask(context.Context, protocol.Question) (protocol.Answer, error)
	Log(protocol.LogLine)
}

// A Scope is what the jobs of one batch have in common.
type Scope struct {
	Batch   uint64
	Work    protocol.Work
	Node    job.Node
	Scratch string
	Link    Link
	Shared  *Shared
	Caches  *Caches
	Preview *cacheop.Preview // of the work's Near, or nil
}

// Shared holds what a task's setup has built for one run in one process.
type Shared struct {
	mu    sync.Mutex
	state any // its type is the task's own
	built bool
}

// An Attempt is the context of one try at a job, and the [job.Host] in it.
type Attempt struct {
	context.Context

	// At is the record or key being worked on, if any. It is put in front of an error.
	At fmt.Stringer

	scope     *Scope
	step      protocol.Step
	job       protocol.Job
	preparing bool

	mu           sync.Mutex
	counters     map[string]int64
	unit         string         // what transactions are being counted for
	transactions map[string]int // by affinity key
}

// A Position is an [Attempt.At] that lies in the input.
type Position interface {
	Source() (file string, line int64)
}

// Value implements [context.Context].
func (a *Attempt) Value(key any) any {
	switch key.(type) {
	case job.HostKey:
		return a
	case cacheop.BackendKey:
		return a.scope.Caches
	}
	return a.Context.Value(key)
}

// AttemptOf returns the attempt that a context belongs to, or nil.
func AttemptOf(ctx context.Context) *Attempt {
	a, _ := ctx.Value(job.HostKey{}).(*Attempt)
	return a
}

// Work returns what the attempt is part of.
func (a *Attempt) Work() *protocol.Work { return &a.scope.Work }

// Step returns which of the task's functions the attempt is at.
func (a *Attempt) Step() protocol.Step { return a.step }

// Prepare builds the run's shared state, unless another job in this process has.
func (a *Attempt) Prepare(build func() (any, error)) (err error) {
	s := a.scope.Shared
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.built {
		a.preparing = true
		defer func() { a.preparing = false }()
		s.state, err = build()
		s.built = err == nil
	}
	return err
}

// State returns what Prepare built. It is nil if the task has no setup.
func (a *Attempt) State() any { return a.scope.Shared.state }

// Ask puts a question to the node and waits for the answer.
func (a *Attempt) Ask(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	q.Batch, q.Job = a.scope.Batch, a.job.Index
	return a.scope.Link.Ask(ctx, q)
}

// Self implements [job.Host].
func (a *Attempt) Self() job.Node { return a.scope.Node }

// Nodes implements [job.Host].
func (a *Attempt) Nodes() []job.Node {
	answer, _ := a.Ask(context.Background(), protocol.Question{Nodes: true}) // a live node always answers
	return answer.Nodes
}

// Scratch implements [job.Host].
func (a *Attempt) Scratch() string { return a.scope.Scratch }

// Attempt implements [job.Host].
func (a *Attempt) Attempt() int { return a.job.Attempt }

// Scheduled implements [job.Host].
func (a *Attempt) Scheduled() time.Time { return a.scope.Work.Scheduled.Time() }

// Source implements [job.Host].
func (a *Attempt) Source() (string, int64) {
	if p, ok := a.At.(Position); ok {
		return p.Source()
	}
	return "", 0
}

// Logger implements [job.Host].
func (a *Attempt) Logger() *slog.Logger {
	return slog.New(&logHandler{link: a.scope.Link}).With("job", a.job.Index)
}

// Count implements [job.Host].
func (a *Attempt) Count(name string, delta int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.counters == nil {
		a.counters = map[string]int64{}
	}
	a.counters[name] += delta
}

func (a *Attempt) takeCounters() map[string]int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	counters := a.counters
	a.counters = nil
	return counters
}
