package crontab

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/cron"
)

// An Action is what it takes to make a schedule as it is declared.
type Action string

// The actions.
const (
	Create    Action = "create"
	Update    Action = "update"
	Unchanged Action = "unchanged"
	Remove    Action = "remove"
)

// A Change is an action on a schedule.
type Change struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
}

// A Declaration is how some schedules should be.
type Declaration struct {
	Schedules []cron.Definition
	Dir       string // from which relative paths start; if empty, no plugin is a path

	// Resumed names the schedules that are declared not to be paused. Any other that has been paused stays so.
	Resumed []string

	Prune  bool // remove all others
	DryRun bool
}

// Apply stores the declared schedules, if all pass their checks, and returns what that took.
func (t Table) Apply(ctx context.Context, decl Declaration) ([]Change, error) {
	declared := map[string]cron.Definition{}
	for _, d := range decl.Schedules {
		if _, twice := declared[d.Name]; twice {
			return nil, fmt.Errorf("schedule %.60q is declared twice; rename one", d.Name)
		}
		declared[d.Name] = d
	}
	checked, err := t.check(ctx, decl.Schedules, decl.Dir)
	if err != nil {
		return nil, err
	}
	for _, d := range checked {
		declared[d.Name] = d
	}
	changes, err := t.compare(ctx, decl, declared)
	if err != nil || decl.DryRun {
		return changes, err
	}
	if err := t.carryOut(ctx, decl, declared, changes); err != nil {
		return nil, fmt.Errorf("%w; some schedules may have been changed, so apply them again", err)
	}
	return changes, nil
}

// over returns a declared definition as it is to replace the present one.
func (decl Declaration) over(present *cron.Definition, d cron.Definition) cron.Definition {
	d.Paused = d.Paused || (present != nil && present.Paused && !slices.Contains(decl.Resumed, d.Name))
	return d
}

func (t Table) compare(ctx context.Context, decl Declaration, declared map[string]cron.Definition) (changes []Change, err error) {
	actions := map[string]Action{}
	for name := range declared {
		actions[name] = Create
	}
	all, err := t.Store.Definitions(ctx)
	for _, present := range all {
		switch d, ok := declared[present.Name]; {
		case ok && present.Equal(decl.over(&present, d)):
			actions[d.Name] = Unchanged
		case ok:
			actions[d.Name] = Update
		case decl.Prune:
			actions[present.Name] = Remove
		}
	}
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		changes = append(changes, Change{name, actions[name]})
	}
	return changes, err
}

func (t Table) carryOut(ctx context.Context, decl Declaration, declared map[string]cron.Definition, changes []Change) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(atOnce)
	for _, c := range changes {
		g.Go(func() (err error) {
			switch c.Action {
			case Remove:
				err = t.Remove(ctx, c.Name)
			case Create, Update:
				defer t.Announce(ctx, c.Name)
				_, err = t.Store.Define(ctx, c.Name, func(present *cron.Definition) (cron.Definition, error) {
					return decl.over(present, declared[c.Name]), nil
				})
			}
			return err
		})
	}
	return g.Wait()
}
