package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Long: `Print a script with which a shell completes commands, flags and, while a node runs, names.
Bash needs its bash-completion package, and zsh its compinit.`,
		Example: `  source <(gridctl completion bash)
  gridctl completion zsh > "${fpath[1]}/_gridctl"
  gridctl completion fish > ~/.config/fish/completions/gridctl.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(os.Stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(os.Stdout)
			}
			return cmd.Root().GenFishCompletion(os.Stdout, true)
		},
	}
}

// addCompletions has a command and those under it complete what their help says that they take.
func (g *globals) addCompletions(cmd *cobra.Command) {
	register := func(flag *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(flag); flag.NoOptDefVal == "" {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, g.completeValue(placeholder)) // or it has its own
		}
	}
	cmd.Flags().VisitAll(register)
	cmd.PersistentFlags().VisitAll(register)
	if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = g.completeArgument
	}
	for _, sub := range cmd.Commands() {
		g.addCompletions(sub)
	}
}

// completeValue completes the value of a flag, by the word for it in the flag's help.
func (g *globals) completeValue(placeholder string) cobra.CompletionFunc {
	switch placeholder {
	case "file":
		return completeFiles
	case "folder":
		return completeFolders
	case "source", "sink":
		return g.completeSource
	case "cache":
		return g.completeNames(cacheNames)
	case "ID":
		return g.completeNames(runNames)
	case "preference":
		return cobra.FixedCompletions([]string{"_local", "_only_local"}, cobra.ShellCompDirectiveNoFileComp)
	}
	if strings.Contains(placeholder, "|") {
		return cobra.FixedCompletions(strings.Split(placeholder, "|"), cobra.ShellCompDirectiveNoFileComp)
	}
	return cobra.NoFileCompletions
}

// completeArgument completes an argument, by the word for it in the command's usage.
func (g *globals) completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	complete := cobra.NoFileCompletions
	switch placeholderAt(cmd.Use, len(args)) {
	case "FILE":
		complete = completeFiles
	case "DIR":
		complete = completeFolders
	case "SOURCE":
		complete = g.completeSource
	case "PLUGIN":
		if complete = g.completePlugin; cmd.Name() == "deploy" {
			complete = completeFiles
		}
	case "TASK":
		complete = g.completeNames(taskNames(args[len(args)-1]))
	case "NAME", "NAME|HASH", "ID":
		if list := listers[cmd.Parent().Name()]; list != nil && cmd.Name() != "create" && cmd.Name() != "add" {
			complete = g.completeNames(list)
		}
	}
	return complete(cmd, args, typed)
}

// placeholderAt returns the word for an argument in a line such as "load NAME FILE...", or nothing.
func placeholderAt(use string, position int) string {
	for i, word := range strings.Fields(use)[1:] {
		if word, repeats := strings.CutSuffix(strings.Trim(word, "[]()"), "..."); repeats || i == position {
			return word
		}
	}
	return ""
}

func completeFiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}
