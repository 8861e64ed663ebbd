package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	// shellWord is a word with any quotes in it, or something that ends a command.
	shellWord = regexp.MustCompile(`[|)>#\n]|<<|(?:\$\([^)]*\)|'[^']*'|"[^"]*"|[^\s|)>'"])+`)
	callStart = regexp.MustCompile(`(?m)(?:^|[\s(])gridctl\b`)
)

// calls returns the arguments of each gridctl command in some lines for a shell.
func calls(example string) (all [][]string) {
	example = strings.ReplaceAll(example, "\\\n", " ")
	for _, start := range callStart.FindAllStringIndex(example, -1) {
		args := []string{}
		for _, word := range shellWord.FindAllString(example[start[1]:], -1) {
			if strings.Contains("|)>#\n<<&", word) {
				break
			}
			if quote := word[:1]; quote == "'" || quote == `"` {
				word = strings.Trim(word, quote)
			}
			args = append(args, word)
		}
		all = append(all, args)
	}
	return all
}

// parseCall returns the path of the command that would take the arguments.
func parseCall(args []string) (string, error) {
	cmd, rest, err := (&globals{}).rootCommand().Find(args)
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	return cmd.CommandPath(), err
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for queue := []*cobra.Command{(&globals{}).rootCommand()}; len(queue) > 0; queue = queue[1:] {
		cmd, shown := queue[0], false
		queue = append(queue, cmd.Commands()...)
		for _, args := range calls(cmd.Example) {
			path, err := parseCall(args)
			if shown = shown || strings.HasPrefix(path+" ", cmd.CommandPath()+" "); err != nil {
				t.Errorf("%s has the example %q: %v", cmd.CommandPath(), args, err)
			}
		}
		if !shown && !cmd.Hidden {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
}

func TestWrongExamplesAreCaught(t *testing.T) {
	for _, example := range []string{"gridctl run list --lmit 3", "x=$(gridctl cache gt a b)", "gridctl init a \\\n b", "gridctl nodes --format 'xml'"} {
		if _, err := parseCall(calls(example)[0]); err == nil {
			t.Errorf("%q passes", example)
		}
	}
}
