package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/yamlfile"
)

const configFlag = "config"

// rivals are the other flags and variables that say what a flag says. Where one is given, the flag is
// not taken from a weaker source.
var rivals = map[string][]string{
	"nats":         {"nats-context"},
	"nats-context": {"nats"},
	"nats-creds":   {"NATS_CREDS"},
	"token-file":   {"GRID_TOKEN"},
}

// origins says, by flag, which variable or line of a file it was taken from.
type origins map[string]string

// complete sets the flags that were not given from their variables, and the rest from a file.
// It goes by a flag's usage for whether that takes a path or several values.
func (o *origins) complete(ctx context.Context, flags *pflag.FlagSet, file string) error {
	*o = origins{}
	if err := o.fromVariables(flags); err != nil || file == "" {
		return err
	}
	text, err := readUpTo(ctx, file, 1<<20)
	if err != nil {
		return fmt.Errorf("read the settings: %w", err)
	}
	return yamlfile.Locate(file, o.fromFile(flags, file, text))
}

func variableOf(flag string) string {
	return "GRID_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// openSettings returns those that a weaker source than those so far may give.
func openSettings(flags *pflag.FlagSet, given func(rival string) bool) (open []*pflag.Flag) {
	flags.VisitAll(func(f *pflag.Flag) {
		if isSetting(f) && !f.Changed && !slices.ContainsFunc(rivals[f.Name], given) {
			open = append(open, f)
		}
	})
	return open
}

func isSetting(f *pflag.Flag) bool {
	return f != nil && !f.Hidden && f.Name != "help" && f.Name != configFlag
}

func (o origins) fromVariables(flags *pflag.FlagSet) error {
	for _, f := range openSettings(flags, flags.Changed) {
		name := variableOf(f.Name)
		values := []string{strings.TrimSpace(os.Getenv(name))}
		if values[0] == "" {
			continue
		}
		if takesPath(f) && repeats(f) {
			values = filepath.SplitList(values[0])
		}
		if err := setFlag(f, values); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		o[f.Name] = name
	}
	return nil
}

func (o origins) fromFile(flags *pflag.FlagSet, file, text string) error {
	root, err := yamlfile.Parse(text)
	if err != nil { // an empty file too, or a failed copy would start a lone node
		return err
	}
	fields, err := root.Fields()
	open := openSettings(flags, func(rival string) bool {
		return flags.Changed(rival) || (flags.Lookup(rival) == nil && os.Getenv(rival) != "")
	})
	for _, field := range fields {
		f := flags.Lookup(field.Key)
		if !isSetting(f) {
			return &yamlfile.Error{Line: field.Line, Err: unknownSetting(flags, field.Key)}
		}
		if !slices.Contains(open, f) {
			continue
		}
		if err := setFromField(f, field, filepath.Dir(file)); err != nil {
			return &yamlfile.Error{Line: field.Line, Err: fmt.Errorf("%s: %w", f.Name, err)}
		}
		o[f.Name] = fmt.Sprint(file, ":", field.Line)
	}
	return err
}

func unknownSetting(flags *pflag.FlagSet, key string) error {
	switch near := strings.ToLower(strings.ReplaceAll(strings.TrimLeft(key, "-"), "_", "-")); {
	case near == "token":
		return errors.New("the token is kept apart from the settings; name its file with token-file")
	case isSetting(flags.Lookup(near)):
		return fmt.Errorf("unknown setting %q; write %s", key, near)
	}
	return fmt.Errorf("unknown setting %.40q; the settings are the flags in gridctl node --help", key)
}

func setFromField(f *pflag.Flag, field yamlfile.Field, dir string) (err error) {
	values := make([]string, 1)
	switch takes := placeholder(f); {
	case takes == "KEY=VALUE":
		values, err = field.Pairs()
	case repeats(f):
		values, err = field.List()
	case strings.HasSuffix(takes, "[,...]"):
		values, err = field.List()
		values = []string{strings.Join(values, ",")}
	default:
		values[0], err = field.Text()
	}
	for i := 0; i < len(values) && err == nil && takesPath(f); i++ {
		values[i], err = pathFrom(dir, values[i])
	}
	if err != nil {
		return err
	}
	return setFlag(f, values)
}

func pathFrom(dir, path string) (string, error) {
	switch {
	case strings.HasPrefix(path, "~"):
		return "", errors.New("only a shell knows what ~ means; write the whole path")
	case path == "" || filepath.IsAbs(path):
		return path, nil
	}
	return filepath.Join(dir, path), nil
}

func placeholder(f *pflag.Flag) string {
	name, _ := pflag.UnquoteUsage(f)
	return name
}

func takesPath(f *pflag.Flag) bool { return placeholder(f) == "file" || placeholder(f) == "folder" }

func repeats(f *pflag.Flag) bool { return strings.Contains(f.Usage, "(repeatable)") }

// remedies take the place of package strconv's errors.
var remedies = map[string]string{
	"bool": "want true or false", "int": "want a whole number", "int64": "want a whole number",
	"duration": "want a duration such as 90s, 15m or 36h",
}

// setFlag is as if the flag had been given once with each value.
func setFlag(f *pflag.Flag, values []string) error {
	f.Changed = true
	for _, value := range values {
		if err := f.Value.Set(value); err != nil && remedies[f.Value.Type()] != "" {
			return errors.New(remedies[f.Value.Type()])
		} else if err != nil {
			return err
		}
	}
	return nil
}

var leadingFlag = regexp.MustCompile(`^--([a-z-]+)`)

// blame says where a flag was set, if an error begins with one that was not on the command line.
func (o origins) blame(err error) error {
	if err == nil {
		return nil
	}
	if match := leadingFlag.FindStringSubmatch(err.Error()); match != nil && o[match[1]] != "" {
		return fmt.Errorf("%s: %w", o[match[1]], err)
	}
	return err
}
