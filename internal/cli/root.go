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
	root.AddCommand(initCommand(), sdkCommand(), versionCommand(), completionCommand())
	root.Example = "  gridctl init words\n  gridctl submit ./words --input words/README.md"
	root.Version = versionLine()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRun = func(*cobra.Command, []string) { g.parsed = true }
	g.declare(root.PersistentFlags())
	completeHelp(root)
	g.addCompletions(root)
	return root
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: examplesOf(commands),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var names []string
			for _, sub := range cmd.Commands() {
				if sub.IsAvailableCommand() {
					names = append(names, sub.Name())
				}
			}
			return usagef("name a command: %s; see %s --help", strings.Join(names, ", "), cmd.CommandPath())
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}
