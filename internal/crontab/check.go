package crontab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/sqlclient"
	"github.com/grid/grid/internal/store"
)

const atOnce = 8

// Complete fills in a definition's defaults, and finds the mistakes that show without a cluster.
func Complete(d cron.Definition) (cron.Definition, error) {
	d, err := d.Complete()
	if err == nil && d.SQL == "" {
		_, _, err = nextRun(d)
	}
	return d, cmp.Or(store.CheckName(d.Name), err)
}

// nextRun returns what the next tick would submit, and its command.
func nextRun(d cron.Definition) (s remote.Submission, command cron.Command, err error) {
	now := time.Now()
	spec, err := cron.ParseSpec(d.Spec, d.Zone, now)
	if err != nil {
		return s, command, err
	}
	at := spec.Next(now)
	if command, err = d.At(at); err == nil {
		s, err = remote.NewSubmission(command)
	}
	s.Scheduled = &protocol.Scheduled{At: at, Zone: d.Zone}
	return s, command, err
}

// A plugin is one that some definitions name in the same way.
type plugin struct {
	protocol.Plugin
	ref string // its name, if they gave that, and otherwise its hash
}

// check returns definitions as they are to be stored, having found whatever would fail their next ticks.
// With no folder, their plugins are names or hashes and their paths start from the current one.
func (t Table) check(ctx context.Context, given []cron.Definition, dir string) (_ []cron.Definition, err error) {
	all, plugins, outputs := slices.Clone(given), map[string]plugin{}, map[string]int{}
	for i, d := range all {
		if all[i], err = settle(d, dir); err == nil && d.SQL == "" && plugins[d.Plugin].ref == "" {
			plugins[d.Plugin], err = t.resolve(ctx, d.Plugin, dir)
		}
		if err != nil {
			return nil, blame(d, err)
		}
		outputs[all[i].Output]++
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(atOnce)
	for i := range all {
		d, p := &all[i], plugins[all[i].Plugin]
		g.Go(func() error {
			if d.SQL != "" {
				return blame(*d, t.explain(ctx, *d))
			}
			byOthers := func(source string) bool { return outputs[source] > 1 || (outputs[source] == 1 && source != d.Output) }
			return blame(*d, t.rehearse(ctx, d, p, byOthers))
		})
	}
	return all, g.Wait()
}

func blame(d cron.Definition, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("schedule %.60q: %w", d.Name, err)
}

// settle completes a definition, and makes its paths absolute.
func settle(d cron.Definition, dir string) (_ cron.Definition, err error) {
	if d, err = Complete(d); err != nil {
		return d, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return d, err
	}
	absolute := func(name string) string {
		if remote.IsPath(name) {
			return from(cron.Quote(dir), name)
		}
		return name
	}
	d.Inputs, d.Output = slices.Clone(d.Inputs), absolute(d.Output)
	for i, source := range d.Inputs {
		d.Inputs[i] = absolute(source)
	}
	return d, nil
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (t Table) resolve(ctx context.Context, ref, dir string) (p plugin, err error) {
	switch {
	case ref == "":
		err = errors.New("name a plugin")
	case dir == "":
		p.Plugin, err = t.Plugin(ctx, ref)
	default:
		p.Plugin, err = t.ResolveAt(ctx, ref, from(dir, ref))
	}
	if err != nil {
		return p, err
	}
	alias, err := t.Store.Alias(ctx, ref)
	if p.ref = p.Binary.Hash; alias.Hash == p.ref {
		p.ref = ref
	}
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return p, err
}

// explain has the engine check a schedule's statement without running it.
func (t Table) explain(ctx context.Context, d cron.Definition) error {
	q, err := d.Query(time.Now())
	if err == nil {
		q.Text = "EXPLAIN " + q.Text
		_, err = sqlclient.Exec(ctx, t.Router, q)
	}
	return err
}

// rehearse checks the next tick's run, and pins the definition to its plugin and task. Input need not
// exist yet if it is named by the date, or is made by other schedules.
func (t Table) rehearse(ctx context.Context, d *cron.Definition, p plugin, byOthers func(source string) bool) error {
	s, command, err := nextRun(*d)
	task, unknown := p.Task(d.Task)
	if err := cmp.Or(err, unknown); err != nil {
		return err
	}
	s.Plugin, d.Plugin, d.Task = p.Plugin, p.ref, task.Name
	var pending []string
	paths := protocol.Paths{At: s.Scheduled.At}
	for i, source := range d.Inputs {
		if _, whole := cron.Constant(source); !whole || byOthers(source) {
			pending = append(pending, command.Inputs[i])
		}
		if remote.IsPath(source) {
			if paths.Inputs = append(paths.Inputs, source); byOthers(source) {
				paths.Pending = append(paths.Pending, source)
			}
		}
	}
	if remote.IsPath(d.Output) {
		paths.Output = d.Output
	}
	if err := t.Rehearse(ctx, s, pending); err != nil || (paths.Inputs == nil && paths.Output == "") {
		return err
	}
	return t.CheckPaths(ctx, paths)
}
