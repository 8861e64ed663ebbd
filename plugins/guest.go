package plugins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/crew"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/seal"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/job"
)

// scratch is read before a task can change the environment.
var scratch = os.TempDir()

// A guest is the task process's end of the frames.
type guest struct {
	frames *conn[Event, Command]
	node   job.Node
	dir    string // where main has left the working directory
	tasks  []step.Task
	caches step.Caches
	crew   crew.Crew

	mu       sync.Mutex
	run      string // the one being served
	shared   *step.Shared
	memory   memory
	cancels  map[uint64]context.CancelFunc // by batch
	requests map[uint64]chan *Reply
	lastID   uint64
}

// newGuest needs seals only if its node sends previews.
func newGuest(frames *conn[Event, Command], seals *seal.Board, node job.Node, tasks []step.Task) *guest {
	dir, _ := os.Getwd()
	return &guest{
		dir:      dir,
		frames:   frames,
		node:     node,
		tasks:    tasks,
		caches:   step.Caches{Seals: seals},
		shared:   &step.Shared{},
		cancels:  map[uint64]context.CancelFunc{},
		requests: map[uint64]chan *Reply{},
	}
}

// serve obeys the node until it goes away.
func (g *guest) serve() {
	for {
		command, err := g.frames.receive()
		if err != nil {
			return
		}
		g.obey(command)
	}
}

func (g *guest) obey(c Command) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case c.Run != nil:
		g.memory.use(c.Run.Work.MemoryLimit)
		if c.Run.Work.Run != g.run {
			g.run, g.shared = c.Run.Work.Run, &step.Shared{}
			_ = os.Chdir(g.dir) // an earlier run may have left it; if it is gone, so is this process
		}
		ctx, cancel := batchContext(c.Run)
		g.cancels[c.Run.ID] = cancel
		shared := g.shared
		g.crew.Go(func() { g.execute(ctx, c.Run, shared) })
	case c.Reply != nil:
		if waiter := g.requests[c.Reply.ID]; waiter != nil {
			waiter <- c.Reply
		}
	case g.cancels[c.Cancel] != nil:
		g.cancels[c.Cancel]()
	}
}

func batchContext(b *protocol.Batch) (context.Context, context.CancelFunc) {
	if b.Remaining > 0 {
		return context.WithTimeout(context.Background(), b.Remaining)
	}
	return context.WithCancel(context.Background())
}

func (g *guest) execute(ctx context.Context, b *protocol.Batch, shared *step.Shared) {
	task := g.find(b)
	scope := &step.Scope{Batch: b.ID, Work: b.Work, Node: g.node, Scratch: scratch, Link: g, Shared: shared, Caches: &g.caches, Preview: b.Preview}
	runBatch(b, g.report, func(j protocol.Job) (protocol.Result, bool) {
		return task.Run(ctx, scope, b.Step, j), ctx.Err() == nil
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cancels[b.ID]()
	delete(g.cancels, b.ID)
	if len(g.cancels) == 0 {
		g.memory.rest()
	}
}

// find returns the batch's task, or one that says what is wrong.
func (g *guest) find(b *protocol.Batch) step.Task {
	answer := g.describe
	if b.Step != protocol.StepDescribe {
		for _, t := range g.tasks {
			if t.Info.Name == b.Work.Task {
				return t
			}
		}
		answer = func(*step.Attempt, codec.Raw) (codec.Raw, error) {
			return nil, step.Permanent(fmt.Errorf("the plugin has no task %q", b.Work.Task))
		}
	}
	return step.Task{Steps: map[protocol.Step]step.Func{b.Step: answer}}
}

func (g *guest) describe(*step.Attempt, codec.Raw) (codec.Raw, error) {
	infos, err := step.Describe(g.tasks)
	if err != nil {
		return nil, step.Permanent(err)
	}
	return codec.Marshal(infos)
}

// emit ignores errors: they mean that the node is gone, which serve notices and acts on.
func (g *guest) emit(e *Event) { _ = g.frames.send(e) }

func (g *guest) report(r *protocol.Report) { g.emit(&Event{Report: r}) }

// Log implements [step.Link].
func (g *guest) Log(line protocol.LogLine) { g.emit(&Event{Log: &line}) }

// Ask implements [step.Link].
func (g *guest) Ask(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	waiter := make(chan *Reply, 1)
	g.mu.Lock()
	g.lastID++
	id := g.lastID
	g.requests[id] = waiter
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.requests, id)
	}()

	g.emit(&Event{Request: &Request{ID: id, Question: q}})
	select {
	case <-ctx.Done():
		return protocol.Answer{}, ctx.Err()
	case reply := <-waiter:
		if reply.Err != "" {
			return protocol.Answer{}, errors.New(reply.Err)
		}
		return reply.Answer, nil
	}
}
