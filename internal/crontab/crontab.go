// Package crontab is a client's side of schedules: it checks and stores them, asks for ticks, and
// reads what has become of them. Package client and the command line are both built on it.
package crontab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
)

// A Table is the schedules of a cluster.
type Table struct{ *remote.Conn }

// upcoming is how many of its next ticks a status has.
const upcoming = 3

// A Status is all of a schedule that may be shown. Its times are in the schedule's zone.
type Status struct {
	Name   string      `json:"name"`
	Spec   string      `json:"spec"`
	Zone   string      `json:"zone"`
	Paused bool        `json:"paused"`
	Next   []time.Time `json:"next"`
	Last   *cron.Tick  `json:"last,omitempty"` // the newest entry of its history

	SQL    string   `json:"sql,omitempty"` // in place of a plugin
	Plugin string   `json:"plugin"`        // its deployed name, or its hash
	Task   string   `json:"task"`
	Arg    *string  `json:"arg,omitempty"`
	Inputs []string `json:"inputs,omitempty"`
	Left   int      `json:"left,omitempty"` // how many of them are a join's first input
	Output string   `json:"output,omitempty"`
	Merge  bool     `json:"merge,omitempty"`

	Overlap cron.Overlap  `json:"overlap"`
	Missed  cron.CatchUp  `json:"missed"`
	Window  time.Duration `json:"missed_window,omitempty"`
	Webhook string        `json:"webhook,omitempty"` // its host

	Labels      map[string]string `json:"labels,omitempty"`
	Priority    int               `json:"priority"`
	Retries     int               `json:"retries"`
	MaxBad      int64             `json:"max_bad_records,omitempty"`
	JobTimeout  time.Duration     `json:"job_timeout,omitempty"`
	Timeout     time.Duration     `json:"timeout,omitempty"`
	MemoryLimit int64             `json:"memory_limit,omitempty"`
	Env         []string          `json:"env,omitempty"` // the names
}

func statusOf(a store.Agenda, now time.Time) (Status, error) {
	p := a.Policy
	s := Status{
		Name: a.Name, Spec: a.Spec, Zone: a.Zone, Paused: a.Paused, Next: []time.Time{},
		SQL: a.SQL, Plugin: a.Plugin, Task: a.Task, Arg: a.Arg, Inputs: a.Inputs, Left: a.Left, Output: a.Output, Merge: a.Merge,
		Overlap: a.Overlap, Missed: a.Missed, Window: a.Window, Webhook: a.WebhookHost(),
		Labels: p.Labels, Priority: p.Priority, Retries: p.Retries, JobTimeout: p.JobTimeout, Timeout: p.Timeout,
		MaxBad: p.MaxBad, MemoryLimit: p.MemoryLimit, Env: slices.Sorted(maps.Keys(p.Env)),
	}
	spec, err := a.Ticks()
	if err != nil {
		return s, err
	}
	if !a.Paused {
		s.Next = spec.Upcoming(now, upcoming)
	}
	if ticks := a.Progress.History(); len(ticks) > 0 {
		s.Last = new(ticks[0].In(spec.Zone))
	}
	return s, nil
}

// List returns all schedules by name.
func (t Table) List(ctx context.Context) ([]Status, error) {
	agendas, err := t.Store.Agendas(ctx)
	all := make([]Status, len(agendas))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = statusOf(agendas[i], time.Now())
	}
	return all, err
}

// Show returns a schedule by name.
func (t Table) Show(ctx context.Context, name string) (Status, error) {
	a, err := t.Store.Agenda(ctx, name)
	if err != nil {
		return Status{}, err
	}
	return statusOf(a, time.Now())
}

// History returns the latest entries of a schedule's history, newest first and in its zone.
// A limit of zero means all.
func (t Table) History(ctx context.Context, name string, limit int) ([]cron.Tick, error) {
	a, err := t.Store.Agenda(ctx, name)
	if err != nil {
		return nil, err
	}
	spec, err := a.Ticks()
	if err != nil {
		return nil, err
	}
	ticks, err := t.Store.History(ctx, a, limit)
	for i := range ticks {
		ticks[i] = ticks[i].In(spec.Zone)
	}
	return ticks, err
}

// SetPaused pauses or resumes a schedule.
func (t Table) SetPaused(ctx context.Context, name string, paused bool) error {
	defer t.Announce(ctx, name)
	_, err := t.Store.Define(ctx, name, func(present *cron.Definition) (d cron.Definition, err error) {
		if present == nil {
			return d, store.NoSchedule(name)
		}
		d = *present
		d.Paused = paused
		return d, nil
	})
	return err
}

// Remove deletes a schedule and its history.
func (t Table) Remove(ctx context.Context, name string) error {
	defer t.Announce(ctx, name)
	return t.Store.RemoveSchedule(ctx, name)
}

// ErrExists means that another schedule has the name.
var ErrExists = errors.New("exists")

// Add checks and stores a schedule, whose relative paths start from a folder. It may be repeated, but
// takes the place of another of its name only with leave.
func (t Table) Add(ctx context.Context, d cron.Definition, dir string, replace bool) (Status, error) {
	checked, err := t.check(ctx, []cron.Definition{d}, dir)
	if err != nil {
		return Status{}, err
	}
	d = checked[0]
	defer t.Announce(ctx, d.Name)
	s, err := t.Store.Define(ctx, d.Name, func(present *cron.Definition) (cron.Definition, error) {
		if present != nil && !replace && !d.Equal(*present) {
			return d, fmt.Errorf("schedule %q %w with other settings; use --replace, or choose another name", d.Name, ErrExists)
		}
		return d, nil
	})
	if err != nil {
		return Status{}, err
	}
	return statusOf(store.Agenda{Schedule: s}, time.Now())
}
