package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/node"
	"github.com/grid/grid/plugins"
)

func (g *globals) clusterCommands() []*cobra.Command {
	return []*cobra.Command{g.nodeCommand(), g.nodesCommand(), g.statusCommand(), g.tokenCommand()}
}

func (g *globals) nodeCommand() *cobra.Command {
	var cfg node.Config
	var level slog.Level
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Run a node, alone or as one of three and more",
		Example: `  gridctl node
  GRID_TOKEN=... gridctl node --name a --listen :7420 --cluster :7421 --join a:7421,b:7421,c:7421
  GRID_TOKEN=... gridctl node --name w1 --compute-only --server a:7420,b:7420,c:7420
  gridctl node --nats nats://nats.example:4222 --nats-creds grid.creds`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			cfg.Log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
			return g.runNode(cmd.Context(), cfg)
		},
	}
	cmd.AddCommand(g.drainCommand(), g.resumeCommand(), g.removeCommand())
	flags := cmd.Flags()
	flags.StringVar(&cfg.Name, "name", "", "`name` that is unique in the cluster (by default the host's)")
	flags.StringVar(&cfg.Listen, "listen", "127.0.0.1:7420", "`host:port` for clients; TLS unless it is loopback")
	flags.StringVar(&cfg.HTTP, "http", "", "`host:port` for the dashboard, /metrics, /healthz and /readyz; TLS unless it is loopback")
	flags.StringVar(&cfg.HTTPCert, "http-cert", "", "PEM `file` with the certificate for --http (by default one that the token makes)")
	flags.StringVar(&cfg.HTTPKey, "http-key", "", "PEM `file` with the key of --http-cert")
	flags.StringVar(&cfg.Cluster, "cluster", "", "`host:port` for other nodes")
	flags.StringVar(&cfg.Advertise, "advertise", "", "`host:port` at which other nodes reach --cluster, if that is behind a proxy or NAT")
	flags.StringSliceVar(&cfg.Join, "join", nil, "`host:port,...` of other nodes' --cluster: all founders, or later any")
	flags.BoolVar(&cfg.ComputeOnly, "compute-only", false, "run jobs for the cluster at --server or --nats, and store nothing")
	flags.IntVar(&cfg.Slots, "slots", 0, "how many jobs run at once (by default one a CPU)")
	labelFlag(flags, &cfg.Labels, "`KEY=VALUE` by which runs can pick this node (repeatable)")
	sizeFlag(flags, &cfg.Budget, "memory", "`size` of the budget for shuffles (by default 512MiB, or 64MiB a slot if more)")
	sizeFlag(flags, &cfg.MemoryLimit, "memory-limit", "`size` that a task process may reach (by default half the machine's)")
	sizeFlag(flags, &cfg.SQLMemory, "sql-memory", "`size` that SQL may hold before it spills to disk (by default a quarter of the machine's)")
	flags.DurationVar(&cfg.StartTimeout, "start-timeout", plugins.DefaultStartTimeout, "how long a plugin may take to start")
	flags.DurationVar(&cfg.StopTimeout, "stop-timeout", 20*time.Second, "how long running jobs may take to finish when the node is stopped")
	flags.StringVar(&cfg.TaskUser, "task-user", os.Getenv("GRID_TASK_USER"), "`user` that tasks run as (GRID_TASK_USER; by default nobody if the node runs as root, and otherwise the node's)")
	flags.Func("allow-dir", "`folder` in which schedules may read and write files (repeatable)", cfg.AllowedDirs.Add)
	flags.DurationVar(&cfg.Retention, "retention", 7*24*time.Hour, "how long finished runs and unused plugins are kept")
	sizeFlag(flags, &cfg.DiskReserve, "disk-reserve", "`size` of free disk space below which writes are refused (by default 512MiB, or a fifth of a small disk)")
	flags.TextVar(&level, "log-level", slog.LevelInfo, "`debug|info|warn|error`")
	flags.BoolVar(&cfg.Background, "background", false, "exit when no longer needed")
	flags.Lookup("background").Hidden = true
	return cmd
}

func (g *globals) runNode(ctx context.Context, cfg node.Config) (err error) {
	if cfg.Home, err = home.Find(g.homePath); err != nil {
		return err
	}
	if cfg.Token, err = g.token(); err != nil {
		return err
	}
	if !cfg.Background { // the command that started it may have had these for itself
		cfg.NATS = g.external()
	}
	if cfg.ComputeOnly {
		cfg.Servers = link.SplitServers(g.servers)
	}
	if err := cfg.Validate(); err != nil {
		return usage(err)
	}
	if err = node.Run(ctx, cfg); cfg.Background && errors.Is(err, home.ErrInUse) {
		return nil // the command that started this node will use the other
	}
	return err
}
