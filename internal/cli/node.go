package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/node"
	"github.com/grid/grid/internal/terminal"
	"github.com/grid/grid/internal/trial"
	"github.com/grid/grid/plugins"
)

func (g *globals) clusterCommands() []*cobra.Command {
	return []*cobra.Command{g.nodeCommand(), g.upCommand(), g.nodesCommand(), g.statusCommand(), g.tokenCommand(), g.natsContextCommand()}
}

type nodeOptions struct {
	node.Config
	file     string
	level    slog.Level
	json     bool
	tethered bool
}

// A loggedError is one that a node has written to its log, where a line of plain text would not fit.
type loggedError struct{ error }

func (e loggedError) Unwrap() error { return e.error }

func (g *globals) nodeCommand() *cobra.Command {
	var o nodeOptions
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Run a node, alone or as one of three and more",
		Long: `Run a node, alone or as one of three and more.

A flag that is not given is taken from its variable, such as GRID_LOG_LEVEL for --log-level, or else
from the file of --config, which has lines such as "log-level: debug".`,
		Example: `  gridctl node --http 127.0.0.1:7480
  gridctl node --config /etc/grid/node.yaml
  GRID_TOKEN=... gridctl node --name a --listen :7420 --cluster :7421 --join a:7421,b:7421,c:7421
  GRID_TOKEN=... gridctl node --name w1 --compute-only --server a:7420,b:7420,c:7420
  gridctl node --nats nats://nats.example:4222 --nats-creds grid.creds`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var from origins
			if o.Background {
				g.tokenFile = "" // the command that started it has read that, and passes the token on
			} else if err := from.complete(cmd.Context(), cmd.Flags(), o.file); err != nil {
				return usage(err)
			}
			o.Log = o.logger()
			err := g.runNode(cmd.Context(), &o, from)
			if err != nil && o.json {
				o.Log.Error("exiting", "err", err)
				return loggedError{err}
			}
			return err
		},
	}
	cmd.AddCommand(g.drainCommand(), g.resumeCommand(), g.removeCommand())
	o.declare(cmd.Flags())
	return cmd
}

func (o *nodeOptions) declare(flags *pflag.FlagSet) {
	flags.StringVar(&o.file, configFlag, os.Getenv(variableOf(configFlag)), "YAML `file` with the flags that are not given otherwise")
	flags.StringVar(&o.Name, "name", "", "`name` that is unique in the cluster (by default the host's)")
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:7420", "`host:port` for clients; TLS unless it is loopback")
	flags.StringVar(&o.HTTP, "http", "", "`host:port` for the dashboard, /metrics, /healthz and /readyz; TLS unless it is loopback")
	flags.StringVar(&o.HTTPCert, "http-cert", "", "PEM `file` with the certificate for --http (by default one that the token makes)")
	flags.StringVar(&o.HTTPKey, "http-key", "", "PEM `file` with the key of --http-cert")
	flags.StringVar(&o.Cluster, "cluster", "", "`host:port` for other nodes")
	flags.StringVar(&o.Advertise, "advertise", "", "`host:port` at which other nodes reach --cluster, if that is behind a proxy or NAT")
	flags.Func("join", "`host:port[,...]` of other nodes' --cluster: all founders, or later any", func(list string) error {
		o.Join = append(o.Join, link.SplitServers(list)...)
		return nil
	})
	flags.BoolVar(&o.ComputeOnly, "compute-only", false, "run jobs for the cluster at --server or --nats, and store nothing")
	flags.IntVar(&o.Slots, "slots", 0, "how many jobs run at once (by default one a CPU)")
	labelFlag(flags, &o.Labels, "`KEY=VALUE` by which runs can pick this node (repeatable)")
	sizeFlag(flags, &o.Budget, "memory", "`size` of the budget for shuffles (by default 512MiB, or 64MiB a slot if more)")
	sizeFlag(flags, &o.MemoryLimit, "memory-limit", "`size` that a task process may reach (by default half the machine's)")
	sizeFlag(flags, &o.SQLMemory, "sql-memory", "`size` that SQL may hold before it spills to disk (by default a quarter of the machine's)")
	flags.DurationVar(&o.StartTimeout, "start-timeout", plugins.DefaultStartTimeout, "how long a plugin may take to start")
	flags.DurationVar(&o.StopTimeout, "stop-timeout", 20*time.Second, "how long running jobs may take to finish when the node is stopped")
	flags.StringVar(&o.TaskUser, "task-user", os.Getenv("GRID_TASK_USER"), "`user` that tasks run as (by default nobody if the node runs as root, and otherwise the node's)")
	flags.Func("allow-dir", "`folder` in which schedules may read and write files (repeatable)", o.AllowedDirs.Add)
	flags.DurationVar(&o.Retention, "retention", 7*24*time.Hour, "how long finished runs and unused plugins are kept")
	sizeFlag(flags, &o.DiskReserve, "disk-reserve", "`size` of free disk space below which writes are refused (by default 512MiB, or a fifth of a small disk)")
	flags.TextVar(&o.level, "log-level", slog.LevelInfo, "`debug|info|warn|error`")
	flags.Func("log-format", "`text|json` (by default text)", func(format string) error {
		if o.json = format == "json"; !o.json && format != "text" {
			return errors.New("want text or json")
		}
		return nil
	})
	flags.BoolVar(&o.Background, "background", false, "exit when no longer needed")
	flags.BoolVar(&o.tethered, "tethered", false, "stop with the gridctl up that started it")
	flags.Lookup("background").Hidden, flags.Lookup("tethered").Hidden = true, true
}

func (o *nodeOptions) logger() *slog.Logger {
	opts := &slog.HandlerOptions{Level: o.level}
	if o.json {
		return slog.New(slog.NewJSONHandler(terminal.JSON.Guard(os.Stderr), opts)) // whole lines leave nothing to close
	}
	return slog.New(slog.NewTextHandler(os.Stderr, opts))
}

func (g *globals) runNode(ctx context.Context, o *nodeOptions, from origins) (err error) {
	slog.SetDefault(o.Log) // for libraries that use package log
	if o.Home, err = home.Find(g.homePath); err != nil {
		return err
	}
	if o.Token, err = g.token(); err != nil {
		return err
	}
	if !o.Background { // the command that started it may have had these for itself
		o.NATS = g.external()
	}
	if meant := !o.Background && from["server"] != variableOf("server"); meant || o.ComputeOnly { // the variable may be for other commands
		o.Servers = link.SplitServers(g.servers)
	}
	if err := o.Validate(); err != nil {
		return usage(from.blame(err))
	}
	if o.tethered {
		ctx = trial.Tether(ctx)
	}
	if err = node.Run(ctx, o.Config); o.Background && errors.Is(err, home.ErrInUse) {
		return nil // the command that started this node will use the other
	}
	return from.blame(err)
}
