package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/crontab"
	"github.com/grid/grid/internal/remote"
)

var errQuoteSpec = errors.New("give the spec as one argument, in quotes, such as '30 2 * * *'")

// scheduleOptions are the flags of cron add, which are also the fields of a schedule in a file.
type scheduleOptions struct {
	commandOptions
	definition cron.Definition
	webhookEnv string
}

func (o *scheduleOptions) declare(flags *pflag.FlagSet) {
	d := &o.definition
	o.commandOptions.declare(flags)
	flags.StringVar(&d.SQL, "sql", "", "`statement` to run in place of a plugin; $scheduled is the tick's time")
	zoneFlag(flags, &d.Zone)
	flags.StringVar((*string)(&d.Overlap), "overlap", string(cron.OverlapSkip), "`skip|queue|allow|replace` a tick while an earlier run is not over")
	flags.StringVar((*string)(&d.Missed), "missed", string(cron.CatchUpLatest), "run the `latest|all|none` of the ticks that no node fired in time")
	flags.DurationVar(&d.Window, "missed-window", 0, "how far back --missed all goes (by default 24h)")
	flags.StringVar(&d.Webhook, "webhook", "", "`URL` to which each failure is posted")
	flags.StringVar(&o.webhookEnv, "webhook-env", "", "`name` of a variable of yours that holds the --webhook")
	flags.BoolVar(&d.Paused, "paused", false, "fire nothing until it is resumed")
}

// parse returns the definition of the flags, and of the arguments NAME SPEC [PLUGIN [TASK]].
func (o *scheduleOptions) parse(ctx context.Context, args []string) (d cron.Definition, err error) {
	d = o.definition
	d.Name, d.Spec = args[0], args[1]
	if d.Command, err = o.commandOptions.parse(ctx, args[2:]); err != nil {
		return d, err
	}
	if o.webhookEnv != "" {
		if d.Webhook = os.Getenv(o.webhookEnv); d.Webhook == "" || o.definition.Webhook != "" {
			return d, usagef("--webhook-env must name a variable that is set, and takes the place of --webhook")
		}
	}
	d, err = crontab.Complete(d)
	return d, usage(err)
}

func (g *globals) cronAddCommand() *cobra.Command {
	var o scheduleOptions
	var d cron.Definition
	var replace bool
	cmd := &cobra.Command{
		Use:   "add NAME SPEC (PLUGIN [TASK] | --sql STATEMENT)",
		Short: "Add a schedule, and print its next three times",
		Long: `Add a schedule, and print its next three times.

SPEC is crontab's five fields, six with seconds first, @daily or one of its kin, or @every DURATION.
PLUGIN is as for submit. A deployed name is looked up at each tick; anything else stays that version.
--arg, --input and --output may hold the tick's time: {{date}}, {{date-1d:%Y/%m/%d}}, {{time-1h}}.
Files must be in folders that the nodes allow with --allow-dir.`,
		Example: `  gridctl cron add nightly '30 2 * * *' ./rollup --tz Europe/Berlin \
      --input cache:orders --output cache:revenue --output-mode merge
  gridctl cron add words @daily wordcount --input '/srv/logs/{{date-1d}}/*.gz' --output '/srv/words/{{date-1d}}.csv'
  gridctl cron add purge @hourly --sql 'DELETE FROM visits WHERE seen < $scheduled - INTERVAL 30 DAY'`,
		Args: cronAddArgs,
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			d, err = o.parse(cmd.Context(), args)
			return err
		},
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, _ []string) error {
			return addSchedule(ctx, crontab.Table{Conn: conn}, d, replace)
		}),
	}
	o.declare(cmd.Flags())
	cmd.Flags().BoolVar(&replace, "replace", false, "change a schedule of that name, and keep its history")
	return cmd
}

func cronAddArgs(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 2 && cmd.Flag("sql").Value.String() != "":
		return nil
	case len(args) < 3:
		return errors.New("give a name, a spec and a plugin or --sql")
	case len(args) > 4 && !strings.Contains(args[1], " ") && (args[1] == "@every" || !strings.HasPrefix(args[1], "@")):
		return errQuoteSpec
	}
	return commandArgs(args[2:])
}

func addSchedule(ctx context.Context, table crontab.Table, d cron.Definition, replace bool) error {
	status, err := table.Add(ctx, d, ".", replace)
	if err != nil || status.Paused {
		return err
	}
	_, err = fmt.Println(joinTimes(status.Next, "\n"))
	warnUnlessFiring(table)
	return err
}
