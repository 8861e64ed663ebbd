package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/grid/grid/internal/scratch"
	"github.com/grid/grid/internal/taskuser"
)

const (
	maxWarm = 8
	maxIdle = 10 * time.Minute

	// idleCheckTicks is how often an idle process's memory is checked; a job may have left a goroutine in it.
	idleCheckTicks = 20
)

// A pool holds the node's task processes. A process serves one session at a time, or all calls to
// its plugin; in between it is warm, and the next session with that plugin and environment takes it.
type pool struct {
	worker     *Worker
	binaries   *binaries
	strayLines *rate.Limiter  // of output that belongs to no run, for the node's own log
	user       *taskuser.User // nil for the node's own
	area       *scratch.Area

	mu        sync.Mutex
	processes []*process
	tenancies map[string]*tenancy // by tenant
	lastID    uint64
	ticks     int
}

func (pl *pool) open(w *Worker) (err error) {
	pl.worker, pl.binaries, pl.tenancies = w, newBinaries(w.Home.Plugins(), w.Store), map[string]*tenancy{}
	pl.strayLines = rate.NewLimiter(100, 1000)
	if pl.user, err = taskuser.Choose(w.TaskUser); err == nil {
		pl.area, err = scratch.Open(string(w.Home), pl.user)
	}
	return err
}

// close removes the scratch folders, once the processes are dead.
func (pl *pool) close() {
	if pl.area == nil {
		return
	}
	if err := pl.area.Close(); err != nil {
		pl.worker.Log.Warn("could not remove the scratch folders", "err", err)
	}
}

// enter finds or starts a process for an execution, and returns the execution's id in it.
func (pl *pool) enter(e *execution) (*process, uint64) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	p := pl.find(e)
	if p == nil {
		p = pl.spawn(e)
	}
	pl.occupy(p.tenancy, e)
	if len(p.executions) == 0 {
		p.alone, p.calls = e.batch.Alone, e.session.isCall()
		p.memoryLimit = cmp.Or(e.batch.Work.MemoryLimit, pl.worker.MemoryLimit)
		if !p.calls {
			p.owner = e.session
		}
	}
	if user := e.user(); user != "" {
		p.served = cmp.Or(p.served, user)
		p.mixed = p.mixed || p.served != user
	}
	pl.lastID++
	p.executions[pl.lastID] = e
	return p, pl.lastID
}

func (pl *pool) find(e *execution) (warm *process) {
	for _, p := range pl.processes {
		if p.binary != e.batch.Work.Binary || !maps.Equal(p.env, e.batch.Work.Env) || p.retired || p.ctx.Err() != nil {
			continue
		}
		if e.batch.Alone && (p.mixed || (p.served != "" && p.served != e.user())) {
			continue
		}
		ours := p.owner == e.session || (p.calls && e.session.isCall())
		switch {
		case ours && (len(p.executions) == 0 || (!p.alone && !e.batch.Alone)):
			return p
		case p.warm() && pl.admits(p.tenancy, e):
			warm = p
		}
	}
	return warm
}

func (p *process) warm() bool { return p.owner == nil && !p.calls }

func (pl *pool) spawn(e *execution) *process {
	p := &process{
		pool:       pl,
		binary:     e.batch.Work.Binary,
		env:        e.batch.Work.Env,
		started:    make(chan struct{}),
		dead:       make(chan struct{}),
		executions: map[uint64]*execution{},
	}
	p.ctx, p.kill = context.WithCancelCause(pl.worker.ctx)
	pl.processes = append(pl.processes, p)
	pl.house(p, e)
	pl.worker.crew.Go(p.live)
	return p
}

// leave undoes enter. A run's job that was cut short may have left anything behind, children
// included, so its process is not used again.
func (pl *pool) leave(p *process, id uint64) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	p.retired = p.retired || (!p.calls && p.executions[id].ctx.Err() != nil)
	delete(p.executions, id)
	p.idleSince = time.Now()
	if p.retired && len(p.executions) == 0 {
		p.kill(nil)
	}
}

// dismiss ends a session's hold on its processes and its scratch folder. Its context must have ended.
func (pl *pool) dismiss(s *session, abort bool) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	for _, p := range pl.processes {
		switch {
		case p.owner != s:
		case len(p.executions) > 0:
			p.retired = true
		case abort || !p.ready():
			p.kill(nil)
		default:
			p.owner = nil
			p.ForgetOutput()
		}
	}
	if t := pl.tenancies[s.tenant()]; t != nil {
		pl.review(t)
	}
}

func (p *process) ready() bool {
	select {
	case <-p.started:
		return p.startErr == nil
	default:
		return false
	}
}

// remove takes a dead process out of the pool, and reports whether only one batch can be to blame.
func (pl *pool) remove(p *process) (sole bool) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.processes = slices.DeleteFunc(pl.processes, func(other *process) bool { return other == p })
	return len(p.executions) <= 1 && !p.mixed
}

// settle notes that an execution has made its last report, and returns whether all in the process have.
func (pl *pool) settle(p *process, e *execution) (idle bool) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	e.settled = true
	for _, other := range p.executions {
		if !other.settled {
			return false
		}
	}
	return true
}

func (pl *pool) execution(p *process, id uint64) *execution {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	return p.executions[id]
}

func (pl *pool) ownerOf(p *process) *session {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	return p.owner
}

// tick enforces the limits on memory and disk, and lets go of the processes that have been idle longest.
func (pl *pool) tick(now time.Time) {
	for p, limit := range pl.cull(now) {
		p.checkMemory(limit)
	}
	pl.guardDisk()
}

// cull returns the memory limits of the processes that are due for a check.
func (pl *pool) cull(now time.Time) map[*process]int64 {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.ticks++
	due := map[*process]int64{}
	var spare []*process
	for _, p := range pl.processes {
		idle := len(p.executions) == 0
		if p.ready() && (!idle || pl.ticks%idleCheckTicks == 0) {
			due[p] = p.memoryLimit
		}
		if idle && p.owner == nil {
			spare = append(spare, p)
		}
	}
	slices.SortFunc(spare, func(a, b *process) int { return b.idleSince.Compare(a.idleSince) })
	for i, p := range spare {
		if i >= maxWarm || now.Sub(p.idleSince) > maxIdle {
			p.kill(nil)
		}
	}
	return due
}
