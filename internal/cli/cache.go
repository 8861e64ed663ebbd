package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/remote"
)

// A rawCache is a cache whose records the command line passes on without looking into them.
type rawCache = cache.Cache[codec.Raw]

func catalogOf(conn *remote.Conn) cache.Catalog { return cache.Catalog{Backend: conn.Router} }

// cacheName accepts a name also as --input spells it.
func cacheName(arg string) string { return strings.TrimPrefix(arg, remote.CachePrefix) }

func openCache(ctx context.Context, conn *remote.Conn, name string) (*rawCache, error) {
	return cache.OpenIn[codec.Raw](ctx, catalogOf(conn), cacheName(name))
}

func (g *globals) cacheCommand() *cobra.Command {
	commands := []*cobra.Command{
		g.cacheCreateCommand(), g.cacheListCommand(), g.cacheDescribeCommand(),
		g.byName("cache", "clear", "Remove all of a cache's records at once", cache.Catalog.Clear),
		g.byName("cache", "drop", "Remove a cache", cache.Catalog.Drop),
		g.cacheScanCommand(), g.cacheWatchCommand(), g.cacheLoadCommand(), g.cacheBatchCommand(), g.cacheInvokeCommand(),
	}
	for _, verb := range recordVerbs {
		commands = append(commands, g.recordCommand(verb))
	}
	return group("cache", "Manage caches, and read and write their records", commands...)
}

// byName returns a command that does something to the cache or namespace that it is given.
func (g *globals) byName(parent, verb, short string, do func(cache.Catalog, context.Context, string) error) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " NAME",
		Short:   short,
		Example: fmt.Sprintf("  gridctl %s %s scratch", parent, verb),
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			return do(catalogOf(conn), ctx, cacheName(args[0]))
		}),
	}
}

func (g *globals) cacheCreateCommand() *cobra.Command {
	var config cache.Config
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Create a cache; NAME is CACHE or NAMESPACE.CACHE",
		Example: "  gridctl cache create person --key id,company --affinity company",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error { return usage(config.Validate()) },
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			return catalogOf(conn).Create(ctx, cacheName(args[0]), config)
		}),
	}
	fieldsFlag(cmd.Flags(), &config.Key, "key", "`fields` that name the parts of the key")
	cmd.Flags().StringVar(&config.Affinity, "affinity", "", "the key's `field` that picks the partition (by default the whole key)")
	cmd.Flags().BoolVar(&config.Replicated, "replicated", false, "keep a copy of all records on every node")
	return cmd
}

type cacheSummary struct {
	Name       string `json:"name"`
	Key        string `json:"key"`
	Affinity   string `json:"affinity"`
	Partitions string `json:"partitions"`
}

func summarizeCache(info cache.Info) cacheSummary {
	partitions := fmt.Sprint(info.Namespace.Partitions)
	if info.Replicated {
		partitions = "replicated"
	}
	return cacheSummary{info.Name, strings.Join(info.Key, ","), info.Affinity, partitions}
}

func (g *globals) cacheListCommand() *cobra.Command {
	return listCommand(g, "cache", "List the caches", summarizeCache, func(ctx context.Context, conn *remote.Conn) ([]cache.Info, error) {
		return catalogOf(conn).List(ctx)
	})
}

func (g *globals) cacheDescribeCommand() *cobra.Command {
	type description struct {
		cache.Info
		cache.Size
	}
	type summary struct {
		cacheSummary
		Records int64  `json:"records"`
		Size    string `json:"size"`
	}
	var p printer
	cmd := &cobra.Command{
		Use:     "describe NAME",
		Short:   "Show a cache's settings and size",
		Example: "  gridctl cache describe person",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) (err error) {
			var d description
			if d.Info, err = catalogOf(conn).Describe(ctx, cacheName(args[0])); err != nil {
				return err
			}
			c, err := openCache(ctx, conn, d.Name)
			if err == nil {
				d.Size, err = c.Size(ctx)
			}
			switch {
			case err != nil:
				return err
			case p.forPeople():
				row := summary{summarizeCache(d.Info), d.Records, humanize.IBytes(uint64(d.Bytes))}
				return output.Write(os.Stdout, output.Of([]summary{row}), output.Options{Format: output.Table})
			}
			return printValue(&p, d)
		}),
	}
	p.formatFlags(cmd.Flags())
	return cmd
}
