package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/remote"
)

func (g *globals) namespaceCommand() *cobra.Command {
	return group("namespace", "Create, list and drop the namespaces that caches are stored in",
		g.namespaceCreateCommand(), g.namespaceListCommand(),
		g.byName("namespace", "drop", "Remove a namespace that has no caches", cache.Catalog.DropNamespace))
}

func (g *globals) namespaceCreateCommand() *cobra.Command {
	var ns cache.Namespace
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Create a namespace",
		Example: "  gridctl namespace create sessions --memory --ttl 30m\n  gridctl cache put sessions.web ann '{\"cart\":[]}'",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			ns.Name = args[0]
			if members := conn.Members(); ns.Memory && len(members) == 1 && members[0].Background {
				fmt.Fprintln(os.Stderr, "records in memory go with the background node, seconds after the last command; run gridctl node to keep them")
			}
			return catalogOf(conn).CreateNamespace(ctx, ns)
		}),
	}
	flags := cmd.Flags()
	flags.IntVar(&ns.Partitions, "partitions", 0, "how many (by default 32)")
	flags.IntVar(&ns.Replicas, "replicas", 0, "copies of each partition (by default 3 in a cluster)")
	flags.BoolVar(&ns.Memory, "memory", false, "keep the records in memory only")
	flags.DurationVar(&ns.TTL, "ttl", 0, "of a write that sets none (by default for ever)")
	return cmd
}

func (g *globals) namespaceListCommand() *cobra.Command {
	type row struct {
		Name       string `json:"name"`
		Partitions int    `json:"partitions"`
		Replicas   int    `json:"replicas"`
		Storage    string `json:"storage"`
		TTL        string `json:"ttl"`
	}
	summarize := func(ns cache.Namespace) row {
		r := row{ns.Name, ns.Partitions, ns.Replicas, "file", ""}
		if ns.Memory {
			r.Storage = "memory"
		}
		if ns.TTL > 0 {
			r.TTL = ns.TTL.String()
		}
		return r
	}
	return listCommand(g, "namespace", "List the namespaces", summarize, func(ctx context.Context, conn *remote.Conn) ([]cache.Namespace, error) {
		return catalogOf(conn).Namespaces(ctx)
	})
}
