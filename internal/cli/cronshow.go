package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/crontab"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/sql/lex"
)

func (g *globals) cronListCommand() *cobra.Command {
	return listCommand(g, "cron", "List the schedules", summarizeSchedule, func(ctx context.Context, conn *remote.Conn) ([]crontab.Status, error) {
		return crontab.Table{Conn: conn}.List(ctx)
	})
}

type scheduleSummary struct {
	Name string     `json:"name"`
	Spec string     `json:"spec"`
	Zone string     `json:"zone"`
	Task string     `json:"task"`
	Next string     `json:"next"`
	Last cron.State `json:"last"`
}

func summarizeSchedule(s crontab.Status) scheduleSummary {
	summary := scheduleSummary{Name: s.Name, Spec: s.Spec, Zone: s.Zone, Task: cmp.Or(s.Task, "SQL "+lex.Verb(s.SQL)), Next: "paused"}
	if !s.Paused {
		summary.Next = s.Next[0].Format(time.RFC3339)
	}
	if s.Last != nil {
		summary.Last = s.Last.State
	}
	return summary
}

func (g *globals) cronShowCommand() *cobra.Command {
	var p printer
	cmd := g.onSchedule(&cobra.Command{
		Use:     "show NAME",
		Short:   "Show a schedule's settings, next times and last tick",
		Example: "  gridctl cron show nightly",
	}, func(ctx context.Context, table crontab.Table, name string) error {
		status, err := table.Show(ctx, name)
		if err != nil {
			return err
		}
		if p.forPeople() {
			return describeSchedule(status)
		}
		return printValue(&p, status)
	})
	p.formatFlags(cmd.Flags())
	return cmd
}

func describeSchedule(s crontab.Status) error {
	var d description
	d.line("name", s.Name)
	d.line("spec", s.Spec)
	d.line("zone", s.Zone)
	d.line("next", cmp.Or(joinTimes(s.Next, "\n"), "paused"))
	if s.Last != nil {
		last := summarizeTick(*s.Last)
		d.line("last", strings.Join([]string{last.Scheduled, string(last.State), last.Run, last.Note}, " "))
	}
	d.lineIf(s.SQL != "", "sql", s.SQL)
	d.lineIf(s.SQL == "", "plugin", s.Plugin)
	d.lineIf(s.SQL == "", "task", s.Task)
	if s.Arg != nil {
		d.line("arg", *s.Arg)
	}
	d.lineIf(s.Inputs != nil && s.Left == 0, "input", strings.Join(s.Inputs, "\n"))
	d.lineIf(s.Left > 0, "left", strings.Join(s.Inputs[:s.Left], "\n"))
	d.lineIf(s.Left > 0, "right", strings.Join(s.Inputs[s.Left:], "\n"))
	d.lineIf(s.Output != "", "output", s.Output)
	d.lineIf(s.Merge, "output mode", "merge")
	d.line("overlap", s.Overlap)
	d.line("missed", s.Missed)
	d.lineIf(s.Window > 0, "missed window", s.Window)
	d.lineIf(s.Webhook != "", "webhook", s.Webhook)
	d.lineIf(s.Labels != nil, "labels", cluster.FormatLabels(s.Labels))
	d.lineIf(s.SQL == "", "priority", s.Priority)
	d.lineIf(s.SQL == "", "retries", s.Retries)
	d.lineIf(s.MaxBad > 0, "max bad records", s.MaxBad)
	d.lineIf(s.JobTimeout > 0, "job timeout", s.JobTimeout)
	d.lineIf(s.Timeout > 0, "timeout", s.Timeout)
	d.lineIf(s.MemoryLimit > 0, "memory limit", humanize.IBytes(uint64(s.MemoryLimit)))
	d.lineIf(s.Env != nil, "env", strings.Join(s.Env, ", "))
	return d.print()
}

func (g *globals) cronHistoryCommand() *cobra.Command {
	var p printer
	var limit int
	cmd := g.onSchedule(&cobra.Command{
		Use:     "history NAME",
		Short:   "List what has become of a schedule's ticks, newest first",
		Example: "  gridctl cron history nightly --limit 7",
	}, func(ctx context.Context, table crontab.Table, name string) error {
		ticks, err := table.History(ctx, name, limit)
		if err != nil {
			return err
		}
		return list(&p, ticks, summarizeTick)
	})
	cmd.Flags().IntVar(&limit, "limit", 0, "list at most this many")
	p.formatFlags(cmd.Flags())
	return cmd
}

type tickSummary struct {
	Scheduled string     `json:"scheduled"`
	State     cron.State `json:"state"`
	Duration  string     `json:"duration"`
	Run       string     `json:"run"`
	Note      string     `json:"note"`
}

func summarizeTick(t cron.Tick) tickSummary {
	summary := tickSummary{Scheduled: t.Scheduled.Format(time.RFC3339), State: t.State, Run: t.Run}
	if t.Over() && (t.Run != "" || t.Duration > 0) {
		summary.Duration = time.Duration(t.Duration * float64(time.Second)).Round(time.Millisecond).String()
	}
	var notes []string
	note := func(given bool, text string) {
		if given {
			notes = append(notes, text)
		}
	}
	note(t.Cause != cron.BySpec, string(t.Cause))
	note(t.Count > 1, fmt.Sprintf("%s ticks up to %s", humanize.Comma(t.Count), t.Last.Format(time.RFC3339)))
	note(t.Reason != "" || t.Error != "", cmp.Or(t.Reason, t.Error))
	note(t.Reason != "" && t.Error != "" && t.Run == "", t.Error)
	note(t.Changed > 0, count(t.Changed, "row")+" changed")
	note(t.Webhook != "", "webhook "+t.Webhook)
	summary.Note = strings.Join(notes, "; ")
	return summary
}
