package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
)

func (g *globals) pluginCommand() *cobra.Command {
	return group("plugin", "Deploy, list and remove plugins", g.pluginDeployCommand(), g.pluginListCommand(), g.pluginRemoveCommand())
}

type pluginRow struct {
	Name     string    `json:"name"`
	Hash     string    `json:"hash"`
	Tasks    []string  `json:"tasks"`
	Platform string    `json:"platform"`
	Size     int64     `json:"size"`
	Deployed time.Time `json:"deployed"`
}

func newPluginRow(name string, p protocol.Plugin) pluginRow {
	return pluginRow{name, p.Binary.Hash, p.TaskNames(), p.Binary.Platform, p.Size, p.Deployed}
}

type pluginSummary struct {
	Name     string `json:"name"`
	Hash     string `json:"hash"`
	Tasks    string `json:"tasks"`
	Size     string `json:"size"`
	Deployed string `json:"deployed"`
}

func summarizePlugin(r pluginRow) pluginSummary {
	return pluginSummary{r.Name, r.Hash[:shortHash], strings.Join(r.Tasks, ", "), humanize.IBytes(uint64(r.Size)), localTime(r.Deployed)}
}

func (g *globals) pluginDeployCommand() *cobra.Command {
	var p printer
	var name string
	cmd := &cobra.Command{
		Use:     "deploy PLUGIN",
		Short:   "Store a built file or a Go package folder under a name",
		Example: "  gridctl plugin deploy ./wordcount\n  gridctl submit wordcount --input README.md",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			name = cmp.Or(name, strings.TrimSuffix(filepath.Base(path), ".so"))
			if err := store.CheckName(name); err != nil {
				return usage(err)
			}
			plugin, err := conn.Deploy(ctx, args[0])
			if err != nil {
				return err
			}
			if err := conn.Store.PutAlias(ctx, store.Alias{Name: name, Hash: plugin.Binary.Hash}); err != nil {
				return err
			}
			return list(&p, []pluginRow{newPluginRow(name, plugin)}, summarizePlugin)
		}),
	}
	cmd.Flags().StringVar(&name, "name", "", "`name` to deploy it under (by default the file's or folder's, without .so)")
	p.formatFlags(cmd.Flags())
	return cmd
}

func (g *globals) pluginListCommand() *cobra.Command {
	return listCommand(g, "plugin", "List the stored plugins; those that were only submitted have no name", summarizePlugin, pluginRows)
}

func pluginRows(ctx context.Context, conn *remote.Conn) (rows []pluginRow, err error) {
	plugins, err := conn.Store.Plugins(ctx)
	if err != nil {
		return nil, err
	}
	aliases, err := conn.Store.Aliases(ctx)
	names := map[string][]string{}
	for _, alias := range aliases {
		names[alias.Hash] = append(names[alias.Hash], alias.Name)
	}
	for _, plugin := range plugins {
		if names[plugin.Binary.Hash] == nil {
			rows = append(rows, newPluginRow("", plugin))
		}
		for _, name := range names[plugin.Binary.Hash] {
			rows = append(rows, newPluginRow(name, plugin))
		}
	}
	slices.SortFunc(rows, func(a, b pluginRow) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Deployed.Compare(b.Deployed)) })
	return rows, err
}

func (g *globals) pluginRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME|HASH",
		Short:   "Remove a name, and its plugin unless another name, a schedule or a run needs it",
		Example: "  gridctl plugin remove wordcount",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			return conn.RemovePlugin(ctx, args[0])
		}),
	}
}
