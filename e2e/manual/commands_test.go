package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/internal/testbed"
)

var (
	listedCommand  = regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z][a-z]`)
	listedFlag     = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
	gridctlCommand = regexp.MustCompile(`\bgridctl( [^\n#;&|)]*)`)
	commandName    = regexp.MustCompile(`^[a-z][a-z-]*$`)
	flagName       = regexp.MustCompile(`^\[?(--[a-z-]+)`)
)

// A command is what gridctl's help says of one.
type command struct {
	flags    []string
	commands map[string]*command
}

// readHelp returns nil for a word of the help that is no command, and so gets its parent's.
func readHelp(t *testing.T, bin testbed.Bin, path ...string) *command {
	help, err := testbed.Output(bin.Command(nil, slices.Concat(path, []string{"--help"})...))
	check(t, err)
	_, lists, found := strings.Cut(help, strings.Join(append([]string{"Usage:\n  gridctl"}, path...), " ")+" ")
	if !found {
		return nil
	}
	c := &command{commands: map[string]*command{}}
	for _, m := range listedFlag.FindAllStringSubmatch(lists[strings.Index(lists, "Flags:"):], -1) {
		c.flags = append(c.flags, m[1])
	}
	for _, m := range listedCommand.FindAllStringSubmatch(lists, -1) {
		if sub := readHelp(t, bin, slices.Concat(path, m[1:])...); sub != nil {
			c.commands[m[1]] = sub
		}
	}
	return c
}

// mistakes returns the commands and flags that a text has and gridctl does not. Prose leaves out
// "gridctl", so a line may also begin with one of its commands, or with a flag of any.
func (c *command) mistakes(text string) (errs []error) {
	for line := range strings.Lines(strings.ReplaceAll(text, " | --", " --")) {
		first, _, _ := strings.Cut(line, " ")
		if m := flagName.FindStringSubmatch(line); m != nil && !c.hasAnywhere(m[1]) {
			errs = append(errs, fmt.Errorf("no command has %s", m[1]))
		} else if c.commands[first] != nil {
			line = "gridctl " + line
		}
		for _, m := range gridctlCommand.FindAllStringSubmatch(line, -1) {
			if err := c.check(strings.Fields(m[1])); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", m[0], err))
			}
		}
	}
	return errs
}

func (c *command) check(words []string) error {
	if len(words) > 0 && len(c.commands) > 0 && commandName.MatchString(words[0]) {
		if sub := c.commands[words[0]]; sub != nil {
			return sub.check(words[1:])
		}
		return fmt.Errorf("there is no command %s", words[0])
	}
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	for _, word := range words {
		if m := flagName.FindStringSubmatch(word); m != nil && !slices.Contains(c.flags, m[1]) {
			return fmt.Errorf("there is no flag %s", m[1])
		}
	}
	return nil
}

func (c *command) hasAnywhere(flag string) bool {
	for _, sub := range c.commands {
		if sub.hasAnywhere(flag) {
			return true
		}
	}
	return slices.Contains(c.flags, flag)
}
