package cli

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/future"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

const (
	completionTimeout = 2 * time.Second
	completedRuns     = 50
)

// A lister fetches names for a shell to complete. A tab sets a description apart from its name.
type lister func(context.Context, *remote.Conn) ([]string, error)

// listers has the names that each group of commands works on.
var listers = map[string]lister{
	"cache": cacheNames, "namespace": namespaceNames, "dataset": datasetNames,
	"run": runNames, "cron": scheduleNames, "plugin": pluginNames, "node": nodeNames,
}

func (g *globals) completeNames(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return g.names(cmd.Context(), list, "", typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func (g *globals) completeSource(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	for prefix, list := range map[string]lister{remote.CachePrefix: cacheNames, remote.DatasetPrefix: datasetNames} {
		if strings.HasPrefix(typed, prefix) {
			return g.names(cmd.Context(), list, prefix, typed), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// completePlugin offers deployed names, unless some path begins as what is typed. A shell offers
// paths only in the absence of anything else.
func (g *globals) completePlugin(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if paths, _ := filepath.Glob(typed + "*"); typed != "" && len(paths) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return g.names(cmd.Context(), pluginNames, "", typed), cobra.ShellCompDirectiveDefault
}

// names returns those that, after a prefix, begin as what is typed. It starts no node, and offers
// nothing if none answers soon. A connection that is still being tried then ends with the process.
func (g *globals) names(ctx context.Context, list lister, prefix, typed string) (matches []string) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	all, _ := future.Go(ctx, func(ctx context.Context) ([]string, error) {
		conn, err := g.connectRunning(ctx)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		return list(ctx, conn)
	}).Wait(ctx)
	for _, name := range all {
		if strings.HasPrefix(prefix+name, typed) && printable(name) == name && !strings.Contains(name, "\n") {
			matches = append(matches, prefix+name)
		}
	}
	return matches
}

func (g *globals) connectRunning(ctx context.Context) (*remote.Conn, error) {
	cfg, err := g.remote()
	if err != nil {
		return nil, err
	}
	cfg.Gridctl = ""
	return remote.Connect(ctx, cfg)
}

func namesOf[T any](items []T, name func(T) string) (names []string) {
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

func cacheNames(ctx context.Context, conn *remote.Conn) ([]string, error) {
	all, err := catalogOf(conn).List(ctx)
	return namesOf(all, func(c cache.Info) string { return c.Name }), err
}

func namespaceNames(ctx context.Context, conn *remote.Conn) ([]string, error) {
	all, err := catalogOf(conn).Namespaces(ctx)
	return namesOf(all, func(ns cache.Namespace) string { return ns.Name }), err
}

func datasetNames(ctx context.Context, conn *remote.Conn) ([]string, error) {
	all, err := conn.Store.Datasets(ctx)
	return namesOf(all, func(d store.Dataset) string { return d.Name }), err
}

func runNames(ctx context.Context, conn *remote.Conn) ([]string, error) {
	all, err := conn.Runs(ctx, completedRuns, "")
	return namesOf(all, func(r job.Run) string { return r.ID + "\t" + r.Task + ", " + string(r.State) }), err
}

func scheduleNames(ctx context.Context, conn *remote.Conn) ([]string, error) {
	all, err := conn.Store.Definitions(ctx)
	return namesOf(all, func(d cron.Definition) string { return d.Name }), err
}

func pluginNames(ctx context.Context, conn *remote.Conn) ([]string, error) {
	all, err := conn.Store.Aliases(ctx)
	return namesOf(all, func(a store.Alias) string { return a.Name }), err
}

func nodeNames(_ context.Context, conn *remote.Conn) ([]string, error) {
	return namesOf(conn.Members(), func(m cluster.Member) string { return m.Name }), nil
}

func taskNames(deployed string) lister {
	return func(ctx context.Context, conn *remote.Conn) ([]string, error) {
		plugin, err := conn.Plugin(ctx, deployed)
		return plugin.TaskNames(), err
	}
}
