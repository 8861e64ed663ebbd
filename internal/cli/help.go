package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/terminal"
)

// groupExamples is how many of its commands lend a group their examples.
const groupExamples = 2

// completeHelp gives the help command an example, and wraps the descriptions of flags to the window.
func completeHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "help" {
			cmd.Example, cmd.Args = "  gridctl help cache put", commandPath
		}
	}
	cobra.AddTemplateFunc("wrapped", func(flags *pflag.FlagSet) string { return flags.FlagUsagesWrapped(terminal.Width(os.Stdout)) })
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages |", " | wrapped |"))
}

// commandPath checks that arguments name a command.
func commandPath(cmd *cobra.Command, args []string) error {
	found, rest, err := cmd.Root().Find(args)
	if err != nil || !found.HasSubCommands() {
		return err
	}
	return cobra.NoArgs(found, rest)
}

func examplesOf(commands []*cobra.Command) string {
	var examples []string
	for _, cmd := range commands[:min(len(commands), groupExamples)] {
		examples = append(examples, cmd.Example)
	}
	return strings.Join(examples, "\n")
}
