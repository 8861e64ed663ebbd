package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/crontab"
)

func (g *globals) cronTriggerCommand() *cobra.Command {
	var at cron.Moment
	var wait bool
	cmd := g.onSchedule(&cobra.Command{
		Use:     "trigger NAME",
		Short:   "Run a schedule once more, even a paused one, and print the run's id",
		Example: "  gridctl cron trigger nightly --at 2027-03-28T02:30 --wait",
	}, func(ctx context.Context, table crontab.Table, name string) error {
		return trigger(ctx, table, name, at, wait)
	})
	cmd.Flags().Func("at", "`time` that the run is for, in the schedule's zone (by default now)", at.Set)
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the tick is over, and fail if it does")
	return cmd
}

func trigger(ctx context.Context, table crontab.Table, name string, at cron.Moment, wait bool) error {
	tick, err := table.Trigger(ctx, name, at)
	if err != nil {
		return err
	}
	if tick.State == cron.Queued {
		fmt.Fprintln(os.Stderr, "the tick is queued behind an earlier run; gridctl cron history shows when it has its own")
	}
	ticks := []cron.Tick{tick}
	if wait {
		if ticks, err = table.Await(ctx, name, ticks); err != nil {
			return err
		}
	}
	if run := ticks[0].Run; run != "" {
		_, err = fmt.Println(run)
	}
	if wait || ticks[0].Run == "" {
		return cmp.Or(err, firstFailure(ticks))
	}
	return err
}

func firstFailure(ticks []cron.Tick) error {
	for _, t := range ticks {
		if summary := summarizeTick(t); t.Over() && t.State != cron.Succeeded {
			return fmt.Errorf("tick %s %s: %s", summary.Scheduled, t.State, cmp.Or(t.Reason, t.Error))
		}
	}
	return nil
}

func (g *globals) cronBackfillCommand() *cobra.Command {
	var p printer
	var from, to cron.Moment
	var wait bool
	cmd := g.onSchedule(&cobra.Command{
		Use:     "backfill NAME --from TIME",
		Short:   "Run a schedule for each of its times in a stretch of the past, oldest first",
		Example: "  gridctl cron backfill nightly --from 2026-12-01 --to 2026-12-31 --wait",
	}, func(ctx context.Context, table crontab.Table, name string) error {
		ticks, err := table.Backfill(ctx, name, from, to)
		if err == nil && wait {
			ticks, err = table.Await(ctx, name, ticks)
		}
		if err != nil {
			return err
		}
		return cmp.Or(list(&p, ticks, summarizeTick), firstFailure(ticks))
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if from.IsZero() {
			return usagef("give --from with the first date or time to run for")
		}
		return nil
	}
	cmd.Flags().Func("from", "first `time` or date, in the schedule's zone", from.Set)
	cmd.Flags().Func("to", "last `time` or date (by default now)", to.Set)
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until all ticks are over, and fail if one does")
	p.formatFlags(cmd.Flags())
	return cmd
}
