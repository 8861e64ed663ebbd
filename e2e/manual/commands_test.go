package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/grid/grid/internal/testbed"
)

var (
	gridctlCommand = regexp.MustCompile(`\bgridctl( [^\n#;&|)]*)`)
	commandName    = regexp.MustCompile(`^[a-z]+$`)
	flagName       = regexp.MustCompile(`^\[?(--[a-z-]+)`)
)

// A usage tells from gridctl's help which commands and flags it has, without running any.
type usage struct {
	bin   testbed.Bin
	helps map[string]string
}

// mistakes returns what is wrong with the gridctl commands in a text.
func (u usage) mistakes(text string) (errs []error) {
	for _, m := range gridctlCommand.FindAllStringSubmatch(strings.ReplaceAll(text, " | --", " --"), -1) {
		if err := u.check(strings.Fields(m[1])); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", m[0], err))
		}
	}
	return errs
}

func (u usage) check(words []string) error {
	command := "gridctl"
	for len(words) > 0 && commandName.MatchString(words[0]) && strings.Contains(u.help(command), command+" [command]") {
		command, words = command+" "+words[0], words[1:]
		if !regexp.MustCompile(`Usage:\s+` + command + `\s`).MatchString(u.help(command)) {
			return fmt.Errorf("there is no %s", command)
		}
	}
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	for _, word := range words {
		if m := flagName.FindStringSubmatch(word); m != nil && !regexp.MustCompile(`(?m)^ +(-\w, )?`+m[1]+`\s`).MatchString(u.help(command)) {
			return fmt.Errorf("%s has no %s", command, m[1])
		}
	}
	return nil
}

func (u usage) help(command string) string {
	if _, known := u.helps[command]; !known {
		u.helps[command], _ = testbed.Output(u.bin.Command(nil, append(strings.Fields(command)[1:], "--help")...)) // an unknown one has none
	}
	return u.helps[command]
}
