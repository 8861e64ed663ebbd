package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/steward"
)

func (g *globals) statusCommand() *cobra.Command {
	var p printer
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Say whether the cluster is healthy; if not, exit with status 1",
		Example: "  gridctl status\n  gridctl status --format json",
		Args:    cobra.NoArgs,
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, _ []string) error {
			status, err := conn.Cluster().Status(ctx)
			if err != nil {
				return err
			}
			if format := p.opts.Format; format == "" || format == output.Table || format == output.Text {
				err = describeStatus(status)
			} else {
				err = printValue(&p, status)
			}
			if err == nil && !status.Healthy {
				return errors.New("the cluster is not healthy")
			}
			return err
		}),
	}
	p.formatFlags(cmd.Flags())
	return cmd
}

func describeStatus(status steward.Status) error {
	if _, err := fmt.Println(printable(verdict(status))); err != nil {
		return err
	}
	return output.Write(os.Stdout, output.Of(status.Nodes), output.Options{Format: output.Table})
}

// verdict returns whole lines.
func verdict(status steward.Status) string {
	text := "The cluster is healthy: every node is up, and all data has its replicas.\n"
	if !status.Healthy {
		text = "The cluster is not healthy.\n- " + strings.Join(status.Problems, "\n- ") + "\n"
	}
	if status.Rebalancing {
		text += "Replicas are moving between nodes.\n"
	}
	return text
}
