package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/crontab"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/zone"
)

const maxUpcoming = 100_000

func (g *globals) cronCommand() *cobra.Command {
	return group("cron", "Run tasks or SQL on a schedule",
		g.cronAddCommand(), g.cronApplyCommand(), g.cronListCommand(), g.cronShowCommand(), g.cronHistoryCommand(),
		g.cronPauseCommand(), g.cronResumeCommand(), g.cronTriggerCommand(), g.cronBackfillCommand(),
		cronNextCommand(), g.cronRemoveCommand())
}

// onSchedule completes a command whose one argument is a schedule's name.
func (g *globals) onSchedule(cmd *cobra.Command, work func(ctx context.Context, table crontab.Table, name string) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
		return work(ctx, crontab.Table{Conn: conn}, args[0])
	})
	return cmd
}

func (g *globals) cronPauseCommand() *cobra.Command {
	return g.onSchedule(&cobra.Command{
		Use:     "pause NAME",
		Short:   "Skip a schedule's ticks, also those that are queued, until it is resumed",
		Example: "  gridctl cron pause nightly",
	}, func(ctx context.Context, table crontab.Table, name string) error {
		return table.SetPaused(ctx, name, true)
	})
}

func (g *globals) cronResumeCommand() *cobra.Command {
	return g.onSchedule(&cobra.Command{
		Use:     "resume NAME",
		Short:   "Fire a paused schedule again, from its next tick",
		Example: "  gridctl cron resume nightly",
	}, func(ctx context.Context, table crontab.Table, name string) error {
		err := table.SetPaused(ctx, name, false)
		if err == nil {
			warnUnlessFiring(table)
		}
		return err
	})
}

func (g *globals) cronRemoveCommand() *cobra.Command {
	return g.onSchedule(&cobra.Command{
		Use:     "remove NAME",
		Short:   "Remove a schedule and its history; runs that it has started go on",
		Example: "  gridctl cron remove nightly",
	}, func(ctx context.Context, table crontab.Table, name string) error { return table.Remove(ctx, name) })
}

func warnUnlessFiring(table crontab.Table) {
	if !table.Fires() {
		fmt.Fprintln(os.Stderr, "no long-running node is up, so nothing fires until one starts; run gridctl node")
	}
}

func cronNextCommand() *cobra.Command {
	var zoneName string
	var count int
	from := cron.MomentOf(time.Now())
	cmd := &cobra.Command{
		Use:     "next SPEC",
		Short:   "Print a spec's next times",
		Example: "  gridctl cron next '30 2 * * *' --tz Europe/Berlin --from 2027-03-27",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errQuoteSpec
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return printNext(args[0], zoneName, from, count) },
	}
	zoneFlag(cmd.Flags(), &zoneName)
	cmd.Flags().Func("from", "`time` after which to begin (by default now)", from.Set)
	cmd.Flags().IntVar(&count, "count", 5, "how many times to print")
	return cmd
}

func printNext(text, zoneName string, from cron.Moment, count int) error {
	location, err := zone.Load(zoneName)
	if err != nil {
		return usage(err)
	}
	spec, err := cron.ParseSpec(text, zoneName, from.Earliest(location))
	if err != nil {
		return usage(err)
	}
	if count < 1 || count > maxUpcoming {
		return usagef("--count must be from 1 to %d", maxUpcoming)
	}
	_, err = fmt.Println(joinTimes(spec.Upcoming(from.Earliest(location), count), "\n"))
	return err
}

func joinTimes(times []time.Time, separator string) string {
	texts := make([]string, len(times))
	for i, t := range times {
		texts[i] = t.Format(time.RFC3339)
	}
	return strings.Join(texts, separator)
}
