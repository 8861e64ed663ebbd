package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

func (g *globals) rootCommand() *cobra.Command {
	root := group("gridctl", "Run Go tasks on one machine or a cluster",
		g.submitCommand(), g.runCommand(), g.cronCommand(), g.pluginCommand(), g.datasetCommand(), g.cacheCommand(), g.namespaceCommand(), g.sqlCommand())
	root.AddCommand(g.backupCommand(), g.restoreCommand())
	root.AddCommand(g.clusterCommands()...)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRun = func(*cobra.Command, []string) { g.parsed = true }
	g.declare(root.PersistentFlags())
	return root
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var names []string
			for _, sub := range commands {
				names = append(names, sub.Name())
			}
			return usagef("name a command: %s; see %s --help", strings.Join(names, ", "), cmd.CommandPath())
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}
