package worker

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
	"github.com/grid/grid/plugins"
)

// launch starts the operating system's process, in its scratch folder and as the tasks' user.
func (p *process) launch() (*plugins.Process, error) {
	pl, w := p.pool, p.pool.worker
	argv, err := pl.binaries.argv(p.ctx, p.binary)
	if err != nil {
		return nil, err
	}
	if err := pl.area.Prepare(p.tenancy.folder); err != nil {
		return nil, fmt.Errorf("make a scratch folder: %w", err)
	}
	cfg := plugins.Config{
		Argv:         argv,
		Env:          p.environment(),
		Dir:          string(p.tenancy.folder),
		Node:         w.Self.Node,
		Seals:        w.Seals,
		StartTimeout: w.StartTimeout,
		Print:        func(text string) { p.log(protocol.LogLine{Time: time.Now().UTC(), Level: "PRINT", Text: text}) },
	}
	if pl.user == nil {
		return plugins.Start(p.ctx, cfg)
	}
	if cfg.User = pl.user.Credential(); p.binary.Loader != "" {
		// Go opens a shared object by its real path, so an inherited descriptor will not do.
		if cfg.Argv[1], err = pl.area.Show(argv[1]); err != nil {
			return nil, fmt.Errorf("hand the plugin to user %s: %w", pl.user.Name, err)
		}
		defer os.Remove(cfg.Argv[1]) //nolint:errcheck // it goes with the area otherwise
	}
	return plugins.Start(p.ctx, cfg)
}

// environment is what programs expect and what the run passes, and so none of the node's secrets.
// Of two values for a name, the later counts.
func (p *process) environment() (env []string) {
	for _, name := range []string{"PATH", "TZ", "LANG"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range p.env {
		env = append(env, name+"="+value)
	}
	for _, name := range protocol.ScratchEnv {
		env = append(env, name+"="+string(p.tenancy.folder))
	}
	return env
}

// explainDenial adds the tasks' user to a failure that may come of it. It goes by the text, which
// is all that is left of an error that ended in a panic, or in another program.
func (pl *pool) explainDenial(failure *job.Error) *job.Error {
	if pl.user == nil || failure == nil {
		return failure
	}
	text := strings.ToLower(failure.Message)
	if !strings.Contains(text, syscall.EACCES.Error()) && !strings.Contains(text, syscall.EPERM.Error()) {
		return failure
	}
	explained := *failure // other executions may share it
	explained.Message += fmt.Sprintf(" (tasks run as user %s; the node's --task-user or GRID_TASK_USER chooses another)", pl.user.Name)
	return &explained
}
