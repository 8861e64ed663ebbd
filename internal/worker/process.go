package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
	"github.com/grid/grid/plugins"
)

// A process is a task process in the pool.
type process struct {
	*plugins.Process // set before started is closed, unless startErr is
	startErr         error
	started          chan struct{}

	pool    *pool
	binary  protocol.Binary
	env     map[string]string
	tenancy *tenancy
	ctx     context.Context
	kill    context.CancelCauseFunc // with a *verdict, if the jobs in it should learn why

	dead  chan struct{}
	death *job.Error
	sole  bool // one batch was in it, and no other run had been

	// Guarded by the pool's mutex, and not changed while it has executions.
	owner       *session // nil for a process that is warm or serves calls
	calls       bool
	alone       bool
	memoryLimit int64

	// Guarded by the pool's mutex.
	executions map[uint64]*execution
	served     string // the run or call whose code it ran first
	mixed      bool   // it has run another's since, so what they left behind may be what kills it
	retired    bool   // to be killed when its last execution leaves
	idleSince  time.Time
}

// A verdict is why the node killed a process.
type verdict struct {
	err     *job.Error
	culprit *execution // if known
}

func (v *verdict) Error() string { return v.err.Error() }

// live starts the process and serves it until it dies.
func (p *process) live() {
	defer p.pool.bury(p)
	defer p.kill(nil)
	p.Process, p.startErr = p.launch()
	if p.countStart(); p.startErr != nil {
		p.pool.remove(p) // before anybody tries again
		close(p.started)
		return
	}
	close(p.started)
	defer context.AfterFunc(p.ctx, p.Kill)()
	p.pool.worker.crew.Go(func() { p.ServeFiles(p.doForJob) })
	for {
		event, err := p.Receive()
		if err != nil {
			break
		}
		p.handle(event)
	}
	p.countEnd()
	p.sole = p.pool.remove(p)
	p.death = p.Wait()
	close(p.dead)
}

func (p *process) handle(event plugins.Event) {
	switch {
	case event.Log != nil:
		p.log(*event.Log)
	case event.Request != nil:
		p.pool.worker.crew.Go(func() { p.answer(event.Request) })
	case event.Report != nil:
		e := p.pool.execution(p, event.Report.Batch)
		if e == nil {
			return
		}
		if !e.session.isCall() {
			p.FlushOutput(event.Report.Phase.Final() && p.pool.settle(p, e))
		}
		if event.Report.Phase.Final() {
			e.final <- event.Report
		} else {
			e.count(event.Report)
			e.address(event.Report)
			e.session.send(event.Report)
		}
	}
}

func (p *process) log(line protocol.LogLine) {
	w := p.pool.worker
	line.Node = w.Self.Name
	if owner := p.pool.ownerOf(p); owner != nil {
		owner.log.add(line)
	} else if p.pool.strayLines.Allow() {
		w.Log.Info(line.Text, "plugin", p.binary.Hash[:12], "severity", line.Level)
	}
}

func (p *process) answer(request *plugins.Request) {
	reply, q := plugins.Reply{ID: request.ID}, request.Question
	var err error
	switch e := p.pool.execution(p, q.Batch); {
	case q.Nodes:
		reply.Answer.Nodes = p.pool.worker.Roster.Nodes()
	case e == nil:
		err = errors.New("the job has ended")
	case q.Cache != nil:
		reply.Answer.Cache = e.callCaches(q.Cache)
	default:
		q.Batch = e.batch.ID
		reply.Answer, err = e.session.ask(e.ctx, q)
	}
	if err != nil {
		reply.Err = err.Error()
	}
	_ = p.Send(&plugins.Command{Reply: &reply}) // a dead process needs no answer
}

// interrupt tells a batch to stop, and kills the process unless it does.
func (p *process) interrupt(id uint64, stopped <-chan struct{}) {
	timer := time.AfterFunc(grace, func() {
		p.kill(&verdict{err: &job.Error{Kind: job.Failed, Message: "its process was killed to stop a cancelled job"}})
	})
	defer timer.Stop()
	_ = p.Send(&plugins.Command{Cancel: id}) // a dead process has stopped
	<-stopped
}

func (p *process) checkMemory(limit int64) {
	if used, err := p.Memory(); err == nil && used > limit {
		p.kill(&verdict{err: &job.Error{Kind: job.Failed, Message: fmt.Sprintf(
			"the task process exceeded its memory limit of %s; raise it with --memory-limit", humanize.IBytes(uint64(limit)))}})
	}
}

// crashReport tells an execution how the process died under it.
func (p *process) crashReport(e *execution) *protocol.Report {
	report := &protocol.Report{Phase: protocol.Crashed, Err: p.death, Sole: p.sole}
	if v, ok := errors.AsType[*verdict](context.Cause(p.ctx)); ok {
		report.Err = v.err
		if v.culprit != nil {
			report.Sole = v.culprit == e
		}
	}
	return report
}
