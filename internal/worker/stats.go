package worker

import (
	"context"
	"errors"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/tally"
	"github.com/grid/grid/job"
)

// Stats is what a worker is doing, and has done since it started.
type Stats struct {
	Busy, Queued int // batches of runs, in a slot and waiting for one
	Processes    int

	Attempts map[job.State]int64 // by how they ended
	Lives    map[Life]int64
}

// A Life is an event in that of a task process.
type Life string

// The events. A process that is no longer needed ends without one.
const (
	Started    Life = "started"
	NotStarted Life = "failed_to_start"
	Crashed    Life = "crashed"
	Killed     Life = "killed" // for a limit, or as its job would not stop
)

type counters struct {
	attempts tally.Counts[job.State]
	lives    tally.Counts[Life]
}

// Stats returns the figures as they are now.
func (w *Worker) Stats() Stats {
	batches := 0
	for _, n := range w.Load() {
		batches += n
	}
	busy := min(batches, w.Self.Slots)
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	return Stats{Busy: busy, Queued: batches - busy, Processes: len(w.pool.processes), Attempts: w.counters.attempts.Read(), Lives: w.counters.lives.Read()}
}

// count notes the attempts that a report ends. A crash ends the one that was running.
func (e *execution) count(report *protocol.Report) {
	var succeeded, others int64
	for i := range report.Results {
		if report.Results[i].Err == nil {
			succeeded++
		} else {
			others++
		}
	}
	if report.Phase == protocol.Crashed {
		others++
	}
	attempts := &e.session.worker.counters.attempts
	if attempts.Add(job.RunSucceeded, succeeded); others == 0 {
		return
	}
	if e.ctx.Err() != nil {
		attempts.Add(job.RunCanceled, others)
	} else {
		attempts.Add(job.RunFailed, others)
	}
}

func (p *process) countStart() {
	if lives := &p.pool.worker.counters.lives; p.startErr == nil {
		lives.Add(Started, 1)
	} else if p.ctx.Err() == nil {
		lives.Add(NotStarted, 1)
	}
}

func (p *process) countEnd() {
	lives, cause := &p.pool.worker.counters.lives, context.Cause(p.ctx)
	if _, judged := errors.AsType[*verdict](cause); judged {
		lives.Add(Killed, 1)
	} else if cause == nil {
		lives.Add(Crashed, 1)
	}
}
