package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/trial"
)

func (g *globals) upCommand() *cobra.Command {
	cfg := trial.Config{Log: os.Stderr}
	cmd := &cobra.Command{
		Use:   "up [-- NODE FLAGS]",
		Short: "Run a trial cluster on this machine, until Ctrl-C",
		Long: `Run a trial cluster on this machine, until Ctrl-C.

Other commands on the same data folder use it meanwhile. Its data is kept for the next time, apart
from that of the folder's lone node. Flags after -- go to every node.`,
		Example: "  gridctl up\n  gridctl up --nodes 5 -- --slots 1 --allow-dir .",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return errors.New("give the number of nodes with --nodes, and their flags after --")
			}
			return checkNodeFlags(args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := trial.CheckSize(cfg.Nodes); err != nil && cmd.Flags().Changed("nodes") {
				return usagef("--nodes %d: %w", cfg.Nodes, err)
			}
			var homeErr, tokenErr, selfErr error
			cfg.Home, homeErr = home.Find(g.homePath)
			cfg.Token, tokenErr = g.token()
			cfg.Gridctl, selfErr = os.Executable()
			if err := errors.Join(homeErr, tokenErr, selfErr); err != nil {
				return err
			}
			cfg.Flags, cfg.Ready = args, func(nodes []trial.Node) { fmt.Print(g.welcome(cmd, cfg.Home, nodes)) }
			return trial.Run(cmd.Context(), cfg)
		},
	}
	cmd.Flags().IntVar(&cfg.Nodes, "nodes", 0, "how many, from 3 to 9 (by default 3, or as many as the last time)")
	cmd.Flags().DurationVar(&cfg.RestartAfter, "restart-after", 30*time.Second, "how long a node that is killed stays down; 0 for good")
	return cmd
}

// checkNodeFlags says once what every node would, and refuses what the trial decides itself.
func checkNodeFlags(args []string) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	new(nodeOptions).declare(flags)
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("after --: %v", err) // not wrapped, or a --help there would be taken for ours
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("after --: %q is not a flag", flags.Arg(0))
	}
	for _, name := range []string{"name", "listen", "http", "cluster", "advertise", "join", "compute-only"} {
		if flags.Changed(name) {
			return fmt.Errorf("--%s cannot be given to the nodes of a trial", name)
		}
	}
	return nil
}

func (g *globals) welcome(cmd *cobra.Command, dir home.Dir, nodes []trial.Node) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) } // a builder does not fail
	say("\nA cluster of %d nodes is ready. Ctrl-C stops it.\n", len(nodes))
	say("  node\tprocess\tclients\tdashboard")
	for _, n := range nodes {
		say("  %s\t%d\t%s\t%s", n.Name, n.PID, n.Listen, n.URL)
	}
	say("\nIn another terminal:\n")
	if cmd.Flags().Changed("home") || os.Getenv("GRID_HOME") != "" {
		say("  export GRID_HOME=%s", shellQuoted(string(dir)))
	}
	if g.servers != "" || g.external().Given() {
		say("  unset GRID_SERVER GRID_NATS GRID_NATS_CONTEXT")
	}
	say("  gridctl status\t# any command reaches the cluster")
	say("  gridctl token show\t# what the dashboard asks for")
	say("  kill -9 %d\t# the other nodes take over\n", nodes[len(nodes)-1].PID)
	_ = table.Flush()
	return text.String()
}
