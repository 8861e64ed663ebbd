package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/crontab"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
)

// A Schedule runs a task or a SQL statement at the times of a spec. The strings in a task's argument,
// sources and sink may hold templates such as {{date-1d}}.
type Schedule struct {
	Name string
	Spec string // crontab's five fields, six with seconds first, @daily and its kin, or @every 90s
	Zone string // an IANA name; by default UTC

	Plugin  string      // a deployed name, which is looked up at each tick, or a hash
	Task    string      // empty for the plugin's only one
	Input   Input       // with no Reader
	File    string      // to write the output to, in a folder that the nodes allow
	Options []RunOption // such as Arg, ToCache and Timeout

	// SQL is a statement to run in place of a plugin, with the tick's time as $scheduled. Of the
	// Options it takes Timeout and Prefer. One that writes is never run twice for a tick.
	SQL string

	Overlap      Overlap       // by default OverlapSkip
	Missed       CatchUp       // by default CatchUpLatest
	MissedWindow time.Duration // for CatchUpAll; by default a day
	Webhook      string        // a URL to which each failure is posted
	Paused       bool
}

type (
	// An Overlap is what becomes of a tick while an earlier run is not over.
	Overlap = cron.Overlap

	// A CatchUp is which of the ticks that no node has fired in time still run.
	CatchUp = cron.CatchUp

	// A ScheduleStatus is a schedule's settings without its secrets, with its Next three times and its Last tick.
	ScheduleStatus = crontab.Status

	// A ScheduleChange has a schedule's Name, and the Action "create", "update", "unchanged" or "remove".
	ScheduleChange = crontab.Change
)

// The policies of a schedule.
const (
	OverlapSkip    = cron.OverlapSkip
	OverlapQueue   = cron.OverlapQueue
	OverlapAllow   = cron.OverlapAllow
	OverlapReplace = cron.OverlapReplace

	CatchUpLatest = cron.CatchUpLatest
	CatchUpAll    = cron.CatchUpAll
	CatchUpNone   = cron.CatchUpNone
)

// ErrScheduleExists means that a schedule with other settings has the name.
var ErrScheduleExists = crontab.ErrExists

func (s Schedule) definition() (d cron.Definition, err error) {
	run := remote.Submission{Input: s.Input.remote(), Policy: protocol.Policy{Retries: protocol.DefaultRetries}}
	for _, opt := range s.Options {
		err = cmp.Or(err, opt.applyRun(&run))
	}
	d = cron.Definition{
		Name: s.Name, Spec: s.Spec, Zone: s.Zone, SQL: s.SQL,
		Overlap: s.Overlap, Missed: s.Missed, Window: s.MissedWindow, Webhook: s.Webhook, Paused: s.Paused,
		Command: cron.Command{
			Plugin: s.Plugin, Task: s.Task, Inputs: run.Input.Sources, Left: run.Input.Left, Reading: run.Input.Options,
			Output: s.File, Merge: run.Sink.Merge, Policy: run.Policy,
		},
	}
	switch {
	case s.File != "" && run.Sink != protocol.Sink{}:
		return d, errors.New("a schedule writes a file, a cache or a dataset; give only one")
	case run.Sink.Cache != "":
		d.Output = remote.CachePrefix + run.Sink.Cache
	case run.Sink.Dataset != "":
		d.Output = remote.DatasetPrefix + run.Sink.Dataset
	}
	if err == nil && run.Arg.Value != nil {
		var text []byte
		text, _, err = codec.AppendJSON(nil, run.Arg.Value)
		d.Arg = new(string(text))
	}
	return d, err
}

func (c *Client) table() crontab.Table { return crontab.Table{Conn: c.conn} }

// AddSchedule checks a schedule against the cluster and stores it. Adding it again does nothing;
// to change it, use [Client.ApplySchedules].
func (c *Client) AddSchedule(ctx context.Context, s Schedule) (ScheduleStatus, error) {
	d, err := s.definition()
	if err != nil {
		return ScheduleStatus{}, err
	}
	return c.table().Add(ctx, d, "", false)
}

// ApplyOptions are those of [Client.ApplySchedules].
type ApplyOptions struct {
	Prune  bool // remove all other schedules
	DryRun bool // only check them, and return what would be done
}

// ApplySchedules adds or changes schedules, if all pass their checks. Each keeps its history, and one
// that has been paused stays so.
func (c *Client) ApplySchedules(ctx context.Context, schedules []Schedule, opts ApplyOptions) ([]ScheduleChange, error) {
	decl := crontab.Declaration{Prune: opts.Prune, DryRun: opts.DryRun}
	for _, s := range schedules {
		d, err := s.definition()
		if err != nil {
			return nil, fmt.Errorf("schedule %q: %w", s.Name, err)
		}
		decl.Schedules = append(decl.Schedules, d)
	}
	return c.table().Apply(ctx, decl)
}

// FiresSchedules reports whether a long-running node is up. A background node fires none.
func (c *Client) FiresSchedules() bool { return c.conn.Fires() }

// Schedules returns all schedules by name.
func (c *Client) Schedules(ctx context.Context) ([]ScheduleStatus, error) { return c.table().List(ctx) }

// Schedule returns a schedule by name, or [ErrNotFound].
func (c *Client) Schedule(ctx context.Context, name string) (ScheduleStatus, error) {
	return c.table().Show(ctx, name)
}

// PauseSchedule has a schedule's ticks skipped, also those that are queued.
func (c *Client) PauseSchedule(ctx context.Context, name string) error {
	return c.table().SetPaused(ctx, name, true)
}

// ResumeSchedule fires a schedule again, from its next tick.
func (c *Client) ResumeSchedule(ctx context.Context, name string) error {
	return c.table().SetPaused(ctx, name, false)
}

// RemoveSchedule deletes a schedule and its history. Runs that it has started go on.
func (c *Client) RemoveSchedule(ctx context.Context, name string) error {
	return c.table().Remove(ctx, name)
}
