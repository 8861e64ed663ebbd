package worker

import (
	"cmp"
	"slices"

	"github.com/grid/grid/internal/scratch"
)

// A tenancy is a scratch folder and who has it. All of a run's processes on this node share one.
//
// A process never changes folders, because its package variables may hold paths. So a folder that a
// run leaves untouched stays with its warm processes, for the run that takes them next, and any other
// is removed together with its processes. The pool's mutex guards all of it.
type tenancy struct {
	folder    scratch.Folder
	tenant    string     // empty while it is vacant
	sessions  []*session // of the tenant's run
	processes []*process // until they are dead
}

// tenant names whom a session's scratch folder is for. A process that serves calls keeps the
// folder of the first.
func (s *session) tenant() string { return cmp.Or(s.work.Run, s.id) }

// admits reports whether a warm process's folder can be an execution's.
func (pl *pool) admits(t *tenancy, e *execution) bool {
	if held := pl.tenancies[e.session.tenant()]; held != nil {
		return t == held
	}
	return t.tenant == ""
}

// house gives a new process its execution's folder.
func (pl *pool) house(p *process, e *execution) {
	if p.tenancy = pl.tenancies[e.session.tenant()]; p.tenancy == nil {
		p.tenancy = &tenancy{folder: pl.area.NewFolder()}
	}
	p.tenancy.processes = append(p.tenancy.processes, p)
}

// occupy keeps a folder for an execution's run until its session ends.
func (pl *pool) occupy(t *tenancy, e *execution) {
	if t.tenant == "" {
		t.tenant = e.session.tenant()
		pl.tenancies[t.tenant] = t
	}
	if !e.session.isCall() && !slices.Contains(t.sessions, e.session) {
		t.sessions = append(t.sessions, e.session)
	}
}

// bury notes that a process can write no more.
func (pl *pool) bury(p *process) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	t := p.tenancy
	t.processes = slices.DeleteFunc(t.processes, func(other *process) bool { return other == p })
	pl.review(t)
}

// review ends a tenancy that nothing uses any more.
func (pl *pool) review(t *tenancy) {
	t.sessions = slices.DeleteFunc(t.sessions, func(s *session) bool { return s.ctx.Err() != nil })
	if len(t.sessions) > 0 || slices.ContainsFunc(t.processes, func(p *process) bool { return !p.warm() }) {
		return
	}
	delete(pl.tenancies, t.tenant)
	t.tenant = ""
	if len(t.processes) == 0 {
		pl.worker.crew.Go(func() { pl.clear(t.folder) })
	} else if !t.folder.Untouched() {
		for _, p := range t.processes {
			p.kill(nil)
		}
	}
}

func (pl *pool) clear(folder scratch.Folder) {
	if err := folder.Remove(); err != nil {
		pl.worker.Log.Warn("could not remove a scratch folder", "err", err)
	}
}
