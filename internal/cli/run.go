package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/terminal"
	"github.com/grid/grid/job"
)

const shortHash = 12

func (g *globals) runCommand() *cobra.Command {
	return group("run", "List, inspect, wait for, cancel and replay runs",
		g.runListCommand(), g.runShowCommand(), g.runLogsCommand(), g.runWaitCommand(), g.runCancelCommand(), g.runReplayCommand())
}

func (g *globals) runListCommand() *cobra.Command {
	var limit int
	var flow string
	cmd := listCommand(g, "run", "List runs, newest first", summarizeRun, func(ctx context.Context, conn *remote.Conn) ([]job.Run, error) {
		return conn.Runs(ctx, limit, flow)
	})
	cmd.Flags().StringVar(&flow, "flow", "", "list only the steps of the flow with this `ID`")
	cmd.Flags().IntVar(&limit, "limit", 0, "list at most this many")
	return cmd
}

type runSummary struct {
	ID        string    `json:"id"`
	Task      string    `json:"task"`
	State     job.State `json:"state"`
	Jobs      string    `json:"jobs"`
	Submitted string    `json:"submitted"`
	Took      string    `json:"took"`
}

func summarizeRun(run job.Run) runSummary {
	var done, jobs int
	for _, stage := range run.Stages {
		done, jobs = done+stage.Done, jobs+stage.Jobs
	}
	end := run.Finished
	if end.IsZero() {
		end = time.Now()
	}
	took := end.Sub(run.Submitted).Round(time.Millisecond)
	return runSummary{run.ID, run.Task, run.State, fmt.Sprintf("%d/%d", done, jobs), localTime(run.Submitted), took.String()}
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func (g *globals) runShowCommand() *cobra.Command {
	var p printer
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a run's state, progress, counters and error",
		Example: "  gridctl run show $(gridctl submit ./tasks pi --detach)",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			status, err := conn.Status(ctx, args[0], false)
			if err != nil {
				return err
			}
			if p.forPeople() {
				return describeRun(status.Run)
			}
			return printValue(&p, status.Run)
		}),
	}
	p.formatFlags(cmd.Flags())
	return cmd
}

func describeRun(run job.Run) error {
	var d description
	summary := summarizeRun(run)
	d.line("id", run.ID)
	d.line("task", run.Task)
	d.line("state", run.State)
	d.line("plugin", run.Plugin[:shortHash])
	d.line("coordinator", run.Coordinator)
	d.line("priority", run.Priority)
	d.lineIf(run.Flow != "", "step of", run.Flow)
	d.lineIf(run.Schedule != "", "schedule", run.Schedule)
	d.lineIf(!run.Scheduled.IsZero(), "scheduled", run.Scheduled.Format(time.RFC3339))
	d.line("submitted", summary.Submitted)
	d.line("took", summary.Took)
	for _, stage := range run.Stages {
		progress := fmt.Sprintf("%d/%d", stage.Done, stage.Jobs)
		for _, node := range slices.Sorted(maps.Keys(stage.Nodes)) {
			progress += fmt.Sprintf(", %d on %s", stage.Nodes[node], node)
		}
		d.line(stage.Name+"s", progress)
	}
	d.line("retries", run.Retries)
	if run.BytesRead > 0 {
		d.line("read from caches", fmt.Sprintf("%s, %.0f%% locally", humanize.IBytes(uint64(run.BytesRead)), 100*run.LocalShare))
	}
	d.lineIf(run.BytesShuffled > 0, "shuffled", humanize.IBytes(uint64(run.BytesShuffled))+" between nodes")
	d.lineIf(run.BadRecords > 0, "bad records", run.BadRecords)
	for _, name := range slices.Sorted(maps.Keys(run.Counters)) {
		d.line("counter "+name, run.Counters[name])
	}
	if run.Error != nil {
		d.line("error", run.Error.Error()+"\n"+run.Error.Stack)
	}
	return d.print()
}

func (g *globals) runLogsCommand() *cobra.Command {
	var p printer
	cmd := &cobra.Command{
		Use:     "logs ID",
		Short:   "Print what a run's jobs have logged and printed",
		Example: "  gridctl run logs ID --format jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			status, err := conn.Status(ctx, args[0], true)
			if err != nil {
				return err
			}
			if p.opts.Format == "" || p.opts.Format == output.Text {
				return printExact(terminal.Text, formatLog(status.Log))
			}
			return p.data(output.Of(status.Log), false)
		}),
	}
	p.formatFlags(cmd.Flags())
	return cmd
}

func (g *globals) runWaitCommand() *cobra.Command {
	var p printer
	var bad rejects
	cmd := &cobra.Command{
		Use:     "wait ID",
		Short:   "Wait for a run and print what submit would have; Ctrl-C leaves the run going",
		Example: "  gridctl run wait ID --output counts.csv",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error { return cmp.Or(p.check(), bad.check(p.file)) },
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			outcome, err := await(ctx, conn, args[0], newProgress(), p.file == "" && bad.file == "")
			if err != nil {
				return err
			}
			return deliver(ctx, conn, args[0], outcome, &p, &bad)
		}),
	}
	bad.declare(cmd.Flags())
	p.fileFlag(cmd.Flags())
	p.formatFlags(cmd.Flags())
	return cmd
}

func (g *globals) runCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a run",
		Example: "  gridctl run cancel ID",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			final, err := conn.Cancel(ctx, args[0])
			if err == nil && final.State != job.RunCanceled {
				err = fmt.Errorf("run %s has %s already", final.ID, final.State)
			}
			return err
		}),
	}
}
