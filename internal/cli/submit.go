package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/zone"
	"github.com/grid/grid/job"
)

const cancelTimeout = 15 * time.Second

type submitOptions struct {
	commandOptions
	remote.Submission
	rejects rejects
	detach  bool
	at      cron.Moment
	zone    string
}

func (g *globals) submitCommand() *cobra.Command {
	o := &submitOptions{}
	cmd := &cobra.Command{
		Use:   "submit PLUGIN [TASK]",
		Short: "Run a task and print its result",
		Long: `Run a task and print its result. Ctrl-C cancels the run.

PLUGIN is a built file, a Go package folder, or a deployed name or hash.
TASK can be left out if the plugin has only one.`,
		Example: `  gridctl submit ./words --input README.md
  gridctl submit task.so split --arg 'Hello Ignite Enable World!'
  gridctl submit ./tasks sort --input 'logs/*.gz' --output sorted.txt
  gridctl submit ./tasks join --left orders.csv --right customers.csv`,
		Args:    func(_ *cobra.Command, args []string) error { return commandArgs(args) },
		PreRunE: func(cmd *cobra.Command, args []string) error { return o.prepare(cmd.Context(), args) },
		RunE:    g.connected(o.run),
	}
	flags := cmd.Flags()
	o.declare(flags)
	o.rejects.declare(flags)
	flags.BoolVarP(&o.detach, "detach", "d", false, "print the run's id and do not wait")
	flags.Func("at", "run as a schedule would for this `time`, which fills templates such as {{date-1d}}", o.at.Set)
	flags.StringVar(&o.zone, "tz", "", "IANA time `zone` of --at (by default its offset, or UTC)")
	return cmd
}

// prepare checks what can be checked without a cluster.
func (o *submitOptions) prepare(ctx context.Context, args []string) error {
	command, err := o.parse(ctx, args)
	if err != nil {
		return err
	}
	scheduled, err := o.scheduled()
	if scheduled != nil {
		command, err = command.At(scheduled.At)
	}
	if err == nil {
		o.Submission, err = remote.NewSubmission(command)
	}
	if err != nil {
		return usage(err)
	}
	o.Scheduled, o.Detached, o.Input.Stdin = scheduled, o.detach, os.Stdin
	if o.rejects.file != "" && (o.detach || command.Policy.MaxBad == 0) {
		return usagef("--rejects needs --max-bad-records; for a detached run, give it to gridctl run wait")
	}
	if err := o.rejects.check(command.Output); err != nil {
		return err
	}
	if !remote.IsPath(command.Output) {
		return nil
	}
	if o.printer.file = command.Output; o.detach {
		return usagef("a detached run cannot write a file; use --output dataset:NAME, or later gridctl run wait ID --output FILE")
	}
	if scheduled != nil {
		err = output.MakeFolder(command.Output)
	}
	return cmp.Or(err, o.printer.check())
}

// scheduled returns the time that the run is for, or nil.
func (o *submitOptions) scheduled() (*protocol.Scheduled, error) {
	switch location, err := zone.Load(o.zone); {
	case o.at.IsZero() && o.zone != "":
		return nil, errors.New("--tz is the zone of --at; give that too")
	case o.at.IsZero() || err != nil:
		return nil, err
	case o.zone == "":
		return &protocol.Scheduled{At: o.at.Earliest(o.at.Offset())}, nil
	default:
		return &protocol.Scheduled{At: o.at.Earliest(location), Zone: o.zone}, nil
	}
}

func (o *submitOptions) run(ctx context.Context, conn *remote.Conn, args []string) (err error) {
	if o.Plugin, err = conn.Resolve(ctx, args[0]); err != nil {
		return err
	}
	bar := newProgress()
	defer bar.clear()
	bar.watchInput(ctx, &o.Input)
	id, err := conn.Submit(ctx, o.Submission)
	if err != nil {
		return err
	}
	if o.Detached && ctx.Err() == nil {
		bar.clear()
		_, err := fmt.Println(id)
		return err
	}

	outcome, err := await(ctx, conn, id, bar, cmp.Or(o.command.Output, "-") == "-" && o.rejects.file == "")
	if ctx.Err() != nil || isClosedPipe(err) {
		return abandon(ctx, conn, id, cmp.Or(context.Cause(ctx), err))
	} else if err != nil {
		return err
	}
	if err = deliver(ctx, conn, id, outcome, &o.printer, &o.rejects); err != nil && !isClosedPipe(err) {
		return fmt.Errorf("%w; gridctl run wait %s gives the output again", err, id)
	}
	if outcome.Rejects.Count == 0 || o.rejects.file != "" {
		conn.Delivered(ctx, id, outcome)
	}
	return err
}

// abandon cancels a run that nobody waits for any more.
func abandon(ctx context.Context, conn *remote.Conn, id string, cause error) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	final, err := conn.Cancel(ctx, id)
	if err != nil {
		return fmt.Errorf("interrupted, but run %s could not be cancelled: %w", id, err)
	}
	return fmt.Errorf("%w; run %s %s", cause, id, final.State)
}

// await waits for a run, showing its progress and log. If all that it gives is to be printed, a
// closed pipe ends the wait.
func await(ctx context.Context, conn *remote.Conn, id string, bar *progress, printed bool) (_ protocol.Outcome, err error) {
	var final job.Run
	wait := func(ctx context.Context) (err error) {
		final, err = conn.Wait(ctx, id, bar.status)
		return err
	}
	if printed {
		err = whileRead(ctx, wait)
	} else {
		err = wait(ctx)
	}
	if bar.clear(); err != nil {
		return protocol.Outcome{}, err
	}
	return conn.Outcome(ctx, final)
}

func deliver(ctx context.Context, conn *remote.Conn, id string, outcome protocol.Outcome, p *printer, bad *rejects) error {
	bad.opts.Raw = p.opts.Raw
	if err := bad.deliver(ctx, conn, id, outcome.Rejects); err != nil {
		return err
	}
	if (outcome.Sink != protocol.Sink{}) && p.file == "" {
		return nil
	}
	return p.data(conn.Rows(ctx, outcome), outcome.Single)
}
