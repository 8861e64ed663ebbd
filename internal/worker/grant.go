package worker

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/grid/grid/internal/jobfile"
	"github.com/grid/grid/internal/protocol"
)

// A grant is the files that the node has given to an execution, and so will open for its process.
// Those that it may change lie in folders that only the node can write, so none is a task's link.
type grant struct {
	mu    sync.Mutex
	desk  protocol.Desk
	files map[string]access
}

type access uint8

const (
	noAccess access = iota
	mayRead
	mayUnlink // and read: a view's snapshot
	mayWrite
)

var accessNeeded = map[jobfile.Verb]access{
	jobfile.VerbOpen: mayRead, jobfile.VerbRemove: mayUnlink, jobfile.VerbCreate: mayWrite, jobfile.VerbRename: mayWrite,
}

func (g *grant) add(path string, a access) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.files == nil {
		g.files = map[string]access{}
	}
	g.files[path] = a
}

func (g *grant) addDesk(desk protocol.Desk) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.desk = desk
}

func (g *grant) allows(r jobfile.Request) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	needed, known := accessNeeded[r.Verb]
	for _, path := range r.Paths {
		if g.files[path] < needed && !onDesk(g.desk, path) {
			return false
		}
	}
	return known
}

// onDesk reports whether a path is one that [protocol.Desk] lets a job write.
func onDesk(desk protocol.Desk, path string) bool {
	if !filepath.IsAbs(path) || path != filepath.Clean(path) {
		return false
	}
	dir := filepath.Dir(path)
	return dir == desk.Temp || (dir == filepath.Dir(desk.Output) && strings.HasPrefix(path, desk.Output))
}

// doForJob carries out a request that one of the process's jobs has the right to make.
func (p *process) doForJob(r jobfile.Request) ([]*os.File, error) {
	if !p.pool.granted(p, r) {
		return nil, syscall.EACCES
	}
	return r.Do()
}

func (pl *pool) granted(p *process, r jobfile.Request) bool {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	for _, e := range p.executions {
		if e.grant.allows(r) {
			return true
		}
	}
	return false
}
