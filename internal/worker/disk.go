package worker

import (
	"maps"
	"slices"

	"github.com/grid/grid/job"
)

// checkDisk returns an error while jobs must not write bulk data.
func (w *Worker) checkDisk() error {
	if w.DiskFull == nil {
		return nil
	}
	return w.DiskFull()
}

// guardDisk kills the processes that may be filling a disk that the node's store needs.
func (pl *pool) guardDisk() {
	full := pl.worker.checkDisk()
	if full == nil {
		return
	}
	pl.mu.Lock()
	defer pl.mu.Unlock()
	for _, p := range pl.processes {
		if p.ready() && (p.atDesk() || !p.tenancy.folder.Untouched()) {
			p.kill(&verdict{err: &job.Error{Kind: job.Failed, Message: full.Error()}})
		}
	}
}

func (p *process) atDesk() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.executions)), (*execution).needsDesk)
}
