package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/steward"
)

func (g *globals) nodeVerb(verb, short, long string, work func(ctx context.Context, c steward.Cluster, name string) error) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " NAME",
		Short:   short,
		Long:    short + ".\n" + long,
		Example: "  gridctl node " + verb + " c",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			return work(ctx, conn.Cluster(), args[0])
		}),
	}
}

func (g *globals) drainCommand() *cobra.Command {
	return g.nodeVerb("drain", "Move a node's work and replicas to the others, and wait for that",
		"The node stays up, and drained, until it is resumed. For a restart, SIGTERM is enough.",
		func(ctx context.Context, c steward.Cluster, name string) error {
			kept, err := c.Drain(ctx, name)
			if err == nil && kept > 0 {
				fmt.Fprintf(os.Stderr, "node %s has no more work, but keeps %d replicas that no other node can take; they move when one joins\n", name, kept)
			} else if err == nil {
				fmt.Fprintf(os.Stderr, "node %s has no more work and no replicas\n", name)
			}
			return err
		})
}

func (g *globals) resumeCommand() *cobra.Command {
	return g.nodeVerb("resume", "Give a drained node work and replicas again", "gridctl status shows how far they have moved.",
		func(ctx context.Context, c steward.Cluster, name string) error { return c.Resume(ctx, name) })
}

func (g *globals) removeCommand() *cobra.Command {
	var loseData bool
	cmd := g.nodeVerb("remove", "Forget a node that is gone for good, and make its replicas again",
		"Its name and folder cannot be used in this cluster again.",
		func(ctx context.Context, c steward.Cluster, name string) error {
			if err := c.Remove(ctx, name, loseData); err != nil {
				return err
			}
			status, err := c.Status(ctx)
			if err == nil {
				fmt.Fprintf(os.Stderr, "node %s is removed. %s", name, printable(verdict(status)))
			}
			return err
		})
	cmd.Flags().BoolVar(&loseData, "lose-data", false, "go on without the records of partitions that had no other replica")
	return cmd
}
