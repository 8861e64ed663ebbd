package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
)

// The documents of a schedule, under its name. Whoever changes the first then rewrites the second,
// and whoever reads them takes the second first. So a node that advances the progress has the
// definition of the last change that is complete.
const (
	cronPrefix     = "cron."
	schedulePrefix = cronPrefix + "schedule."
	progressPrefix = cronPrefix + "progress."
)

const schedulesAtOnce = 8

// ErrMoved means that a schedule has changed or advanced since it was read.
var ErrMoved = errConflict

// An Agenda is a schedule with its progress, as they were read.
type Agenda struct {
	cron.Schedule
	Progress cron.Progress

	key               string // its name in a key
	defined, advanced uint64 // the revisions of its documents
}

// Knows reports whether a change with this revision is in the agenda.
func (a Agenda) Knows(revision uint64) bool { return revision <= max(a.defined, a.advanced) }

// Planner returns a planner with a copy of the progress.
func (a Agenda) Planner(now time.Time) (cron.Planner, error) {
	spec, err := a.Ticks()
	return cron.Planner{Progress: new(a.Progress.Clone()), Schedule: a.Schedule, Spec: spec, Now: now}, err
}

// Agenda returns a schedule by name.
func (s *Store) Agenda(ctx context.Context, name string) (Agenda, error) {
	key, err := nameKey("", name)
	if err != nil {
		return Agenda{}, err
	}
	a, err := s.readAgenda(ctx, key, s.readProven)
	if errors.Is(err, ErrNotFound) {
		err = NoSchedule(name)
	}
	return a, err
}

// NoSchedule returns [ErrNotFound] for a schedule.
func NoSchedule(name string) error {
	return fmt.Errorf("schedule %q %w; gridctl cron list shows the ones there are", name, ErrNotFound)
}

// Agendas returns all schedules by name. Each may have been replaced in the last seconds.
func (s *Store) Agendas(ctx context.Context) ([]Agenda, error) {
	keys, err := s.names(ctx, schedulePrefix)
	if err != nil {
		return nil, err
	}
	all := make([]Agenda, len(keys))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(schedulesAtOnce)
	for i, key := range keys {
		g.Go(func() (err error) {
			all[i], err = s.readAgenda(ctx, key, func(ctx context.Context, key string) ([]byte, uint64, error) {
				return s.readLeader(ctx, docStream, docPrefix+key)
			})
			return ignoreMissing(err)
		})
	}
	err = g.Wait()
	all = slices.DeleteFunc(all, func(a Agenda) bool { return a.ID == "" })
	slices.SortFunc(all, func(a, b Agenda) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

type reader func(ctx context.Context, key string) (data []byte, revision uint64, err error)

func readWith[T any](ctx context.Context, s *Store, read reader, key string) (doc T, revision uint64, err error) {
	data, revision, err := read(ctx, key)
	if err == nil {
		doc, err = decode[T](ctx, s, key, data)
	}
	return doc, revision, err
}

// readAgenda begins the progress of a schedule that has none. Only an entry that exists can tell a
// later write that the schedule has been removed.
func (s *Store) readAgenda(ctx context.Context, key string, read reader) (a Agenda, err error) {
	for a.key = key; ; read = s.readProven {
		if a.Progress, a.advanced, err = readWith[cron.Progress](ctx, s, read, progressPrefix+key); ignoreMissing(err) != nil {
			return Agenda{}, err
		}
		if a.Schedule, a.defined, err = readWith[cron.Schedule](ctx, s, read, schedulePrefix+key); err != nil || a.Progress.Schedule == a.ID {
			return a, err
		}
		if _, err = s.SetProgress(ctx, a, cron.Progress{Schedule: a.ID}); err != nil && !errors.Is(err, ErrMoved) {
			return Agenda{}, err
		}
	}
}

func ignoreMissing(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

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

func (s *Store) tryDefine(ctx context.Context, name string, change func(*cron.Definition) (cron.Definition, error)) (after cron.Schedule, err error) {
	key, err := nameKey(schedulePrefix, name)
	if err != nil {
		return after, err
	}
	before, revision, err := get[cron.Schedule](ctx, s, key)
	present := &before.Definition
	if errors.Is(err, ErrNotFound) {
		present = nil
	} else if err != nil {
		return after, err
	}
	d, err := change(present)
	if err != nil || (present != nil && d.Equal(*present)) {
		return before, err
	}
	now, _, err := s.Clock(ctx)
	if err != nil {
		return after, err
	}
	if present == nil {
		before = cron.NewSchedule(d, ident.New(), now)
	}
	after = before.Redefine(d, now)
	if _, err := put(ctx, s, key, after, after.ID, &guard{key, revision}); err != nil {
		return after, err
	}
	_, err = s.Plan(ctx, name, now, func(p cron.Planner) (err error) {
		p.Schedule = before
		if p.Spec, err = before.Ticks(); err == nil && p.Progress.Schedule == before.ID {
			p.GiveWay(after)
		}
		return err
	})
	return after, err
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
