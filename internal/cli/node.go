package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/node"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/job"
	"github.com/grid/grid/plugins"
)

func (g *globals) clusterCommands() []*cobra.Command {
	return []*cobra.Command{g.nodeCommand(), g.nodesCommand(), tokenCommand()}
}

func (g *globals) nodeCommand() *cobra.Command {
	var cfg node.Config
	var level slog.Level
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Run a node, alone or as one of three and more",
		Example: `  gridctl node
  GRID_TOKEN=... gridctl node --name a --listen :7420 --cluster :7421 --join a:7421,b:7421,c:7421`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			cfg.Log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
			return g.runNode(cmd.Context(), cfg)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&cfg.Name, "name", "", "`name` that is unique in the cluster (by default the host's)")
	flags.StringVar(&cfg.Listen, "listen", "127.0.0.1:7420", "`host:port` for clients; TLS unless it is loopback")
	flags.StringVar(&cfg.Cluster, "cluster", "", "`host:port` for other nodes")
	flags.StringSliceVar(&cfg.Join, "join", nil, "`host:port,...` of other nodes' --cluster: all founders, or later any")
	flags.IntVar(&cfg.Slots, "slots", 0, "how many jobs run at once (by default one a CPU)")
	labelFlag(flags, &cfg.Labels, "`KEY=VALUE` by which runs can pick this node (repeatable)")
	sizeFlag(flags, &cfg.Budget, "memory", "`size` of the budget for shuffles (by default 512MiB, or 64MiB a slot if more)")
	sizeFlag(flags, &cfg.MemoryLimit, "memory-limit", "`size` that a task process may reach (by default half the machine's)")
	flags.DurationVar(&cfg.StartTimeout, "start-timeout", plugins.DefaultStartTimeout, "how long a plugin may take to start")
	flags.DurationVar(&cfg.StopTimeout, "stop-timeout", 20*time.Second, "how long running jobs may take to finish when the node is stopped")
	flags.StringVar(&cfg.TaskUser, "task-user", os.Getenv("GRID_TASK_USER"), "`user` that tasks run as (GRID_TASK_USER; by default nobody if the node runs as root, and otherwise the node's)")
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
	if err := cfg.Validate(); err != nil {
		return usage(err)
	}
	if err = node.Run(ctx, cfg); cfg.Background && errors.Is(err, home.ErrInUse) {
		return nil // the command that started this node will use the other
	}
	return err
}

type nodeRow struct {
	job.Node
	Busy     int       `json:"busy"`
	Queued   int       `json:"queued"`
	Listen   string    `json:"listen"`
	Platform string    `json:"platform"`
	Started  time.Time `json:"started"`
}

type nodeSummary struct {
	Name    string `json:"name"`
	Listen  string `json:"listen"`
	Slots   int    `json:"slots"`
	Busy    int    `json:"busy"`
	Labels  string `json:"labels"`
	Started string `json:"started"`
}

func (g *globals) nodesCommand() *cobra.Command {
	var p printer
	cmd := &cobra.Command{
		Use:     "nodes",
		Short:   "List the ready nodes",
		Example: "  gridctl nodes --format json",
		Args:    cobra.NoArgs,
		RunE: g.connected(func(_ context.Context, conn *remote.Conn, _ []string) error {
			var rows []nodeRow
			for _, m := range conn.Members() {
				load := m.Busy("")
				rows = append(rows, nodeRow{m.Node, min(load, m.Slots), max(load-m.Slots, 0), m.Listen, m.Platform, m.Started})
			}
			return list(&p, rows, func(r nodeRow) nodeSummary {
				return nodeSummary{r.Name, r.Listen, r.Slots, r.Busy, cluster.FormatLabels(r.Labels), localTime(r.Started)}
			})
		}),
	}
	p.formatFlags(cmd.Flags())
	return cmd
}

func tokenCommand() *cobra.Command {
	return group("token", "Make a cluster's secret", &cobra.Command{
		Use:     "new",
		Short:   "Print a new token",
		Example: "  export GRID_TOKEN=$(gridctl token new)",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Println(token.New())
			return err
		},
	})
}
