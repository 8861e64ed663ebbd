package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/replay"
)

func (g *globals) runReplayCommand() *cobra.Command {
	var p printer
	var index int
	r := replay.Request{Log: func(line protocol.LogLine) { reportLog(line) }}
	cmd := &cobra.Command{
		Use:   "replay ID [-- DEBUGGER...]",
		Short: "Run one job of a failed or cancelled run again, here",
		Long: `Run one job of a failed or cancelled run again, on this machine and with its input.

By default it is the job that failed. What follows -- is a command that gets the plugin as its last argument.`,
		Example: `  gridctl run replay ID
  gridctl run replay ID --job 3 --plugin ./tasks -- dlv exec`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return errors.New("name one run, and put a debugger's command after --")
			}
			return nil
		},
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if r.Run, r.Wrapper = args[0], args[1:]; cmd.Flags().Changed("job") {
				r.Job = &index
			}
			return p.check()
		},
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, _ []string) error {
			return replay.Run(ctx, conn, r, func(result replay.Result) error { return printReplay(&p, result) })
		}),
	}
	flags := cmd.Flags()
	flags.IntVar(&index, "job", 0, "the job's `number` in its stage")
	flags.StringVar(&r.Stage, "stage", "", "`mapper|reducer`, for a task with a shuffle")
	flags.StringVar(&r.Plugin, "plugin", "", "package `folder` or built file to run, in place of the run's own")
	flags.BoolVar(&r.AllowWrites, "allow-writes", false, "let the job write to the cluster's caches")
	p.fileFlag(flags)
	p.formatFlags(flags)
	return cmd
}

func printReplay(p *printer, result replay.Result) error {
	summary := result.Job + " succeeded"
	if result.Rows == nil {
		summary += ", with " + count(result.Pairs, "pair")
	}
	if bad := result.Rejects; bad.Count > 0 {
		summary += fmt.Sprintf("; it passed over %s, first %s", count(bad.Count, "bad record"), bad.First)
	}
	if fmt.Fprintln(os.Stderr, printable(summary)); result.Rows == nil {
		return nil
	}
	return p.data(result.Rows, result.Single)
}
