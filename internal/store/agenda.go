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
			if all[i], err = s.readAgenda(ctx, key, s.readUnproven); errors.Is(err, ErrNotFound) {
				all[i], err = s.readAgenda(ctx, key, s.readProven)
			}
			return ignoreMissing(err)
		})
	}
	err = g.Wait()
	all = slices.DeleteFunc(all, func(a Agenda) bool { return a.ID == "" })
	slices.SortFunc(all, func(a, b Agenda) int { return strings.Compare(a.Name, b.Name) })
	return all, err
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
		if err := s.beginProgress(ctx, a); err != nil {
			return Agenda{}, err
		}
	}
}
