package worker

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/plugins"
)

// grace is how long a job has to stop, once told to, before its process is killed.
const grace = 500 * time.Millisecond

// An execution is one batch on this node.
type execution struct {
	session  *session
	batch    *protocol.Batch
	ctx      context.Context
	cancel   context.CancelFunc
	arrived  time.Time
	final    chan *protocol.Report
	grant    grant
	shuffled int64 // bytes of map output that it has fetched from other nodes

	settled bool // guarded by the pool's mutex

	// Guarded by the worker's mutex.
	begun  bool
	waited bool // it was reported as queued
}

func newExecution(s *session, b *protocol.Batch) *execution {
	ctx, cancel := context.WithCancel(s.ctx)
	return &execution{session: s, batch: b, ctx: ctx, cancel: cancel, arrived: time.Now(), final: make(chan *protocol.Report, 1)}
}

// user returns the run or call that the batch is for. Describing a plugin is for none.
func (e *execution) user() string { return e.batch.Work.Run + e.batch.Work.Call }

// run returns the batch's last report.
func (e *execution) run() *protocol.Report {
	run := e.runInProcess
	if e.needsDesk() {
		run = e.runAtDesk
	} else if e.batch.Step == protocol.StepSQL {
		run = e.runSQL
	}
	report, err := run()
	if lost, ok := errors.AsType[*lostInput](err); ok {
		e.session.worker.Log.Warn("could not fetch map output", "run", e.batch.Work.Run, "err", lost.err)
		report = &protocol.Report{Phase: protocol.InputLost, Holder: lost.holder}
	} else if err != nil {
		failure := protocol.Result{Index: e.batch.Jobs[0].Index, Err: bus.AsError(err)}
		report = &protocol.Report{Phase: protocol.Finished, Results: []protocol.Result{failure}}
	}
	e.count(report)
	e.address(report)
	return report
}

// address readies a report for the dispatcher.
func (e *execution) address(report *protocol.Report) {
	pool := &e.session.worker.pool
	report.Batch, report.Err = e.batch.ID, pool.explainDenial(report.Err)
	for i := range report.Results {
		report.Results[i].Err = pool.explainDenial(report.Results[i].Err)
	}
}

func (e *execution) runSQL() (*protocol.Report, error) {
	j := e.batch.Jobs[0]
	value, err := e.session.worker.SQL(e.ctx, j.Arg)
	return &protocol.Report{Phase: protocol.Finished, Results: []protocol.Result{{Index: j.Index, Value: value}}}, err
}

func (e *execution) runInProcess() (*protocol.Report, error) {
	pool := &e.session.worker.pool
	p, id := pool.enter(e)
	defer pool.leave(p, id)
	select {
	case <-p.started:
	case <-e.ctx.Done():
		return nil, e.ctx.Err()
	}
	if p.startErr != nil {
		return nil, p.startErr
	}

	// Sending blocks if the process is stuck, so the ways to kill it are set up first.
	if timeout := e.batch.Work.JobTimeout; timeout > 0 {
		expire := func() { p.kill(&verdict{culprit: e, err: protocol.TimeoutError(timeout)}) }
		defer time.AfterFunc(timeout+protocol.Slice+grace, expire).Stop()
	}
	stopped := make(chan struct{})
	defer close(stopped)
	defer context.AfterFunc(e.ctx, func() { p.interrupt(id, stopped) })()

	batch := *e.batch
	batch.ID, batch.Work.MemoryLimit, batch.Work.Env = id, p.memoryLimit, nil
	if batch.Remaining > 0 {
		batch.Remaining = max(batch.Remaining-time.Since(e.arrived), 1)
	}
	if preview := e.session.worker.Preview; preview != nil && batch.Work.Near != nil {
		batch.Preview = preview(batch.Work.Near)
	}
	_ = p.Send(&plugins.Command{Run: &batch}) // if the process is dead, that is the report
	if e.ctx.Err() != nil {
		_ = p.Send(&plugins.Command{Cancel: id}) // the first may have overtaken the batch
	}
	select {
	case report := <-e.final:
		return report, nil
	case <-p.dead:
	}
	select {
	case report := <-e.final: // its last words
		return report, nil
	default:
		return p.crashReport(e), nil
	}
}

// callCaches serves a job's use of caches. Unless the job says otherwise, it scans this node's copy.
func (e *execution) callCaches(call *cacheop.Call) *cacheop.Reply {
	if call.Scan != nil && call.Scan.Prefer == "" {
		call.Scan.Prefer = "_local"
	}
	reply, err := e.session.worker.Caches.Call(e.ctx, call)
	reply.Failure = cacheop.AsFailure(err, cacheop.Invalid)
	if reply.Snapshot != nil {
		e.grant.add(reply.Snapshot.Path, mayUnlink)
	}
	return &reply
}
