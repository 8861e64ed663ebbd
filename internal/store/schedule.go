package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
)

// Definitions returns those of all schedules.
func (s *Store) Definitions(ctx context.Context) ([]cron.Definition, error) {
	return getAll[cron.Definition](ctx, s, schedulePrefix)
}

// PutDefinition adds a schedule, or changes the one of that name.
func (s *Store) PutDefinition(ctx context.Context, d cron.Definition) error {
	_, err := s.Define(ctx, d.Name, func(*cron.Definition) (cron.Definition, error) { return d.Complete() })
	return err
}

// Define gives a schedule the complete definition that change makes of its present one, and returns
// it. change gets nil for a schedule that does not exist, and may be called again.
func (s *Store) Define(ctx context.Context, name string, change func(*cron.Definition) (cron.Definition, error)) (cron.Schedule, error) {
	for {
		if schedule, err := s.tryDefine(ctx, name, change); !errors.Is(err, errConflict) {
			return schedule, err
		}
	}
}

func (s *Store) tryDefine(ctx context.Context, name string, change func(*cron.Definition) (cron.Definition, error)) (_ cron.Schedule, err error) {
	var a Agenda
	if a.key, err = nameKey("", name); err != nil {
		return a.Schedule, err
	}
	present := &a.Definition
	if a.Schedule, a.defined, err = get[cron.Schedule](ctx, s, schedulePrefix+a.key); errors.Is(err, ErrNotFound) {
		present = nil
	} else if err != nil {
		return a.Schedule, err
	}
	d, err := change(present)
	if err != nil || (present != nil && d.Equal(*present)) {
		return a.Schedule, err
	}
	now, _, err := s.Clock(ctx)
	switch {
	case err != nil:
		return a.Schedule, err
	case present == nil:
		a.Schedule = cron.NewSchedule(d, ident.New(), now)
		return a.Schedule, s.addSchedule(ctx, a)
	}
	after := a.Redefine(d, now)
	return after, s.replaceSchedule(ctx, a, after)
}

func (s *Store) addSchedule(ctx context.Context, a Agenda) error {
	if _, err := put(ctx, s, schedulePrefix+a.key, a.Schedule, a.ID, &guard{schedulePrefix + a.key, 0}); err != nil {
		return err
	}
	return s.beginProgress(ctx, a)
}

// beginProgress may be too late, or find a namesake's in its way. The next reader sees to that.
func (s *Store) beginProgress(ctx context.Context, a Agenda) error {
	if _, err := s.SetProgress(ctx, a, cron.Progress{Schedule: a.ID}); !errors.Is(err, ErrMoved) {
		return err
	}
	return nil
}

func (s *Store) replaceSchedule(ctx context.Context, before Agenda, after cron.Schedule) error {
	g := &guard{schedulePrefix + before.key, before.defined}
	if _, err := put(ctx, s, g.key, after, after.ID, g); err != nil {
		return err
	}
	_, err := s.Plan(ctx, after.Name, after.Since, func(p cron.Planner) (err error) {
		p.Schedule = before.Schedule
		if p.Spec, err = before.Ticks(); err == nil && p.Progress.Schedule == before.ID {
			p.GiveWay(after)
		}
		return err
	})
	return err
}

// PluginOf returns the plugin that a schedule runs now, in as few round trips as that takes.
func (s *Store) PluginOf(ctx context.Context, d cron.Definition) (p protocol.Plugin, err error) {
	alias := Alias{Hash: d.Plugin}
	if !hashPattern.MatchString(d.Plugin) {
		alias, err = s.Alias(ctx, d.Plugin)
	}
	if err == nil {
		p, err = glance[protocol.Plugin](ctx, s, pluginPrefix+alias.Hash)
	}
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("plugin %q %w; deploy it again", d.Plugin, err)
	}
	return p, err
}

// RemoveSchedule deletes a schedule and its history. Runs that it has started go on.
func (s *Store) RemoveSchedule(ctx context.Context, name string) error {
	a, err := s.Agenda(ctx, name)
	if err == nil {
		err = s.remove(ctx, schedulePrefix+a.key)
	}
	if err != nil {
		return err
	}
	return s.dropProgress(ctx, a.key)
}
