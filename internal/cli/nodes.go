package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/job"
)

type nodeRow struct {
	job.Node
	Busy        int       `json:"busy"`
	Queued      int       `json:"queued"`
	Listen      string    `json:"listen"`
	Platform    string    `json:"platform"`
	Started     time.Time `json:"started"`
	Draining    bool      `json:"draining"`
	ComputeOnly bool      `json:"compute_only"`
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
				rows = append(rows, nodeRow{m.Node, min(load, m.Slots), max(load-m.Slots, 0), m.Listen, m.Platform, m.Started, m.Draining, m.ComputeOnly})
			}
			return list(&p, rows, func(r nodeRow) nodeSummary {
				return nodeSummary{r.Name, r.Listen, r.Slots, r.Busy, cluster.FormatLabels(r.Labels), localTime(r.Started)}
			})
		}),
	}
	p.formatFlags(cmd.Flags())
	return cmd
}
